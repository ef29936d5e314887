use std::{fs::File, io, num::NonZeroUsize, path::Path, time::Duration};

use astp_context::{Committer, ContentHash, Salt, Violation};
use attested_context::{PublicKey, Timestamp};
use encoding::Digest;
use sha3::{Digest as _, Sha3_256};

use crate::{Error, ExportedLog, Policy};

/// What the verifier brings to a document. Each expectation that a document cannot meet fails it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Expectations<'a> {
    pub(crate) roots: Vec<Digest>,
    pub(crate) content: Option<Content<'a>>,
    pub(crate) explain: bool,
    pub(crate) keys: Vec<PublicKey>,
    pub(crate) witnesses: Option<NonZeroUsize>,
    pub(crate) freshness: Option<(Duration, Timestamp)>,
    pub(crate) policy: Option<&'a Policy>,
    pub(crate) log: Option<&'a ExportedLog>,
    pub(crate) extension_id: Option<&'a str>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl<'a> Expectations<'a> {
    /// None: the document need only be intact.
    pub fn new() -> Self {
        Self::default()
    }

    /// The document must reach this root, which you got from somewhere you trust.
    pub fn root(self, root: Digest) -> Self {
        self.roots([root])
    }

    /// The document, or each episode of an evidence page, must reach one of these roots.
    pub fn roots(self, roots: impl IntoIterator<Item = Digest>) -> Self {
        Self { roots: roots.into_iter().collect(), ..self }
    }

    /// The document must be signed under this key, or another given the same way: an attested
    /// result by its issuer, and a sealed episode by a witness.
    pub fn key(mut self, key: PublicKey) -> Self {
        self.keys.push(key);
        self
    }

    /// A sealed episode must have this many distinct witnesses under the keys given (ASTP G-11).
    pub fn witnesses(self, count: NonZeroUsize) -> Self {
        Self { witnesses: Some(count), ..self }
    }

    /// The document's seal, and each erasure that it shows, must be in a log that meets this policy.
    pub fn policy(self, policy: &'a Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// This log must hold the document's seal, and no erasure that the document hides.
    pub fn log(self, log: &'a ExportedLog) -> Self {
        Self { log: Some(log), ..self }
    }

    /// An attested result must have been signed, under a key given, within `max_age` of `now`.
    pub fn max_age(self, max_age: Duration, now: Timestamp) -> Self {
        Self { freshness: Some((max_age, now)), ..self }
    }

    /// Looks for attestations under this extension id.
    pub fn extension_id(self, extension_id: &'a str) -> Self {
        Self { extension_id: Some(extension_id), ..self }
    }

    pub(crate) fn extension(&self) -> &str {
        self.extension_id.unwrap_or(attested_context::DEFAULT_EXTENSION_ID)
    }

    /// These bytes must be those of an entry, a message, a segment or a signal.
    pub fn content(self, bytes: &'a [u8]) -> Self {
        Self { content: Some(Content::Bytes(bytes)), ..self }
    }

    /// As [`Self::content`], streamed from a regular file.
    pub fn content_file(self, path: &'a Path) -> Self {
        Self { content: Some(Content::File(path)), ..self }
    }

    /// Whether the verdict should list the hashes from content to root.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }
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
    fn open(&self) -> io::Result<(u64, Box<dyn io::Read + '_>)> {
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
