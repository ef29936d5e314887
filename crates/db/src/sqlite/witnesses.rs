use astp_context::Uuid;
use astp_core::witness::Record;

use super::{
    Sqlite,
    columns::{Json, document},
};
use crate::{Result, rows::Witnesses};

impl Witnesses for Sqlite {
    fn insert_witness(&self, record: &Record) -> Result<bool> {
        self.changes("INSERT OR IGNORE INTO witnesses (record) VALUES (?)", [Json(record)])
    }

    fn witnesses(&self, episode_id: Uuid) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM witnesses WHERE episode_id = ? ORDER BY id";
        self.all(sql, [episode_id], document)
    }
}
