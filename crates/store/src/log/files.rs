//! The files of an exported log.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use atomic_write_file::AtomicWriteFile;
use tlog::tiles::MAX_FILE_LENGTH;

/// The file at `path`, such as `tile/0/000`, of the log exported to `folder`.
pub fn read_log_file(folder: &Path, path: &str) -> io::Result<Vec<u8>> {
    let path = folder.join(path);
    let metadata = path.metadata()?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() || metadata.len() > MAX_FILE_LENGTH {
        return Err(io::Error::other("it is not a regular file of a tile's size"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_LENGTH).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces that file in one step.
pub(super) fn write_log_file(folder: &Path, path: &str, bytes: &[u8]) -> io::Result<()> {
    let file = folder.join(path);
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut out = AtomicWriteFile::open(file)?;
    out.write_all(bytes)?;
    out.commit()
}
