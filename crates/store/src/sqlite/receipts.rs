use super::{Sqlite, columns::value};
use crate::{Result, rows::Receipts};

impl Receipts for Sqlite {
    fn set_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.execute("REPLACE INTO receipts (key, note) VALUES (?, ?)", (key, note))
    }

    fn receipt(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>> {
        self.first("SELECT note FROM receipts WHERE key = ?", [key], value)
    }
}
