use super::{Sqlite, columns::value};
use crate::{
    Result,
    rows::{ReceiptVisitor, Receipts},
};

impl Receipts for Sqlite {
    fn set_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.execute("REPLACE INTO receipts (key, note) VALUES (?, ?)", (key, note))
    }

    fn receipt(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>> {
        self.first("SELECT note FROM receipts WHERE key = ?", [key], value)
    }

    fn each_receipt(&self, visit: &mut ReceiptVisitor) -> Result<()> {
        let mut statement = self.db.prepare("SELECT key, note FROM receipts ORDER BY key")?;
        let mut rows = statement
            .query_and_then([], |row| visit(&row.get("key")?, &row.get::<_, Vec<u8>>("note")?))?;
        rows.try_for_each(|visited| visited)
    }
}
