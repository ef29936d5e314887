//! Opening, creating and migrating the database.

use std::{fs, io, path::Path, time::Duration};

use astp_context::Uuid;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use crate::{Error, Result, erase, ids};

/// Script `n` takes a store from schema version `n` to `n + 1`. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql")];
const DATABASE: &str = "ctxseal.db";
/// `ctxs`, in the database header.
const APPLICATION_ID: u32 = 0x6374_7873;
/// How long a write waits for other writers, who may be recording gigabytes.
pub(crate) const WRITE_PATIENCE: Duration = Duration::from_secs(600);

/// Episodes on disk.
#[derive(Debug)]
pub struct Store {
    pub(crate) db: Connection,
    pub(crate) session_id: Uuid,
}

impl Store {
    /// Opens the store in `folder`, creating both if need be, readable by their owner only.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        if !folder.as_ref().join(DATABASE).exists() {
            // Closing a file drops this process's locks on it, so no connection may open meanwhile.
            let _lock = setup_lock(folder.as_ref())?;
            match private_file().create_new(true).open(folder.as_ref().join(DATABASE)) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(error.into());
                }
                _ => {}
            }
        }
        Self::open_existing(folder)
    }

    /// Opens the store in `folder`, which must be there already.
    pub fn open_existing(folder: impl AsRef<Path>) -> Result<Self> {
        let (folder, path) =
            (folder.as_ref(), std::path::absolute(folder.as_ref().join(DATABASE))?);
        if !path.try_exists()? {
            return Err(Error::NoStore(folder.into()));
        }
        // An empty file is being set up, and switching it to WAL does not wait for other readers.
        let setting_up = (path.metadata()?.len() == 0).then(|| setup_lock(folder)).transpose()?;
        let mut db = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        db.busy_timeout(WRITE_PATIENCE)?;
        db.set_prepared_statement_cache_capacity(64);
        db.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216",
        )?;
        if schema_version(&db.transaction()?)? < MIGRATIONS.len() {
            db.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")?;
            migrate(db.transaction_with_behavior(TransactionBehavior::Immediate)?)?;
        }
        drop(setting_up);
        // In pages, which are 16 KiB; a size in bytes would be divided by the default page size.
        db.pragma_update(None, "cache_size", 1500)?;
        // Finish an erasure that was cut short. If a reader is still in the way, `check` says so.
        let _unfinished = erase::scrub_log(&db, Duration::from_millis(200));
        Ok(Self { db, session_id: ids::random()? })
    }

    /// Runs `read` against one consistent snapshot.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        read(&*self.db.unchecked_transaction()?)
    }
}

fn private_file() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

fn setup_lock(folder: &Path) -> io::Result<fs::File> {
    let file = private_file().create(true).open(folder.join("setup.lock"))?;
    file.lock().map(|()| file)
}

fn schema_version(db: &Transaction) -> Result<usize> {
    let (application, version, tables): (i64, u32, u32) = db.query_one(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != i64::from(APPLICATION_ID) && (application, version, tables) != (0, 0, 0) {
        Err(Error::NotAStore)
    } else if version as usize > MIGRATIONS.len() {
        Err(Error::NewerSchema(version))
    } else {
        Ok(version as usize)
    }
}

fn migrate(db: Transaction) -> Result<()> {
    for script in &MIGRATIONS[schema_version(&db)?..] {
        db.execute_batch(script)?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", MIGRATIONS.len())?;
    Ok(db.commit()?)
}
