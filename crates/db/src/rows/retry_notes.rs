//! Notes that let a writer recognize a retry. They are never erased.

use crate::{
    Db, Result,
    sql::{List, Sql, table},
};

pub(crate) struct RetryNote {
    key: [u8; 16],
    note: Vec<u8>,
}
table!(RetryNote in "receipts" { key, note });

impl Db {
    /// Keeps `note` under `key`, in place of any other.
    pub fn set_retry_note(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.upsert(&RetryNote { key: *key, note: note.into() }, "key")
    }

    /// The note under each of these keys, in one statement.
    pub fn retry_notes(&self, keys: &[[u8; 16]]) -> Result<Vec<Option<Vec<u8>>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let rows: Vec<RetryNote> =
            self.select("WHERE key = ANY (?1) ORDER BY key", &[&List(keys)])?;
        let note =
            |key| Some(rows[rows.binary_search_by_key(key, |row| row.key).ok()?].note.clone());
        Ok(keys.iter().map(note).collect())
    }
}
