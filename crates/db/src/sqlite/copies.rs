//! Copying the database page by page, which leaves no more traces of a row than the original has.

use std::{path::Path, time::Duration};

use rusqlite::{Connection, backup::Backup};

use super::Sqlite;
use crate::{Result, rows::Copies};

impl Copies for Sqlite {
    fn write_copy(&self, file: &Path) -> Result<()> {
        let mut copy = Self::connect(file)?;
        // Read in one step, or else every write to the store would start it over.
        let cookie = self.copy_snapshot(&mut copy.db)?;
        // Copying changes the cookie, by which a store tells that another program has rebuilt it.
        Ok(copy.db.pragma_update(None, "schema_version", cookie)?)
    }
}

impl Sqlite {
    /// Returns the cookie of what was copied.
    fn copy_snapshot(&self, copy: &mut Connection) -> Result<i64> {
        let _snapshot = self.db.unchecked_transaction()?;
        // A store of version 1 that is read-only is attached to a part-copy in memory.
        let is_attached: bool =
            self.one("SELECT count(*) FROM pragma_database_list WHERE name = 'file'", [])?;
        let name = if is_attached { "file" } else { "main" };
        let cookie = self.one(&format!("PRAGMA {name}.schema_version"), [])?;
        let backup = Backup::new_with_names(&self.db, name, copy, "main")?;
        backup.run_to_completion(i32::MAX, Duration::from_millis(10), None)?;
        Ok(cookie)
    }
}
