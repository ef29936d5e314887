//! Copying a store that is in use. A backup is itself a store's folder.

pub(crate) mod restore;

use std::{
    io,
    path::{self, Component, Path, PathBuf},
};

use serde::Serialize;

use crate::{Error, Location, Result, Store, log};

/// What a backup holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// How many episodes.
    pub episodes: u64,
    /// How many leaves of the log.
    pub log_size: u64,
    /// Whether the log's private key was copied. One that the `log_key` setting names never is.
    pub log_key_included: bool,
}

/// Makes a store at `target` from one snapshot of `source`. Nothing can open it until `finish` is done.
pub(crate) fn copy<T>(
    source: &Store,
    target: &Location,
    finish: impl FnOnce(&mut Store) -> Result<T>,
) -> Result<T> {
    let finish = |copy| finish(&mut Store::over(copy, target.progress())?);
    let finished = source.read_settled(|db| db.copy_to(target, finish))?;
    finished.ok_or_else(|| Error::FolderInUse(target.shown()))
}

/// A backup is a folder, wherever the store is.
pub(crate) fn folder(path: &Path) -> Result<Location> {
    Some(Location::from(path)).filter(|location| location.folder().is_some()).ok_or(Error::BadValue(
        "a backup is a folder; to move a store into PostgreSQL, back it up and restore it there",
    ))
}

/// Where `path` leads, through links and `..`, though its last parts may not exist yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path::absolute(path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}

impl Store {
    /// Copies the store as it stands into `folder`, which must hold none. Writers need not stop.
    ///
    /// The copy is in SQLite and not encrypted. No later erasure reaches it.
    /// [`Self::restore`] redoes them.
    pub fn backup(&mut self, folder: impl AsRef<Path>) -> Result<Backup> {
        let home = resolved(&self.db.default_key_file().with_file_name(""))?;
        if resolved(folder.as_ref())?.starts_with(home) {
            return Err(Error::BadValue(
                "a backup cannot lie inside the store's folder or its key folder, where it would keep \
                 what is erased there; choose a folder outside",
            ));
        }
        // A backup from before the log had a key could never be matched with that log.
        match self.log_key() {
            Ok(_) | Err(Error::ReadOnly | Error::NoLogKey(..)) => {}
            Err(error) => return Err(error),
        }
        copy(self, &self::folder(folder.as_ref())?, |copy| {
            // Any write removes the keyed hashes that have expired.
            copy.batch(|_| Ok::<_, Error>(()))?;
            copy.read(|db| {
                Ok(Backup {
                    episodes: db.episode_keys()?.len() as u64,
                    log_size: db.log_size()?,
                    log_key_included: log::key::copy_key(&self.db, db)?,
                })
            })
        })
    }
}
