//! Files and folders that only their owner can read.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Creates a folder and its parents, unless they exist.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Opens a file to write, and if it is created then for its owner only.
pub fn options() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Writes a key durably, in place: a file under another name would be a stray copy after a kill.
/// A kill may leave it empty instead.
pub fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut out = options().create(true).truncate(true).open(file)?;
    out.write_all(bytes)?;
    out.sync_all()?;
    sync_folder(&std::path::absolute(file)?.with_file_name(""))
}

/// Makes a change of names durable, where a folder can be opened to do so.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
