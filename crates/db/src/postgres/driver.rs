//! Transactions, and the database as a whole.

use std::{ops::Range, path::Path, time::Duration};

use super::{
    Postgres,
    connection::State,
    locks::{WRITERS, lock_key},
    schema::known,
};
use crate::{
    Error, Lock, Progress, Result,
    driver::{Access, Driver, KeepWaiting, VERSION},
    sql::Sql,
};

/// The step of the sequence of episodes' keys.
const KEYS_AT_ONCE: i64 = 1024;

impl Postgres {
    pub(super) fn is_writing(&self) -> bool {
        self.connection.state.get() == State::Writing
    }

    /// Runs `write` in a new transaction.
    pub(super) fn writing<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin(Access::Write, &|| ())?;
        let written = write().and_then(|value| self.commit().map(|()| value));
        self.roll_back();
        written
    }
}

impl Driver for Postgres {
    fn script(&self, sql: &str) -> Result<()> {
        self.send(|_| true)?;
        self.connection.script(sql)
    }

    /// The inner `ORDER BY` also keeps the planner to one look-up in the index for each span.
    fn within(&self, table: &str) -> String {
        format!(
            "unnest(?1::bigint[], ?2::bigint[], ?3::bigint[]) AS span (owner, low, high), LATERAL (
                 SELECT * FROM {table} WHERE episode = owner AND position >= low AND position < high
                 ORDER BY position
             ) AS found"
        )
    }

    fn begin(&self, access: Access, _waiting: &dyn Fn()) -> Result<()> {
        if self.read_only && access != Access::Read {
            return Err(Error::ReadOnly);
        }
        // Writers share this lock. It is taken alone only for a moment, by a rotation or a backup.
        let lock = format!("SELECT pg_advisory_xact_lock_shared({})", lock_key(WRITERS));
        let write = "BEGIN ISOLATION LEVEL READ COMMITTED";
        let sql = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into(),
            Access::Write => format!("{write}; {lock}"),
            Access::WriteIfFree => format!("{write}; SET LOCAL lock_timeout = 1; {lock}"),
        };
        let state = if access == Access::Read { State::Reading } else { State::Writing };
        self.work.take();
        self.connection.lost_a_race.set(false);
        let begun = self.connection.script(&sql);
        self.connection.state.set(state);
        // A host that lacks the master key must find out before it relies on a write.
        let begun = begun
            .and_then(|()| if state == State::Writing { self.keyring().map(drop) } else { Ok(()) });
        begun.inspect_err(|_| self.roll_back())
    }

    fn commit(&self) -> Result<()> {
        let to_rekey = std::mem::take(&mut self.work.borrow_mut().to_rekey);
        for episode in to_rekey {
            self.rekey(episode)?;
        }
        self.send(|_| true)?;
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
            self.connection.roll_back();
        }
        self.work.take();
    }

    fn undo_attempt(&self) -> Result<()> {
        let undone = self.work.take();
        self.work.borrow_mut().to_rekey = undone.to_rekey;
        self.work.borrow_mut().keyring = undone.keyring;
        let _will_be_undone = self.connection.wait();
        self.connection.require()?;
        self.connection.script("ROLLBACK TO attempt; RELEASE attempt")?;
        self.connection.state.set(State::Writing);
        Ok(())
    }

    fn set_timeout(&self, timeout: Duration) -> Result<()> {
        self.connection.set_timeout(timeout)
    }

    fn is_writable(&self) -> bool {
        !self.read_only
    }

    fn reserve_episode_keys(&self) -> Result<Range<i64>> {
        let first: i64 = self.one("SELECT nextval('episodes_id_seq')", &[])?;
        Ok(first..first + KEYS_AT_ONCE)
    }

    fn version(&self) -> Result<u32> {
        let lock = if self.is_writing() { "FOR UPDATE" } else { "" };
        known(self.one(&format!("SELECT version FROM state {lock}"), &[])?)
    }

    fn begin_migration(&self, _from: u32, _progress: &dyn Fn(Progress)) -> Result<()> {
        self.script(include_str!("schema/3.sql"))
    }

    fn create_tables(&self, sql: &str) -> Result<()> {
        let sql = sql
            .replace(" INTEGER", " bigint")
            .replace(" TEXT", " bytea")
            .replace(" BLOB", " bytea");
        self.script(&sql.replace(", WITHOUT ROWID", "").replace(" STRICT", ""))
    }

    fn end_migration(&self, keep_waiting: &KeepWaiting) -> Result<()> {
        let keyring = self.keyring()?;
        let sql = "DELETE FROM parked WHERE id IN (SELECT id FROM parked LIMIT 32)
                   RETURNING name, master, sealed, (extract(epoch FROM due) * 1000)::bigint";
        loop {
            let calls = self.all(sql, &[], |row| {
                Ok((row.get(0)?, keyring.open_row("parked", row)?, row.get(3)?))
            })?;
            if calls.is_empty() {
                break;
            }
            for (name, bytes, due) in calls {
                keep_waiting(name, bytes, due)?;
            }
        }
        self.connection.script(&format!("DROP TABLE parked; UPDATE state SET version = {VERSION}"))
    }

    fn integrity_faults(&self) -> Result<Vec<String>> {
        self.label_faults()
    }

    fn folder(&self) -> &Path {
        &self.key_folder.path
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn require_connection(&self) -> Result<()> {
        self.connection.require()
    }

    fn lost_a_race(&self) -> bool {
        self.connection.lost_a_race.get()
    }

    fn lock(&self, lock: Lock, waits: bool) -> Result<bool> {
        self.take_lock(lock, waits)
    }

    fn lock_keys(&self, keys: &[[u8; 16]]) -> Result<()> {
        self.take_keys(keys)
    }

    fn pause_writers(&self) -> Result<()> {
        self.lock_out_writers()
    }

    fn resume_writers(&self) {
        // It fails only if the connection is lost, and with it the lock.
        let _lost = self.connection.script("SELECT pg_advisory_unlock_all()");
    }
}
