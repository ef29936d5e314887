use astp_context::Uuid;
use astp_core::witness::Record;

use super::{
    Postgres,
    columns::{document, to_json},
};
use crate::{Result, rows::Witnesses};

impl Witnesses for Postgres {
    fn insert_witness(&self, record: &Record) -> Result<bool> {
        let sql = "INSERT INTO witnesses (episode_id, commitment_hash, fingerprint, record)
                   VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id";
        let Record { claim, commitment_hash, public_key_fingerprint, .. } = record;
        let json = to_json(record);
        let inserted = self.first(
            sql,
            &[&claim.node_id, &commitment_hash.0, public_key_fingerprint, &json],
            |_| Ok(()),
        )?;
        Ok(inserted.is_some())
    }

    fn witnesses(&self, episode_id: Uuid) -> Result<Vec<Record>> {
        self.all(
            "SELECT record FROM witnesses WHERE episode_id = $1 ORDER BY id",
            &[&episode_id],
            document,
        )
    }
}
