//! The log as static files (c2sp.org/tlog-tiles).

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use ctxseal_db::Db;
use serde::Serialize;
use tlog::{
    Checkpoint,
    tiles::{CHECKPOINT, Tile},
};

use super::{
    files::{read_log_file, write_log_file},
    key, stamps,
    tree::Tree,
};
use crate::{Error, Location, Result, Store};

/// What [`Store::export_log`] did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LogExport {
    /// How many leaves the folder held before.
    pub previous_size: u64,
    /// How many it holds now.
    pub size: u64,
    /// How many tiles that took.
    pub tiles_written: u64,
}

impl Store {
    /// Writes the log up to `checkpoint`, which it signed, and its stamps, as files under `folder`.
    ///
    /// Only the tiles that the folder lacks are written, and the checkpoint is replaced last, so the
    /// folder is a whole log at every moment. One that holds another history is refused.
    pub fn export_log(&self, checkpoint: &Checkpoint, folder: &Path) -> Result<LogExport> {
        if Location::from(folder).folder().is_none() {
            return Err(Error::BadValue("the log is exported to a folder, not to a URL"));
        }
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        // Two exports at once could leave the older checkpoint in place.
        #[cfg(unix)]
        let _lock = File::open(&folder).and_then(|lock| lock.lock().map(|()| lock))?;
        let size = checkpoint.head().size;
        let previous_size = self.read(|db| exported_size(db, checkpoint, &folder))?;

        let mut tiles_written = 0;
        let mut replaced = Vec::new();
        for tile in Tile::all(size) {
            let file = folder.join(tile.path());
            if tile.is_within(previous_size) && file.try_exists()? {
                continue;
            }
            let bytes = self.read(|db| {
                tile.bytes(&Tree(db), |positions| {
                    Tree(db).rows(positions)?.iter().map(|row| Ok(row.leaf()?.to_bytes())).collect()
                })
            })?;
            write_log_file(&folder, &tile.path(), &bytes)?;
            tiles_written += 1;
            replaced
                .extend(tile.replaces().map(|path| folder.join(path)).filter(|path| path.exists()));
        }
        stamps::export(self, size, &folder)?;
        write_log_file(&folder, CHECKPOINT, checkpoint.to_string().as_bytes())?;
        for partials in replaced {
            fs::remove_dir_all(partials)?;
        }
        Ok(LogExport { previous_size, size, tiles_written })
    }
}

/// How many of the log's leaves `folder` holds, if the log may be written there.
fn exported_size(db: &Db, new: &Checkpoint, folder: &Path) -> Result<u64> {
    let refuse = |why: &str| Err(Error::LogConflict(why.into()));
    let private = [key::file(db)?, db.default_key_file().with_file_name("")];
    if private.iter().flat_map(|path| path.canonicalize()).any(|path| path.starts_with(folder)) {
        return Err(Error::BadValue(
            "that folder holds the store or the log's key, which must not be published",
        ));
    }
    let log = key::public(db)?;
    let is_ours =
        |signed: &Checkpoint| log.as_ref().is_some_and(|log| signed.note().verify(log).is_ok());
    if !is_ours(new) || Tree(db).extends(new)?.is_err() {
        return refuse("the checkpoint to export is not one of this log's");
    }
    let old = match read_log_file(folder, CHECKPOINT) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(0),
        read => Checkpoint::from_saved(&String::from_utf8_lossy(&read?)),
    };
    match old.ok().filter(is_ours) {
        None => refuse(
            "the folder holds a checkpoint of another log, or of another origin; export to a new one",
        ),
        Some(old) if Tree(db).extends(&old)?.is_err() => refuse(
            "the folder holds leaves that this log lacks, so the store was rolled back or rewritten; \
             the folder was left as it is",
        ),
        Some(old) if old.head().size > new.head().size => {
            refuse("the folder holds a later checkpoint already")
        }
        Some(old) => Ok(old.head().size),
    }
}
