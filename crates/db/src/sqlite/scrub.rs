//! Removing the copies of erased bytes that the write-ahead log, or a rebuilt file, may hold.

use std::{
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use super::{
    Sqlite,
    vault::{IS_ZEROED, erasable_tables},
};
use crate::{
    Error, Result,
    driver::{Access, Driver},
    sql::Sql,
};

const OLD_WAITING_FILE: &str = "no erasure reaches the waiting.jsonl that 0.1.0 left in its folder; \
    `ctxseal list` takes that over, or names the lines to mend or delete";

/// SQLite has one folder for temporary files in the whole process.
static TEMPORARY_FOLDER: Mutex<()> = Mutex::new(());

impl Sqlite {
    /// The number of the latest erasure, if copies of what it erased may remain.
    pub(super) fn unscrubbed(&self) -> Result<Option<i64>> {
        Ok(self.column("SELECT erasures FROM state WHERE scrubbed < erasures", &[])?.pop())
    }

    /// SQLite's schema cookie, which every `VACUUM` raises by one.
    pub(super) fn cookie(&self) -> Result<i64> {
        self.one("PRAGMA schema_version", &[])
    }

    fn mark_clean(&self, cookie: i64) -> Result<()> {
        self.execute("UPDATE state SET clean_cookie = ?1", &[&cookie])
    }

    pub(super) fn scrub(&self, timeout: Duration) -> Result<()> {
        let Some(erasure) = self.unscrubbed()? else { return Ok(()) };
        if self.read_only {
            return Err(Error::ReadOnly);
        }
        let scrub = || {
            // A `VACUUM` without `secure_delete` leaves copies of rows in the unused parts of pages.
            if self.one::<Option<i64>>("SELECT clean_cookie FROM state", &[])?
                != Some(self.cookie()?)
            {
                self.rebuild()?;
            }
            self.empty_log(timeout)?;
            if self.path.with_file_name("waiting.jsonl").metadata().is_ok_and(|file| file.len() > 0)
            {
                return Err(Error::ErasureUnfinished(OLD_WAITING_FILE.into()));
            }
            self.execute("UPDATE state SET scrubbed = max(scrubbed, ?1)", &[&erasure])
        };
        scrub().map_err(|error| match error {
            Error::Busy => Error::ErasureUnfinished("another connection is using the store".into()),
            Error::ErasureUnfinished(_) => error,
            error => Error::ErasureUnfinished(format!("of this: {error}")),
        })
    }

    /// Moves the log's pages over the old ones in the database, and empties it.
    pub(super) fn empty_log(&self, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        self.with_timeout(timeout, || {
            // The checkpoint reports `busy` as a value, and does not wait for another checkpoint.
            while self.one("PRAGMA wal_checkpoint(TRUNCATE)", &[])? {
                if start.elapsed() >= timeout {
                    return Err(Error::Busy);
                }
                thread::sleep(Duration::from_millis(5));
            }
            Ok(())
        })
    }

    /// Writes every page afresh, without the rows that erasure zeroed. The old pages are gone once
    /// the log is emptied.
    pub(super) fn rebuild(&self) -> Result<()> {
        self.begin(Access::Write, &|| ())?;
        let cookie = self.delete_zeroed_rows().inspect_err(|_| self.roll_back())?;

        // `VACUUM` makes a temporary copy of the whole store, which must stay in the store's folder.
        let folder = self.path.parent().and_then(|folder| folder.to_str());
        let folder =
            folder.ok_or(Error::BadName("the store's path must be UTF-8 to compact it"))?;
        let _only_user = TEMPORARY_FOLDER.lock();
        self.db.get()?.pragma_update(None, "temp_store_directory", folder)?;
        let vacuumed = self.db.get()?.execute_batch("PRAGMA temp_store = FILE; VACUUM");
        self.db
            .get()?
            .execute_batch("PRAGMA temp_store = MEMORY; PRAGMA temp_store_directory = ''")?;
        vacuumed?;
        self.mark_clean(cookie + 1)
    }

    /// Commits the deletions, and returns the cookie.
    fn delete_zeroed_rows(&self) -> Result<i64> {
        // Deleting moves other rows, so the file is not clean until it has been rebuilt.
        self.execute("UPDATE state SET clean_cookie = NULL", &[])?;
        for (table, held) in erasable_tables() {
            let sql = format!("DELETE FROM {table} WHERE id NOT IN ({held}) AND {IS_ZEROED}");
            self.execute(&sql, &[])?;
        }
        self.execute("DELETE FROM free_slots", &[])?;
        let cookie = self.cookie()?;
        self.commit().map(|()| cookie)
    }
}
