//! Where a log comes from.

use std::{
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    error::{Error, Result},
    store::MAX_RETAINED_LENGTH,
};

/// In a folder, a log has one of these after a dot in its name, as `run.jsonl.gz` and `agent.log.1` do.
const LOG_NAMES: [&str; 4] = ["json", "jsonl", "ndjson", "log"];

/// A log, or a file to add.
pub struct Source {
    pub(crate) name: String,
    pub(crate) origin: Origin,
}

pub(crate) enum Origin {
    Named(PathBuf),
    /// It was found in a folder, where there may be other things than logs.
    Found(PathBuf),
    Stream(Box<dyn Read + Send>),
}

impl Source {
    /// The file at `path`.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.display().to_string(), origin: Origin::Named(path) }
    }

    /// Whatever `bytes` gives, called `name` in messages.
    pub fn stream(name: &str, bytes: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), origin: Origin::Stream(Box::new(bytes)) }
    }

    /// The file at `path`, or the files beneath that folder in the order of their names, a folder's own
    /// before those of its subfolders. Hidden files and links to folders are left out.
    pub fn all_at(path: &Path) -> Result<Vec<Self>> {
        if !path.is_dir() {
            return Ok(vec![Self::file(path)]);
        }
        let is_shown = |found: &walkdir::DirEntry| {
            found.depth() == 0 || !found.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut sources = Vec::new();
        // A subagent's log lies in a subfolder, and must not open its parent's episode.
        let order =
            |found: &walkdir::DirEntry| (found.file_type().is_dir(), found.file_name().to_owned());
        for found in WalkDir::new(path).sort_by_key(order).into_iter().filter_entry(is_shown) {
            let file = found.map_err(io::Error::from)?.into_path();
            if file.is_file() {
                sources
                    .push(Self { name: file.display().to_string(), origin: Origin::Found(file) });
            }
        }
        if !sources.iter().any(Self::may_be_log) {
            return Err(Error::NoLogs.at(path.display()));
        }
        Ok(sources)
    }

    /// The length of a regular file. A pipe has none.
    pub fn length(&self) -> Option<u64> {
        Some(self.path()?.metadata().ok().filter(|metadata| metadata.is_file())?.len())
    }

    /// All its bytes, up to the most that a store retains. It is for a pipe, since a file can be streamed.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut content = self.open(&|_| {})?.take(MAX_RETAINED_LENGTH);
        content.read_to_end(&mut bytes)?;
        match content.into_inner().read(&mut [0])? {
            0 => Ok(bytes),
            _ => Err(Error::PipeTooLong),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Named(path) | Origin::Found(path) => Some(path),
            Origin::Stream(_) => None,
        }
    }

    /// The folder that a regular file lies in.
    pub(crate) fn folder(&self) -> io::Result<Option<PathBuf>> {
        let Some(file) = self.path().filter(|_| self.length().is_some()) else { return Ok(None) };
        Ok(std::path::absolute(file)?.parent().map(Path::to_owned))
    }

    pub(crate) fn may_be_log(&self) -> bool {
        let Origin::Found(path) = &self.origin else { return true };
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.split('.').skip(1).any(|part| LOG_NAMES.contains(&part))
    }

    /// Its bytes, each of which is reported to `progress`.
    pub(crate) fn open(self, progress: &dyn Fn(u64)) -> io::Result<impl Read> {
        let bytes: Box<dyn Read> = match self.origin {
            Origin::Named(path) | Origin::Found(path) => Box::new(File::open(path)?),
            Origin::Stream(bytes) => bytes,
        };
        Ok(Watched { bytes, progress })
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

struct Watched<'a> {
    bytes: Box<dyn Read>,
    progress: &'a dyn Fn(u64),
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer).inspect(|count| (self.progress)(*count as u64))
    }
}
