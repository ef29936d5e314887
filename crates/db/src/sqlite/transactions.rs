use std::{path::PathBuf, time::Duration};

use super::{Sqlite, WRITE_PATIENCE, columns::value, files::beside};
use crate::{Error, Result, rows::Transactions};

/// How long a writer waits before it says so.
const QUIET_WAIT: Duration = Duration::from_secs(1);
/// Random ids lead to every page of their index, so writing or checking many needs more cache than reading.
const ROOM_FOR_INDEXES: &str = "PRAGMA cache_size = 1500";

impl Sqlite {
    /// Runs `run`, waiting only `patience` for each lock.
    pub(super) fn within<T>(
        &self,
        patience: Duration,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.db.busy_timeout(patience.min(WRITE_PATIENCE))?;
        let result = run();
        self.db.busy_timeout(WRITE_PATIENCE)?;
        result
    }
}

impl Transactions for Sqlite {
    fn begin_read(&self) -> Result<()> {
        self.execute("BEGIN", [])
    }

    fn begin_write(&self, waiting: &dyn Fn()) -> Result<()> {
        // An outdated store that is read-only is a copy in memory, which only its migration writes to.
        if self.read_only && !self.is_outdated()? {
            return Err(Error::ReadOnly);
        }
        self.db.execute_batch(ROOM_FOR_INDEXES)?;
        let begin = || self.execute(if self.read_only { "BEGIN" } else { "BEGIN IMMEDIATE" }, []);
        match self.within(QUIET_WAIT, begin) {
            Err(Error::Busy) => {
                waiting();
                begin()
            }
            begun => begun,
        }
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", [])
    }

    fn roll_back(&self) {
        if !self.db.is_autocommit() {
            // If this fails, closing the connection rolls back.
            let _failed = self.execute("ROLLBACK", []);
        }
    }

    fn savepoint(&self) -> Result<()> {
        self.execute("SAVEPOINT attempt", [])
    }

    fn release_savepoint(&self) -> Result<()> {
        self.execute("RELEASE attempt", [])
    }

    fn undo_savepoint(&self) -> Result<()> {
        self.execute("ROLLBACK TO attempt", [])?;
        self.release_savepoint()
    }

    fn is_outdated(&self) -> Result<bool> {
        Ok(!self.pending_migrations()?.is_empty())
    }

    fn migrate(&self) -> Result<()> {
        self.run_migrations()
    }

    fn integrity_faults(&self) -> Result<Vec<String>> {
        self.db.execute_batch(ROOM_FOR_INDEXES)?;
        let mut faults = self.all("PRAGMA integrity_check", [], value::<String>)?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    fn file_to_sync(&self) -> Option<PathBuf> {
        // SQLite holds no lock on its log, so closing that file elsewhere in the process drops none.
        Some(beside(&self.path, "-wal"))
    }
}
