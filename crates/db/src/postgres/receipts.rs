use super::{
    Postgres,
    columns::{column, unreadable, value},
};
use crate::{
    Result,
    rows::{ReceiptVisitor, Receipts},
};

impl Receipts for Postgres {
    fn set_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        let sql = "INSERT INTO receipts (key, note) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET note = $2";
        self.execute(sql, &[&key.to_vec(), &note.to_vec()])
    }

    fn receipt(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>> {
        self.first("SELECT note FROM receipts WHERE key = $1", &[&key.to_vec()], value)
    }

    fn each_receipt(&self, visit: &mut ReceiptVisitor) -> Result<()> {
        self.each("SELECT key, note FROM receipts ORDER BY key", |row| {
            let key = column::<Vec<u8>>(row, "key")?.try_into().or(Err(unreadable()))?;
            visit(&key, &column::<Vec<u8>>(row, "note")?)
        })
    }
}
