//! The records that witnesses signed.

use astp_core::witness::Record;
use encoding::Uuid;

use crate::{
    Db, Result,
    sql::{Json, Sql},
};

impl Db {
    /// Adds a record, unless its episode has one with the same commitment and key. Says whether it did.
    pub fn insert_witness(&self, record: &Record) -> Result<bool> {
        let sql = "INSERT INTO witnesses (episode_id, commitment_hash, fingerprint, record)
                   VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING RETURNING id";
        let Record { claim, commitment_hash, public_key_fingerprint, .. } = record;
        let ids: Vec<i64> = self.column(
            sql,
            &[&claim.node_id, &commitment_hash.0, public_key_fingerprint, &Json(record)],
        )?;
        Ok(!ids.is_empty())
    }

    /// An episode's records, in the order taken in.
    pub fn witnesses(&self, episode_id: Uuid) -> Result<Vec<Record>> {
        self.records("witnesses", "episode_id", Some(episode_id))
    }
}
