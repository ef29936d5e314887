//! Copying a store that is in use. A backup is itself a store's folder.

use std::path::Path;

use serde::Serialize;

use crate::{Error, Result, Store, log, rows::Db, sqlite::Sqlite};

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

/// Makes a store in `folder` from one snapshot of `source`. Nothing can open it until `finish` is done.
pub(crate) fn copy<T>(
    source: &Db,
    folder: &Path,
    finish: impl FnOnce(&mut Store) -> Result<T>,
) -> Result<T> {
    let finish = |copy| finish(&mut Store::over(Box::new(copy))?);
    let finished = Sqlite::create_with(folder, |file| source.write_copy(file), finish)?;
    finished.ok_or_else(|| Error::FolderInUse(folder.into()))
}

impl Store {
    /// Copies the store as it stands into `folder`, which must hold none. Writers need not stop.
    ///
    /// No later erasure reaches the copy. [`Self::restore`] redoes them.
    pub fn backup(&mut self, folder: impl AsRef<Path>) -> Result<Backup> {
        // A backup from before the log had a key could never be matched with that log.
        match self.log_key() {
            Ok(_) | Err(Error::ReadOnly | Error::NoLogKey(..)) => {}
            Err(error) => return Err(error),
        }
        copy(&*self.db, folder.as_ref(), |copy| {
            copy.read(|db| {
                Ok(Backup {
                    episodes: db.episode_keys()?.len() as u64,
                    log_size: db.log_size()?,
                    log_key_included: log::copy_key(&*self.db, db)?,
                })
            })
        })
    }
}
