//! Reading a store that cannot be written to, and so cannot be migrated in place; and copying a store.

use std::{path::Path, time::Duration};

use rusqlite::{Connection, OpenFlags, backup::Backup};

use super::{
    Sqlite,
    files::{beside, existing_database},
};
use crate::{
    Result,
    driver::{Driver, VERSION},
    sql::Sql,
};

/// The erasable values. No migration changes these tables, so they are read where they lie.
const LEFT_IN_THE_FILE: [&str; 6] = ["contents", "salts", "sources", "titles", "labels", "holds"];

impl Sqlite {
    /// Opens the store in `folder`, and writes nothing to it.
    pub(crate) fn open_read_only(folder: &Path) -> Result<Self> {
        let path = existing_database(folder)?;
        // With no log there is no writer, and a reader who may not make one must say so.
        let access = if beside(&path, "-wal").try_exists()? { "mode=ro" } else { "immutable=1" };
        let bytes = path.as_os_str().as_encoded_bytes();
        let escaped = String::from_iter(bytes.iter().map(|byte| format!("%{byte:02x}")));
        let uri = format!("file:{escaped}?{access}");

        let connect = |name: &str, access: OpenFlags| -> Result<Self> {
            let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let store = Self::new(Connection::open_with_flags(name, flags)?, &path, true)?;
            store.tune().map(|()| store)
        };
        let file = connect(&uri, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let version = file.version()?;
        if version == VERSION {
            return Ok(file);
        }
        // A database with no name is held in memory while it is small, and then in an unlinked file.
        let copy = connect("", OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        copy.fill_from(&uri, version).map(|()| copy)
    }

    /// Fills this database from the file at `uri`, so that it can be migrated in the file's stead.
    fn fill_from(&self, uri: &str, version: u32) -> Result<()> {
        self.create_schema(version)?;
        self.execute("ATTACH ?1 AS file", &[&uri])?;
        self.script("BEGIN; DELETE FROM main.state")?;
        let tables = "SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY name";
        for table in self.column::<String>(tables, &[])? {
            if LEFT_IN_THE_FILE.contains(&&*table) {
                // SQLite looks in an attached database for a table that the main one lacks.
                self.script(&format!("DROP TABLE main.{table}"))?;
                continue;
            }
            let names: String = self
                .one("SELECT group_concat(name) FROM pragma_table_info(?1, 'main')", &[&table])?;
            self.script(&format!(
                "INSERT INTO main.{table} ({names}) SELECT {names} FROM file.{table}"
            ))?;
        }
        // The copy answers for the file in whether another program has rebuilt it.
        let cookie: i64 = self.one("PRAGMA file.schema_version", &[])?;
        self.db.get()?.pragma_update(None, "schema_version", cookie)?;
        self.script("COMMIT")
    }

    /// Writes the snapshot that this transaction reads into `file`, which is empty. Copying page by page
    /// leaves no more traces of a row than the original has.
    pub(super) fn copy_pages(&self, file: &Path) -> Result<()> {
        let is_attached: bool =
            self.one("SELECT count(*) FROM pragma_database_list WHERE name = 'file'", &[])?;
        let name = if is_attached { "file" } else { "main" };
        let cookie: i64 = self.one(&format!("PRAGMA {name}.schema_version"), &[])?;
        let mut copy = Connection::open(file)?;
        // In one step, or else every write to the store would start it over.
        Backup::new_with_names(&*self.db.get()?, name, &mut copy, "main")?.run_to_completion(
            i32::MAX,
            Duration::from_millis(10),
            None,
        )?;
        // Copying changes the cookie, by which a store tells that another program has rebuilt it.
        Ok(copy.pragma_update(None, "schema_version", cookie)?)
    }
}
