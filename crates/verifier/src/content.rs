//! The reader's copy of a turn, to compare with what was sealed.

use std::{fs::File, io, path::Path};

use astp_context::{Committer, ContentHash, Salt, Violation};
use encoding::Digest;
use sha3::{Digest as _, Sha3_256};

use crate::Error;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl Content<'_> {
    /// The commitment of an entry to these bytes.
    pub(crate) fn commit(self, salt: Option<&Salt>) -> Result<ContentHash, Error> {
        self.committed(|length| Committer::new(salt, length)).map_err(Error::Content)
    }

    /// The commitment of a message to them.
    pub(crate) fn commit_message(self, salt: &Salt) -> Result<ContentHash, Error> {
        self.committed(|length| Committer::for_message(salt, length)).map_err(Error::Content)
    }

    /// The hash of a plain segment or signal with them.
    pub(crate) fn plain_hash(self) -> Result<Digest, Error> {
        let mut hasher = PlainHasher::default();
        self.open()
            .and_then(|(_, mut bytes)| io::copy(&mut bytes, &mut hasher))
            .map_err(Error::Content)?;
        Ok(Digest(hasher.0.finalize().into()))
    }

    fn committed(
        self,
        start: impl FnOnce(u64) -> Result<Committer, Violation>,
    ) -> io::Result<ContentHash> {
        let (length, mut bytes) = self.open()?;
        let mut committer = start(length).map_err(io::Error::other)?;
        io::copy(&mut bytes, &mut committer)?;
        committer.finish().map_err(io::Error::other)
    }

    /// Their length, and a reader of them.
    pub(crate) fn open(&self) -> io::Result<(u64, Box<dyn io::Read + '_>)> {
        Ok(match *self {
            Self::Bytes(bytes) => (bytes.len() as u64, Box::new(bytes)),
            Self::File(path) => {
                let file = File::open(path)?;
                (file.metadata()?.len(), Box::new(file))
            }
        })
    }
}

#[derive(Default)]
struct PlainHasher(Sha3_256);

impl io::Write for PlainHasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
