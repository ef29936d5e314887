//! Reading the files that a user names.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use ctxseal_ingest::Source;
use ctxseal_verifier::{Error::TooLong, MAX_DOCUMENT_LENGTH};
use encoding::json::{self, ErrorKind};

use crate::{
    error::{About, Result},
    output_file,
};

/// A file, or standard input for `-`. No output can replace one that an argument names.
#[derive(Debug, Clone)]
pub(crate) struct Input(PathBuf);

impl From<std::ffi::OsString> for Input {
    fn from(path: std::ffi::OsString) -> Self {
        let input = Self(path.into());
        output_file::protect(input.path_or_stdin());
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

    pub(crate) fn path_or_stdin(&self) -> &Path {
        self.path().unwrap_or(Path::new("/dev/stdin"))
    }

    /// The name under which a browser would open the file, also where standard input comes from it.
    pub(crate) fn name_on_disk(&self) -> String {
        let path =
            self.path().map_or_else(|| self.path_or_stdin().canonicalize(), |path| Ok(path.into()));
        path.unwrap_or_default().to_string_lossy().into()
    }

    /// The length of a regular file. A pipe has none.
    pub(crate) fn length(&self) -> Option<u64> {
        Some(self.path()?.metadata().ok().filter(|metadata| metadata.is_file())?.len())
    }

    pub(crate) fn open(&self) -> Result<Box<dyn Read + Send>> {
        static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
        match self.path() {
            Some(path) => Ok(Box::new(File::open(path)?)),
            None if !STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) => Ok(Box::new(io::stdin())),
            None => Err("it is named twice, but can be read only once".into()),
        }
    }

    /// Runs `read`, naming this input in any error.
    pub(crate) fn named<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        read(self).about(self)
    }

    pub(crate) fn source(&self) -> Result<Source> {
        Ok(match self.path() {
            Some(path) => Source::file(path),
            None => Source::stream(&self.to_string(), self.named(Self::open)?),
        })
    }

    /// The whole of a document, as UTF-8 if it is text at all.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.length() <= Some(MAX_DOCUMENT_LENGTH) {
            encoding::decode(self.open()?).take(MAX_DOCUMENT_LENGTH + 1).read_to_end(&mut bytes)?;
        }
        if self.length().max(Some(bytes.len() as u64)) > Some(MAX_DOCUMENT_LENGTH) {
            return Err(TooLong.into());
        }
        Ok(bytes)
    }

    /// The whole text of a document.
    pub(crate) fn text(&self) -> Result<String> {
        String::from_utf8(self.bytes()?).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            json::Error::from(ErrorKind::NotUtf8).from_line(line).into()
        })
    }
}
