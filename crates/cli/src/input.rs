//! Reading the files that a user names.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use ctxseal_ingest::Source;
use ctxseal_verifier::{Error::TooLong, MAX_DOCUMENT_LENGTH};
use encoding::json::{self, ErrorKind};

use crate::output;

/// A file, or standard input for `-`. No output can replace one that an argument names.
#[derive(Debug, Clone)]
pub(crate) struct Input(PathBuf);

impl From<std::ffi::OsString> for Input {
    fn from(path: std::ffi::OsString) -> Self {
        let input = Self(path.into());
        output::protect(input.path().unwrap_or(Path::new("/dev/stdin")));
        input
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

impl Input {
    pub(crate) fn file(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        (self.0 != Path::new("-")).then_some(&self.0)
    }

    /// The length of a regular file. A pipe has none.
    pub(crate) fn length(&self) -> Option<u64> {
        Some(self.path()?.metadata().ok().filter(|metadata| metadata.is_file())?.len())
    }

    pub(crate) fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match self.path() {
            Some(path) => Box::new(File::open(path)?),
            None => {
                static TAKEN: AtomicBool = AtomicBool::new(false);
                ensure!(
                    !TAKEN.swap(true, Ordering::Relaxed),
                    "it is named twice, but can be read only once"
                );
                Box::new(io::stdin())
            }
        })
    }

    /// Runs `read`, naming this input in any error.
    pub(crate) fn named<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        read(self).with_context(|| self.to_string())
    }

    pub(crate) fn source(&self) -> Result<Source> {
        Ok(match self.path() {
            Some(path) => Source::file(path),
            None => Source::stream(&self.to_string(), self.named(Self::open)?),
        })
    }

    /// The whole of a document, as UTF-8 if it is text at all.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        ensure!(self.length().unwrap_or(0) <= MAX_DOCUMENT_LENGTH, TooLong);
        let (mut text, mut bytes) =
            (encoding::decode(self.open()?).take(MAX_DOCUMENT_LENGTH), Vec::new());
        text.read_to_end(&mut bytes)?;
        ensure!(text.into_inner().read(&mut [0])? == 0, TooLong);
        Ok(bytes)
    }

    /// The whole text of a document.
    pub(crate) fn text(&self) -> Result<String> {
        String::from_utf8(self.bytes()?)
            .map_err(|error| not_utf8(&error.as_bytes()[..error.utf8_error().valid_up_to()]))
    }
}

fn not_utf8(valid: &[u8]) -> anyhow::Error {
    json::Error::from(ErrorKind::NotUtf8)
        .from_line(valid.split(|byte| *byte == b'\n').count())
        .into()
}
