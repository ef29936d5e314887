use astp_context::Timestamp;
use astp_core::{episode::Operation, protocol::audit::Record};
use encoding::json;
use rusqlite::{Row, types::FromSqlError};

use super::{
    Sqlite,
    columns::{Json, Sql, column, value},
    packed,
};
use crate::{Result, rows::Audit};

const CODICIL_APPEND: &str = Operation::CodicilAppend.as_str();

fn document(row: &Row) -> rusqlite::Result<Record> {
    let Some(packed) = column::<Option<Vec<u8>>>(row, "packed")? else {
        return row.get("record").map(|Json(record)| record);
    };
    let record = packed::unpack(&packed).and_then(|text| json::from_str(&text).ok());
    record.ok_or_else(|| FromSqlError::InvalidType.into())
}

impl Audit for Sqlite {
    fn clock(&self) -> Result<Timestamp> {
        self.one("SELECT clock FROM state", [])
    }

    fn set_clock(&self, time: Timestamp) -> Result<()> {
        self.execute("UPDATE state SET clock = ?", [Sql(&time)])
    }

    fn insert_record(&self, chain_key: &str, record: &Record) -> Result<()> {
        let sql = "INSERT INTO audit (chain_key, sequence, record, packed) VALUES (?, ?, ?, ?)";
        let text = serde_json::to_string(record).map_err(std::io::Error::from)?;
        let packed = (record.delta_type == CODICIL_APPEND).then(|| packed::pack(&text));
        let text = if packed.is_some() { "null" } else { &text };
        self.execute(sql, (chain_key, record.delta_sequence, text, packed))
    }

    fn last_record(&self, chain_key: &str) -> Result<Option<Record>> {
        let sql =
            "SELECT record, packed FROM audit WHERE chain_key = ? ORDER BY sequence DESC LIMIT 1";
        self.first(sql, [chain_key], document)
    }

    fn chain(&self, chain_key: &str) -> Result<Vec<Record>> {
        let sql = "SELECT record, packed FROM audit WHERE chain_key = ? ORDER BY sequence";
        self.all(sql, [chain_key], document)
    }

    fn chain_keys(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT chain_key FROM audit ORDER BY chain_key", [], value)
    }

    fn chain_keys_with(&self, delta_types: &[&str]) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT chain_key FROM audit
                   WHERE iif(packed IS NULL, record ->> '$.delta_type', ?)
                       IN (SELECT value FROM json_each(?))
                   ORDER BY chain_key";
        self.all(sql, (CODICIL_APPEND, Json(delta_types)), value)
    }

    fn each_record(&self, visit: &mut dyn FnMut(Record)) -> Result<()> {
        let sql = "SELECT record, packed FROM audit ORDER BY id";
        self.all(sql, [], |row| document(row).map(&mut *visit)).map(drop)
    }
}
