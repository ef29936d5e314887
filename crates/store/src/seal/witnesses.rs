//! Keeping the records that witnesses signed elsewhere, and sealing once there are enough.

use astp_context::{Seal, Violation};
use astp_core::{
    protocol::audit::Event,
    witness::{Record, count_distinct},
};
use ctxseal_db::{Db, EpisodeRow};
use encoding::{
    json::{Object, Value},
    object,
};

use crate::{Batch, Result, Store, audit, ledger::Written};

impl Store {
    /// Keeps witness records, all or none, for exports and entry proofs to carry. Each must be a
    /// valid witness of a seal in this store. Returns how many were new.
    ///
    /// An episode in `SEALING` is sealed once it has `min_counter_signatures` of them (G-11).
    pub fn add_witnesses(&mut self, records: &[Record]) -> Result<usize> {
        self.batch_retrying(|batch| {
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
                if row.awaits_witnesses {
                    batch.complete_seal(&row, &row.sealed()?)?;
                }
            }
            Ok(added)
        })
    }
}

impl Batch<'_> {
    /// Seals an episode whose root is fixed, if it has the witnesses that it needs. Says whether it did.
    pub(crate) fn complete_seal(&self, row: &EpisodeRow, seal: &Seal) -> Result<bool> {
        let required = self.settings()?.min_counter_signatures.into();
        if required > 0 && count(self.db, row, seal)? < required {
            return Ok(false);
        }
        if row.awaits_witnesses {
            self.db.update_episode(row.key, |row| row.awaits_witnesses = false)?;
        }
        self.ledger_apart(row, &[Written::sealed(row.episode_id, seal)])?;
        self.append_seal_event(audit::EPISODE_SEALED, row, seal, required).map(|()| true)
    }

    pub(crate) fn append_seal_event(
        &self,
        event: &'static str,
        row: &EpisodeRow,
        seal: &Seal,
        required_witnesses: u64,
    ) -> Result<()> {
        let mut delta = Object::new();
        delta.insert("episode_root_hash", seal.episode_root_hash);
        delta.insert("sealed_at", seal.sealed_at);
        if required_witnesses > 0 {
            delta.insert("min_counter_signatures", required_witnesses);
        }
        let event = Event::new(row.episode_id, event, delta.into()).affecting(&[row.episode_id]);
        self.append(&event, &row.authored_by).map(drop)
    }
}

/// How many valid witnesses a seal has, if no name and no key counts twice (G-11).
pub(crate) fn count(db: &Db, row: &EpisodeRow, seal: &Seal) -> Result<u64> {
    let subject = seal.subject(row.episode_id, Some(&row.authored_by));
    let records = db.witnesses(row.episode_id)?;
    let valid = Vec::from_iter(records.iter().filter_map(|record| record.check(&subject).ok()));
    Ok(count_distinct(&valid) as u64)
}

/// What the audit chain says of a record.
pub(crate) fn delta(record: &Record) -> Value {
    object! {
        "commitment_hash" => record.commitment_hash,
        "public_key_fingerprint" => record.public_key_fingerprint,
    }
}
