//! The audit chains. Their records can never be erased, so they hold no content, salt, source or label.

use std::collections::BTreeSet;

use astp_core::{
    episode::Operation,
    protocol::audit::{CLOCK_RESET, Event, Record, RecordHash, Stamp},
};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, random};
use encoding::{Digest, Preimage, Timestamp, Uuid, nfc, object};

use crate::{Batch, Error, Result, Store, clock::system_time};

/// The author of the closing segment. No agent may have this name, so no entry is bound to it.
pub const RECORDER: &str = "ctxseal:recorder";

/// The chain of what happens to the store as a whole.
pub(crate) const STORE_CHAIN: &str = "ctxseal:store";

pub(crate) const EPISODE_OPENED: &str = "EPISODE_OPENED";
pub(crate) const CONTEXT_RECORDED: &str = "CONTEXT_RECORDED";
pub(crate) const EPISODE_CRYSTALLIZED: &str = "EPISODE_CRYSTALLIZED";
pub(crate) const EPISODE_SEALED: &str = "EPISODE_SEALED";
pub(crate) const WITNESS_ADDED: &str = "WITNESS_ADDED";
pub(crate) const KEY_RECORDED: &str = "KEY_RECORDED";
pub(crate) const CONTENT_ERASED: &str = "CONTENT_ERASED";
pub(crate) const SOURCE_FORGOTTEN: &str = "SOURCE_FORGOTTEN";
pub(crate) const LABEL_REMOVED: &str = "LABEL_REMOVED";
pub(crate) const SETTING_CHANGED: &str = "SETTING_CHANGED";
pub(crate) const LEDGER_BEGAN: &str = "LEDGER_BEGAN";

/// A whole number in a record's forward delta.
pub(crate) fn number(record: &Record, member: &str) -> Option<u64> {
    record.forward()[member].to_string().parse().ok()
}

/// How an episode's opening names the `first` of its conversation, so that no export ties the two together:
/// `SHA3-256("CTXSEAL_CONVERSATION:v1:" ‖ the store's secret ‖ UUID(episode) ‖ UUID(first))`.
pub(crate) fn conversation_hash(
    db: &Db,
    episode_id: Uuid,
    first: Option<EpisodeKey>,
) -> Result<Option<Digest>> {
    let Some(first) = first else { return Ok(None) };
    let first_id = EpisodeRow::at(db, first)?.episode_id;
    let keyed = Preimage::new("CTXSEAL_CONVERSATION:v1:").raw(&db.secret()?[..]);
    Ok(Some(keyed.field(episode_id).field(first_id).finish()))
}

pub(crate) fn codicil_appends(chain: &[Record]) -> impl Iterator<Item = &Record> {
    chain.iter().filter(|record| record.delta_type == Operation::CodicilAppend.as_str())
}

impl Batch<'_> {
    /// Appends `event` to its chain, logs any erasure in it, and returns the record's id.
    pub(crate) fn append(&self, event: &Event, agent_id: &str) -> Result<Uuid> {
        let key = nfc(&event.chain_key);
        let end = self.db.chain_end(&key)?;
        let steps_back = event.delta_type == CLOCK_RESET;
        let at = self.now_after(end.filter(|_| !steps_back).map(|end| end.at));
        let stamp = Stamp { audit_id: random::id(), agent_id, session_id: self.session_id, at };
        let last = end.map(|end| (end.sequence, RecordHash(end.hash)));
        let record = event.following(last, stamp).map_err(|error| Error::Database(error.into()))?;
        self.db.insert_record(&key, &record)?;
        self.log_erasures(&record)?;
        Ok(record.audit_id)
    }
}

impl Store {
    /// Sets the store's clock back to the system's, after a write was dated to the future. Returns
    /// the time that it stood at, if it was ahead.
    ///
    /// No record changes. Each audit chain that is ahead gains one that says where its time steps back.
    pub fn reset_clock(&mut self, by: &str) -> Result<Option<Timestamp>> {
        if by.trim().is_empty() {
            return Err(Error::BadName("say who resets the clock"));
        }
        self.has_warned_of_clock.set(true);
        let reset = self.batch_alone(|batch| {
            let from = batch.clock.get();
            let Some(to) = system_time().filter(|&now| now < from) else { return Ok(None) };
            let mut chains = BTreeSet::from([STORE_CHAIN.to_owned()]);
            batch.db.each_record(|record| {
                if record.wall_clock_time > to {
                    chains.insert(record.chain_key);
                }
                Ok(())
            })?;
            batch.clock.set(to);
            for chain_key in chains {
                let delta = object! { "from" => from, "to" => to };
                batch.append(&Event::new(chain_key, CLOCK_RESET, delta), by)?;
            }
            Ok(Some(from))
        });
        self.has_warned_of_clock.set(false);
        reset
    }
}
