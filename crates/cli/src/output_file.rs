//! The one place where `-o` is written: whole or not at all, and never over something precious.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use atomic_write_file::AtomicWriteFile;
use attested_context::key;
use ctxseal_verifier::MAX_DOCUMENT_LENGTH;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use zeroize::Zeroizing;

use crate::{
    error::{About, Result},
    output::{EscapingJson, Stdout, write_json},
};

/// No key file is longer.
const KEY_LENGTH: u64 = 16 << 10;
/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// What this command reads. Arguments add themselves as they are parsed, so none can be forgotten.
static INPUTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Keeps every output off this file, or off the files in this folder.
pub(crate) fn protect(input: &Path) {
    INPUTS.lock().expect("pushing does not panic").extend(input.canonicalize());
}

/// Where a document goes.
#[derive(Default, clap::Args)]
pub(crate) struct Output {
    /// Write the document to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The one input that it may replace.
    #[arg(skip)]
    updated: Option<PathBuf>,
}

impl Output {
    pub(crate) fn to(file: PathBuf) -> Self {
        Self { output: Some(file), updated: None }
    }

    pub(crate) fn is_given(&self) -> bool {
        self.output.is_some()
    }

    pub(crate) fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }

    /// For a document that only adds to `input`, and so may take its place.
    pub(crate) fn updating(self, input: &Path) -> Self {
        Self { updated: input.canonicalize().ok(), ..self }
    }

    /// Refuses what [`Self::write`] would, for a command that must know before it starts.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(path) = self.file() {
            self.target(path).about(path.display())?;
        }
        Ok(())
    }

    /// Has `write` fill the file or standard output. A file that is `secret` is owner-only.
    pub(crate) fn write<T>(
        &self,
        secret: bool,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = self.file() else { return fill(Stdout, write) };
        let written = self.target(path).and_then(|target| match target {
            Some(file) => replace(&file, secret, write),
            None => fill(File::options().append(true).open(path)?, write),
        });
        written.about(path.display())
    }

    /// Writes the JSON that `write` gives.
    pub(crate) fn json_from<T>(
        &self,
        secret: bool,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        self.write(secret, |out| {
            let mut out = EscapingJson(BufWriter::with_capacity(1 << 16, out));
            let written = write(&mut out)?;
            writeln!(out)?;
            out.flush()?;
            Ok(written)
        })
    }

    /// Writes a document that `verify` holds whole, and fails if it is too long for that.
    pub(crate) fn document(&self, secret: bool, document: &impl Serialize) -> Result<()> {
        self.write(secret, |out| {
            let out = Verifiable { out, room: MAX_DOCUMENT_LENGTH };
            write_json(out, PrettyFormatter::new(), document)
        })
    }

    /// The file that `path` leads to, or none for a device or pipe, which cannot be replaced.
    fn target(&self, path: &Path) -> Result<Option<PathBuf>> {
        let existing = path.metadata().ok();
        let is_stream = ["/dev/stdout", "/dev/stderr"].map(Path::new).contains(&path);
        if is_stream || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(None);
        }
        let target = follow_links(path)?;
        if is_a_stores_file(path) || is_a_stores_file(&target) {
            return Err("that name belongs to a store's own files; choose another".into());
        }
        let Some(existing) = existing else { return Ok(Some(target)) };
        let inputs = INPUTS.lock().expect("pushing does not panic");
        if self.updated.as_ref() != Some(&target)
            && inputs.iter().any(|input| target.starts_with(input))
        {
            return Err("it is an input, so the output cannot go there".into());
        }
        if existing.permissions().readonly() {
            return Err("the file is read-only".into());
        }
        if existing.len() <= KEY_LENGTH && holds_a_private_key(&target)? {
            return Err("it holds a private key, which is never overwritten".into());
        }
        Ok(Some(target))
    }
}

/// Refuses to write past `room` bytes.
struct Verifiable<W> {
    out: W,
    room: u64,
}

impl<W: Write> Write for Verifiable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() as u64 > self.room {
            return Err(io::Error::other(
                "the document would be longer than the 2 GiB that `verify` reads; write one for \
                 each request or episode",
            ));
        }
        self.out.write(bytes).inspect(|written| self.room -= *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn is_a_stores_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.starts_with("ctxseal.db")
        || name.ends_with(".lock") && path.with_file_name("ctxseal.db").exists()
}

fn holds_a_private_key(path: &Path) -> io::Result<bool> {
    let mut bytes = Zeroizing::new(Vec::new());
    encoding::decode(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(key::is_private(&bytes))
}

/// As `canonicalize`, for a file that need not exist yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { break };
        match fs::read_link(&path) {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(folder.canonicalize()?.join(name)),
        }
    }
    Err("it leads to no file".into())
}

fn fill<T>(out: impl Write, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::new(out);
    let written = write(&mut out)?;
    out.flush()?;
    Ok(written)
}

/// Fills a new file beside `path`, and renames it into place once it is synced.
fn replace<T>(
    path: &Path,
    secret: bool,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    if secret {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        atomic_write_file::unix::OpenOptionsExt::preserve_mode(&mut options, false);
    }
    let mut file = options.open(path)?;
    let written = fill(&mut file, write)?;
    file.commit()?;
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_written_up_to_the_last_byte_that_verify_reads() {
        let write =
            |room| write_json(Verifiable { out: io::sink(), room }, PrettyFormatter::new(), &"abc");
        let length = "\"abc\"\n".len() as u64;
        assert!(write(length).is_ok());
        assert!(write(length - 1).unwrap_err().to_string().contains("2 GiB"));
    }
}
