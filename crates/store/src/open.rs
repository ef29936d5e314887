//! Opening, creating and migrating a store.

use std::{path::Path, time::Duration};

use astp_context::Uuid;

use crate::{Error, Notice, Result, batch::Transaction, ids, rows::Db, sqlite::Sqlite};

/// Episodes on disk.
#[derive(Debug)]
pub struct Store {
    pub(crate) db: Box<Db>,
    pub(crate) session_id: Uuid,
    pub(crate) notify: fn(Notice),
    pub(crate) has_warned_of_clock: bool,
}

impl Store {
    /// Opens the store in `folder`, creating both if need be, readable by their owner only.
    /// A store made this way has every setting at its default.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Sqlite::create(folder.as_ref(), |db| Self::over(Box::new(db)).map(drop))?;
        Self::open_existing(folder)
    }

    /// Creates a store in `folder` with the recommended settings: `keep_messages` and `strict`.
    pub fn init(folder: impl AsRef<Path>) -> Result<Self> {
        if !create_as_recommended(folder.as_ref())? {
            return Err(Error::StoreExists(folder.as_ref().into()));
        }
        Self::open_existing(folder)
    }

    /// Opens the store in `folder` as it is, or else creates one as [`Self::init`] does.
    pub fn open_or_init(folder: impl AsRef<Path>) -> Result<Self> {
        create_as_recommended(folder.as_ref())?;
        Self::open_existing(folder)
    }

    /// Opens the store in `folder`, which must be there already. One that cannot be written to is
    /// opened as by [`Self::open_read_only`].
    pub fn open_existing(folder: impl AsRef<Path>) -> Result<Self> {
        Self::over(Box::new(Sqlite::open(folder.as_ref())?))
    }

    /// Opens the store in `folder` without changing it, even to migrate it. Writes are refused.
    pub fn open_read_only(folder: impl AsRef<Path>) -> Result<Self> {
        Self::over(Box::new(Sqlite::open_read_only(folder.as_ref())?))
    }

    pub(crate) fn over(db: Box<Db>) -> Result<Self> {
        let mut store =
            Self { db, session_id: ids::random()?, notify: drop, has_warned_of_clock: false };
        if store.db.is_outdated()? {
            store.batch(|batch| match batch.db.is_outdated()? {
                true => {
                    batch.db.migrate()?;
                    batch.begin_ledger()?;
                    batch.log_earlier_history()
                }
                // Another process was quicker.
                false => Ok(()),
            })?;
        }
        // Finish an erasure that was cut short. If a reader is still in the way, `check` says so.
        let _unfinished = store.db.finish_erasures(Duration::from_millis(200));
        Ok(store)
    }

    /// Has `notify` told of what a person should hear. By default nobody is.
    pub fn on_notice(&mut self, notify: fn(Notice)) {
        // A migration may have found the clock ahead while nobody listened.
        (self.notify, self.has_warned_of_clock) = (notify, false);
    }

    /// Runs `read` against one consistent snapshot.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _snapshot = Transaction::to_read(&*self.db)?;
        read(&*self.db)
    }
}

fn create_as_recommended(folder: &Path) -> Result<bool> {
    Sqlite::create(folder, |db| Store::over(Box::new(db))?.batch(|batch| batch.recommend()))
}
