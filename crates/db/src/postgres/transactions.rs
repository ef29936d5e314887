use std::path::PathBuf;

use super::{
    Postgres,
    connection::State,
    shared::{WRITERS, lock_key},
};
use crate::{Error, Result, rows::Transactions};

impl Postgres {
    fn begin(&self, state: State, sql: &str) -> Result<()> {
        self.work.take();
        let begun = self.connection.script(sql);
        self.connection.state.set(state);
        begun.inspect_err(|_| self.roll_back())
    }

    /// Runs `write` in a transaction of its own.
    pub(super) fn writing<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin_write(&|| ())?;
        let written = write().and_then(|value| self.commit().map(|()| value));
        self.roll_back();
        written
    }
}

impl Transactions for Postgres {
    fn begin_read(&self) -> Result<()> {
        self.begin(State::Reading, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    fn begin_write(&self, _waiting: &dyn Fn()) -> Result<()> {
        if self.read_only {
            return Err(Error::ReadOnly);
        }
        // Writers share this lock. It is taken alone only for a moment, by a rotation or a backup.
        let lock = format!("SELECT pg_advisory_xact_lock_shared({})", lock_key(WRITERS));
        self.begin(State::Writing, &format!("BEGIN ISOLATION LEVEL READ COMMITTED; {lock}"))
    }

    fn commit(&self) -> Result<()> {
        let to_rekey = std::mem::take(&mut self.work.borrow_mut().to_rekey);
        to_rekey.into_iter().try_for_each(|episode| self.rekey(episode))?;
        self.send()?;
        if !self.is_writing() {
            return Err(Error::BatchFailed);
        }
        self.connection.script("COMMIT").map_err(|error| match error {
            Error::Unreachable(_) => Error::CommitUnknown,
            error => error,
        })?;
        self.connection.state.set(State::Idle);
        Ok(())
    }

    fn roll_back(&self) {
        if self.connection.state.get() != State::Idle {
            // It fails only if the connection is lost, and then the server rolls back.
            let _lost = self.connection.script("ROLLBACK");
        }
        self.connection.state.set(State::Idle);
        self.work.take();
    }

    fn savepoint(&self) -> Result<()> {
        self.send()?;
        self.connection.script("SAVEPOINT attempt")
    }

    fn release_savepoint(&self) -> Result<()> {
        self.send()?;
        if !self.is_writing() {
            return Err(Error::BatchFailed);
        }
        self.connection.script("RELEASE attempt")
    }

    fn undo_savepoint(&self) -> Result<()> {
        self.work.borrow_mut().forget();
        self.connection.script("ROLLBACK TO attempt; RELEASE attempt")?;
        self.connection.state.set(State::Writing);
        Ok(())
    }

    /// No release had an earlier schema in PostgreSQL.
    fn is_outdated(&self) -> Result<bool> {
        Ok(false)
    }

    fn migrate(&self) -> Result<()> {
        Ok(())
    }

    fn integrity_faults(&self) -> Result<Vec<String>> {
        self.label_faults()
    }

    fn file_to_sync(&self) -> Option<PathBuf> {
        None
    }
}
