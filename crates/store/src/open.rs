//! Opening, creating and migrating a store.

use std::{
    cell::Cell,
    fmt,
    time::{Duration, Instant},
};

use astp_context::Uuid;
use ctxseal_db::{Db, Progress, random};

use crate::{Error, Intake, Location, Notice, Result};

/// How long to wait for readers that hold erased bytes in view.
pub(crate) const READER_TIMEOUT: Duration = Duration::from_secs(5);

/// Episodes, in a folder or a PostgreSQL database.
pub struct Store {
    pub(crate) db: Db,
    pub(crate) session_id: Uuid,
    pub(crate) notify: Box<dyn Fn(Notice) + Send>,
    pub(crate) has_warned_of_clock: Cell<bool>,
    /// When it last removed the keys that had expired.
    pub(crate) swept_at: Cell<Option<Instant>>,
    /// Whether an erasure was still to be finished when it was opened.
    pub(crate) had_unfinished_erasure: bool,
    /// What [`Self::record_call`] knows of the conversations that it has written to.
    pub(crate) intake: Option<Intake>,
}

impl Store {
    /// Opens the store at `location`, creating it if need be, readable by its owner only.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        create(&location)?;
        Self::open_existing(location)
    }

    /// Creates a store, where there must be none yet.
    pub fn init(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        if !create(&location)? {
            return Err(Error::StoreExists(location.shown()));
        }
        Self::open_existing(location)
    }

    /// Opens the store, which must be there already. One that cannot be written to is opened as by
    /// [`Self::open_read_only`].
    pub fn open_existing(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        Self::over(Db::open(&location)?, location.progress())
    }

    /// Opens the store without changing it, even to migrate it. Writes are refused.
    pub fn open_read_only(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        Self::over(Db::open_read_only(&location)?, location.progress())
    }

    /// The store in `db`, which is migrated if need be.
    pub(crate) fn over(db: Db, progress: fn(Progress)) -> Result<Self> {
        let mut store = Self {
            db,
            session_id: random::id(),
            notify: Box::new(drop),
            has_warned_of_clock: false.into(),
            swept_at: None.into(),
            had_unfinished_erasure: false,
            intake: None,
        };
        if store.db.is_outdated()? {
            store.migrate(progress)?;
        }
        store.had_unfinished_erasure = store.db.has_unfinished_erasure()?;
        // Finish an erasure that was cut short. If a reader is still in the way, `check` says so.
        let _unfinished = store.db.finish_erasures(Duration::from_millis(200));
        Ok(store)
    }

    fn migrate(&self, progress: fn(Progress)) -> Result<()> {
        let transaction = self.begin_write()?;
        let version = self.db.migrate(progress)?;
        self.run_batch(transaction, |batch| {
            // Schema 1 had neither.
            if version == 1 {
                batch.begin_ledger()?;
                batch.log_earlier_history()?;
            }
            if version == 2 && batch.db.is_writable() {
                batch.commit_to_holds()?;
            }
            batch.adopt_sessions()
        })
    }

    /// Has `notify` told of what a person should hear. By default nobody is.
    pub fn on_notice(&mut self, notify: impl Fn(Notice) + Send + 'static) {
        self.notify = Box::new(notify);
        // A migration may have found the clock ahead while nobody listened.
        self.has_warned_of_clock.set(false);
    }

    /// Bounds each wait for another writer, or for the server's answer. The default is ten minutes.
    /// A wait that runs out gives an error that [is unavailable](Error::is_unavailable).
    pub fn set_timeout(&mut self, timeout: Duration) -> Result<()> {
        self.db.set_timeout(timeout)
    }

    /// Fails unless a write can be committed now. It changes nothing, and is cheap.
    pub fn probe(&mut self) -> Result<()> {
        self.db.probe()
    }

    /// Whether it is in PostgreSQL, where many hosts write at once and erasures begin as pending.
    pub fn is_shared(&self) -> bool {
        self.db.is_shared()
    }

    /// Removes the last copies of what was erased from the store's files. Erasing does this by itself.
    pub fn finish_erasures(&self) -> Result<()> {
        self.db.finish_erasures(READER_TIMEOUT)
    }

    /// Runs `read` against one consistent snapshot.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _snapshot = self.db.begin_read()?;
        read(&self.db)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

/// Creates a store unless there is one, and says whether it did.
fn create(location: &Location) -> Result<bool> {
    Ok(Db::create(location, |db| Store::over(db, drop).map(drop))?.is_some())
}
