//! Reading a store that cannot be written to, and so cannot be migrated in place.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::{
    Sqlite, WRITE_PATIENCE,
    columns::value,
    files::{beside, existing_database},
};
use crate::Result;

/// The bulk of a version 1 store. No migration changes these tables, so they are read where they lie.
const LEFT_IN_THE_FILE: [&str; 3] = ["contents", "salts", "sources"];

impl Sqlite {
    /// Opens the store in `folder`, and writes nothing to it.
    pub fn open_read_only(folder: &Path) -> Result<Self> {
        let path = existing_database(folder)?;
        // With no log there is no writer, and a reader who may not make one must say so.
        let access = if beside(&path, "-wal").try_exists()? { "mode=ro" } else { "immutable=1" };
        let bytes = path.as_os_str().as_encoded_bytes();
        let escaped = String::from_iter(bytes.iter().map(|byte| format!("%{byte:02x}")));
        let uri = format!("file:{escaped}?{access}");

        let connect = |name: &str, access: OpenFlags| -> Result<Self> {
            let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let db = Connection::open_with_flags(name, flags)?;
            db.busy_timeout(WRITE_PATIENCE)?;
            let store = Self { db, path: path.clone(), read_only: true };
            store.tune().map(|()| store)
        };
        let file = connect(&uri, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if file.pending_migrations()?.is_empty() {
            return Ok(file);
        }
        let in_memory = connect(":memory:", OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        in_memory.copy_version_1(&uri).map(|()| in_memory)
    }

    /// Fills this database from the file at `uri`, so that it can be migrated in the file's stead.
    fn copy_version_1(&self, uri: &str) -> Result<()> {
        self.create_tables()?;
        self.execute("ATTACH ? AS file", [uri])?;
        self.db.execute_batch("BEGIN; DELETE FROM main.state")?;
        let tables = "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name";
        for table in self.all(tables, [], value::<String>)? {
            if LEFT_IN_THE_FILE.contains(&&*table) {
                // SQLite looks in an attached database for a table that the main one lacks.
                self.db.execute_batch(&format!("DROP TABLE main.{table}"))?;
                continue;
            }
            let names: String =
                self.one("SELECT group_concat(name) FROM pragma_table_info(?, 'main')", [&table])?;
            let copy =
                format!("INSERT INTO main.{table} ({names}) SELECT {names} FROM file.{table}");
            self.db.execute_batch(&copy)?;
        }
        // The copy answers for the file in whether another program has rebuilt it.
        let cookie: i64 = self.one("PRAGMA file.schema_version", [])?;
        self.db.pragma_update(None, "schema_version", cookie)?;
        Ok(self.db.execute_batch("COMMIT")?)
    }
}
