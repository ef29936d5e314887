//! Opening, creating and migrating a store.

use std::time::{Duration, Instant};

use astp_context::Uuid;
use ctxseal_db::{Db, Sqlite, postgres, random};

use crate::{Error, Location, Notice, Result, batch::Transaction};

/// Episodes, in a folder or a PostgreSQL database.
#[derive(Debug)]
pub struct Store {
    pub(crate) db: Box<Db>,
    pub(crate) session_id: Uuid,
    pub(crate) notify: fn(Notice),
    pub(crate) has_warned_of_clock: bool,
    /// Whether an erasure was still to be finished when it was opened.
    pub(crate) had_unfinished_erasure: bool,
    /// When it last numbered the leaves that it had queued.
    pub(crate) numbered_at: Option<Instant>,
}

impl Store {
    /// Opens the store at `location`, creating it if need be, readable by its owner only.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        create(&location, |_| Ok(()))?;
        Self::open_existing(location)
    }

    /// Creates a store, where there must be none yet.
    pub fn init(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        create(&location, |_| Ok(()))?.ok_or_else(|| Error::StoreExists(location.shown()))?;
        Self::open_existing(location)
    }

    /// Opens the store, which must be there already. One that cannot be written to is opened as by
    /// [`Self::open_read_only`].
    pub fn open_existing(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        Self::over(match location.folder() {
            Some(folder) => Box::new(Sqlite::open(folder)?),
            None => postgres::open(&location, false)?,
        })
    }

    /// Opens the store without changing it, even to migrate it. Writes are refused.
    pub fn open_read_only(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        Self::over(match location.folder() {
            Some(folder) => Box::new(Sqlite::open_read_only(folder)?),
            None => postgres::open(&location, true)?,
        })
    }

    pub(crate) fn over(db: Box<Db>) -> Result<Self> {
        let session_id = random::id()?;
        let mut store = Self {
            db,
            session_id,
            notify: drop,
            has_warned_of_clock: false,
            had_unfinished_erasure: false,
            numbered_at: None,
        };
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
        store.had_unfinished_erasure = store.db.has_unfinished_erasure()?;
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

/// Creates a store unless there is one. Nothing can open it until `set_up` is done.
pub(crate) fn create<T>(
    location: &Location,
    set_up: impl FnOnce(&mut Store) -> Result<T>,
) -> Result<Option<T>> {
    let set_up = |db: Box<Db>| set_up(&mut Store::over(db)?);
    match location.folder() {
        Some(folder) => Sqlite::create(folder, |db| set_up(Box::new(db))),
        None => postgres::create(location, set_up),
    }
}
