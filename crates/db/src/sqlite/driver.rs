//! Transactions, and the database as a whole.

use std::{
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::{Sqlite, files::beside, statements::has_packed_key};
use crate::{
    Error, Progress, Result,
    driver::{Access, Driver, KeepWaiting, VERSION},
    sql::Sql,
};

/// How long a writer waits before it says so, and stops minding whose turn it is.
const QUIET_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);
/// Random ids lead to every page of their index, so writing or checking many needs more cache than reading.
const ROOM_FOR_INDEXES: &str = "PRAGMA cache_size = -24000";

impl Sqlite {
    /// SQLite's own waiting would let a busy writer come straight back, and starve the others.
    fn take_turn(&self, timeout: Duration, waiting: &dyn Fn()) -> Result<()> {
        let start = Instant::now();
        let mut has_said_so = false;
        let begun = self.with_timeout(Duration::ZERO, || {
            loop {
                let is_next = self.turnstile.as_ref().is_none_or(|file| file.try_lock().is_ok());
                if is_next || has_said_so {
                    match self.execute("BEGIN IMMEDIATE", &[]) {
                        Err(Error::Busy) => {}
                        begun => return begun,
                    }
                }
                if start.elapsed() >= timeout {
                    return Err(Error::Busy);
                }
                if !has_said_so && start.elapsed() >= QUIET_WAIT {
                    has_said_so = true;
                    waiting();
                }
                thread::sleep(POLL);
            }
        });
        // If this fails, the others are only slower.
        let _still_locked = self.turnstile.as_ref().map(File::unlock);
        begun
    }
}

impl Driver for Sqlite {
    fn script(&self, sql: &str) -> Result<()> {
        Ok(self.db.get()?.execute_batch(sql)?)
    }

    fn within(&self, table: &str) -> String {
        if has_packed_key(table) {
            [table, " WHERE id >= (?1 << 32) + ?2 AND id < (?1 << 32) + ?3 ORDER BY id"].concat()
        } else {
            [table, " WHERE episode = ?1 AND position >= ?2 AND position < ?3 ORDER BY position"]
                .concat()
        }
    }

    fn begin(&self, access: Access, waiting: &dyn Fn()) -> Result<()> {
        if access == Access::Read {
            return self.execute("BEGIN", &[]);
        }
        if self.version()? < VERSION {
            // A migration's statements touch whole tables, none of which has an erasable value.
            self.is_migrating.set(true);
            self.script("PRAGMA temp_store = FILE")?;
            if self.read_only {
                // This is a temporary copy, which only its migration writes to.
                return self.execute("BEGIN", &[]);
            }
        }
        if self.read_only {
            return Err(Error::ReadOnly);
        }
        self.script(ROOM_FOR_INDEXES)?;
        self.take_turn(
            if access == Access::Write { self.timeout.get() } else { Duration::ZERO },
            waiting,
        )
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[])
    }

    fn roll_back(&self) {
        self.last_ids.take();
        if !self.db.get_to_undo().is_autocommit() {
            // If this fails, closing the connection rolls back.
            let _failed = self.execute("ROLLBACK", &[]);
        }
        if self.is_migrating.take() {
            let _failed = self.script("PRAGMA temp_store = MEMORY");
        }
    }

    fn undo_attempt(&self) -> Result<()> {
        self.last_ids.take();
        Ok(self.db.get_to_undo().execute_batch("ROLLBACK TO attempt; RELEASE attempt")?)
    }

    fn set_timeout(&self, timeout: Duration) -> Result<()> {
        self.timeout.set(timeout);
        self.with_timeout(timeout, || Ok(()))
    }

    fn is_writable(&self) -> bool {
        !self.read_only
    }

    fn reserve_episode_keys(&self) -> Result<Range<i64>> {
        Ok(self.one("SELECT coalesce(max(id), 0) + 1 FROM episodes", &[])?..i64::MAX)
    }

    fn version(&self) -> Result<u32> {
        self.schema_version()
    }

    fn begin_migration(&self, from: u32, progress: &dyn Fn(Progress)) -> Result<()> {
        self.run_migrations(from, progress)
    }

    fn create_tables(&self, sql: &str) -> Result<()> {
        self.script(&sql.replace(" BOOLEAN", " INTEGER").replace(" UUID", " BLOB"))
    }

    fn end_migration(&self, _keep_waiting: &KeepWaiting) -> Result<()> {
        self.finish_migrations()
    }

    fn integrity_faults(&self) -> Result<Vec<String>> {
        self.script(ROOM_FOR_INDEXES)?;
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check", &[])?;
        faults.retain(|fault| fault != "ok");
        if faults.is_empty() {
            return self.label_faults();
        }
        Ok(faults)
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A writer that is killed between writing its commit and syncing it leaves it readable.
    fn sync(&self) -> Result<()> {
        match File::options().read(true).write(!self.read_only).open(beside(&self.path, "-wal")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            opened => Ok(opened?.sync_data()?),
        }
    }

    fn file_to_sync(&self) -> Option<PathBuf> {
        // SQLite holds no lock on its log, so closing that file elsewhere in the process drops none.
        Some(beside(&self.path, "-wal"))
    }

    fn write_copy(&self, file: &Path) -> Result<()> {
        self.copy_pages(file)
    }
}
