//! Keeping the records that witnesses signed elsewhere.

use astp_context::Violation;
use astp_core::{audit::Event, witness::Record};
use encoding::{json::Value, object};

use crate::{Result, Store, audit, rows::EpisodeRow};

impl Store {
    /// Keeps witness records, all or none, for exports and entry proofs to carry. Each must be a
    /// valid witness of a seal in this store. Returns how many were new.
    pub fn add_witnesses(&mut self, records: &[Record]) -> Result<usize> {
        self.batch(|batch| {
            let mut added = 0;
            for (index, record) in records.iter().enumerate() {
                let episode_id = record.claim.node_id;
                let row = EpisodeRow::get(batch.db, episode_id)?;
                let subject = row.sealed()?.subject(episode_id, Some(&row.authored_by));
                record.check(&subject).map_err(|why| Violation::Witness(index, why))?;
                if batch.db.insert_witness(record)? {
                    let event = Event::new(episode_id, audit::WITNESS_ADDED, delta(record));
                    batch.append(&event.affecting(&[episode_id]), &row.authored_by)?;
                    added += 1;
                }
            }
            Ok(added)
        })
    }
}

/// What the audit chain says of a record.
pub(crate) fn delta(record: &Record) -> Value {
    object! {
        "commitment_hash" => record.commitment_hash,
        "public_key_fingerprint" => record.public_key_fingerprint,
    }
}
