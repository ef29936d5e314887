//! The store in one SQLite file. Writers take turns, and erasure overwrites bytes where they lie.

mod connection;
mod driver;
mod files;
mod migration;
mod packed;
mod read_only;
mod scrub;
mod statements;
mod vault;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::ErrorCode;

use self::connection::Connection;
use crate::{Error, Result, db::DEFAULT_TIMEOUT};

pub(crate) struct Sqlite {
    db: Connection,
    /// The database file, as an absolute path.
    path: PathBuf,
    read_only: bool,
    timeout: Cell<Duration>,
    is_migrating: Cell<bool>,
    /// The file that a writer locks while it waits, so that it is next.
    turnstile: Option<File>,
    /// The last row of each table of erasable values that this transaction has added to.
    last_ids: RefCell<BTreeMap<&'static str, i64>>,
}

impl Sqlite {
    fn new(db: rusqlite::Connection, path: &Path, read_only: bool) -> Result<Self> {
        db.busy_timeout(DEFAULT_TIMEOUT)?;
        let timeout = DEFAULT_TIMEOUT.into();
        Ok(Self {
            db: Connection::new(db),
            path: path.into(),
            read_only,
            timeout,
            is_migrating: false.into(),
            turnstile: None,
            last_ids: RefCell::default(),
        })
    }

    /// Runs `run`, waiting only `timeout` for each lock.
    fn with_timeout<T>(&self, timeout: Duration, run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.get()?.busy_timeout(timeout.min(DEFAULT_TIMEOUT))?;
        let result = run();
        self.db.get()?.busy_timeout(self.timeout.get().min(DEFAULT_TIMEOUT))?;
        result
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt) => {
                Self::Damaged("the database file is cut short or corrupt".into())
            }
            Some(ErrorCode::NotADatabase) => Self::NotAStore,
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Database(error.into()),
        }
    }
}
