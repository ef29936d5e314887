//! Creating and opening the database file.

use std::{
    fs, io,
    path::{self, Path, PathBuf},
};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::Sqlite;
use crate::{Error, Result, driver::Driver, private, sql::Sql};

const DATABASE: &str = "ctxseal.db";
/// No SQLite database is shorter than one page of this size.
const SMALLEST_PAGE: u64 = 512;

impl Sqlite {
    /// Creates a store in `folder`, readable by its owner only, unless one is there.
    pub(crate) fn create<T>(
        folder: &Path,
        set_up: impl FnOnce(Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let create_tables = |draft: &Path| {
            let new = Self::connect(draft)?;
            new.db.get()?.execute_batch("PRAGMA page_size = 8192; BEGIN")?;
            new.create_schema(1)?;
            Ok(new.db.get()?.execute_batch("COMMIT")?)
        };
        Self::create_with(folder, create_tables, set_up)
    }

    /// As [`Self::create`], with a database that `fill` writes. Gives what `set_up` returned.
    ///
    /// It is built under another name, and `set_up` runs on it, before it is moved into place. So a
    /// database is whole from the moment it exists, and an empty one can only be damaged.
    pub(crate) fn create_with<T>(
        folder: &Path,
        fill: impl FnOnce(&Path) -> Result<()>,
        set_up: impl FnOnce(Self) -> Result<T>,
    ) -> Result<Option<T>> {
        private::create_folder(folder)?;
        let path = path::absolute(folder.join(DATABASE))?;
        if path.try_exists()? {
            return Ok(None);
        }
        let _lock = setup_lock(&path)?;
        if path.try_exists()? {
            return Ok(None);
        }
        remove_leftovers(&path)?;

        let draft = beside(&path, ".new");
        private::options().create_new(true).open(&draft)?;
        let built = fill(&draft).and_then(|()| {
            let new = Self::connect(&draft)?;
            new.tune()?;
            set_up(new)
        });
        let built = built.inspect_err(|_| drop(remove_leftovers(&path)))?;
        Connection::open(&draft)?.execute_batch("PRAGMA journal_mode = WAL")?;
        fs::rename(&draft, &path)?;
        private::sync_folder(folder)?;
        Ok(Some(built))
    }

    /// Opens the store in `folder`: to write if it can be written to, else to read.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let path = existing_database(folder)?;
        let store = Self::connect(&path)?;
        if store.db.get()?.is_readonly(rusqlite::MAIN_DB)? || store.cannot_make_its_log() {
            return Self::open_read_only(folder);
        }
        store.version()?;
        store.tune()?;
        // A copy made by `VACUUM INTO` has lost the mode.
        if store.one::<String>("PRAGMA journal_mode", &[])? != "wal" {
            let _lock = setup_lock(&path)?;
            store.db.get()?.execute_batch("PRAGMA journal_mode = WAL")?;
        }
        Ok(Self { turnstile: lock_file(&path).ok(), ..store })
    }

    pub(super) fn connect(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::new(Connection::open_with_flags(path, flags)?, path, false)
    }

    fn cannot_make_its_log(&self) -> bool {
        let error = self
            .db
            .get()
            .ok()
            .and_then(|db| db.query_one("PRAGMA user_version", [], |_| Ok(())).err());
        let code = error.and_then(|error| error.sqlite_error_code());
        matches!(code, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
    }

    pub(super) fn tune(&self) -> Result<()> {
        self.db.get()?.set_prepared_statement_cache_capacity(128);
        // The cache is in pages; a size in bytes would be divided by the default page size.
        Ok(self.db.get()?.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = 512;
             PRAGMA wal_autocheckpoint = 6000",
        )?)
    }
}

/// SQLite would replay the log of a deleted store, or of an attempt that was killed.
fn remove_leftovers(database: &Path) -> io::Result<()> {
    for leftover in ["-wal", "-shm", ".new", ".new-journal", ".new-wal", ".new-shm"] {
        match fs::remove_file(beside(database, leftover)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// The database in `folder`. SQLite would take an emptied file for a new one, and delete its log.
pub(super) fn existing_database(folder: &Path) -> Result<PathBuf> {
    let path = path::absolute(folder.join(DATABASE))?;
    if !path.try_exists()? {
        Err(Error::NoStore(folder.into()))
    } else if path.metadata()?.len() < SMALLEST_PAGE {
        Err(Error::Damaged(format!("{DATABASE} is empty or cut short")))
    } else {
        Ok(path)
    }
}

/// The file whose name is the database's with `suffix` added.
pub(super) fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn lock_file(database: &Path) -> io::Result<fs::File> {
    private::options().create(true).open(database.with_file_name("setup.lock"))
}

fn setup_lock(database: &Path) -> io::Result<fs::File> {
    let file = lock_file(database)?;
    file.lock().map(|()| file)
}
