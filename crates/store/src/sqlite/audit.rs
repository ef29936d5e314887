use astp_context::Timestamp;
use astp_core::audit::Record;

use super::{
    Sqlite,
    columns::{Json, Sql, document, value},
};
use crate::{Result, rows::Audit};

impl Audit for Sqlite {
    fn clock(&self) -> Result<Timestamp> {
        self.one("SELECT clock FROM state", [])
    }

    fn set_clock(&self, time: Timestamp) -> Result<()> {
        self.execute("UPDATE state SET clock = ?", [Sql(&time)])
    }

    fn insert_record(&self, chain_key: &str, record: &Record) -> Result<()> {
        let sql = "INSERT INTO audit (chain_key, sequence, record) VALUES (?, ?, ?)";
        self.execute(sql, (chain_key, record.delta_sequence, Json(record)))
    }

    fn last_record(&self, chain_key: &str) -> Result<Option<Record>> {
        let sql = "SELECT record FROM audit WHERE chain_key = ? ORDER BY sequence DESC LIMIT 1";
        self.first(sql, [chain_key], document)
    }

    fn chain(&self, chain_key: &str) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM audit WHERE chain_key = ? ORDER BY sequence";
        self.all(sql, [chain_key], document)
    }

    fn chain_keys(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT chain_key FROM audit ORDER BY chain_key", [], value)
    }

    fn chain_keys_with(&self, delta_types: &[&str]) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT chain_key FROM audit
                   WHERE record ->> '$.delta_type' IN (SELECT value FROM json_each(?)) ORDER BY chain_key";
        self.all(sql, [Json(delta_types)], value)
    }

    fn each_record(&self, visit: &mut dyn FnMut(Record)) -> Result<()> {
        let sql = "SELECT record FROM audit ORDER BY id";
        self.all(sql, [], |row| document(row).map(&mut *visit)).map(drop)
    }
}
