//! The codicil chain, which ASTP names but leaves undefined.
//!
//! Here each codicil has a `CODICIL_APPEND` record on the episode's audit chain that binds it, and
//! codicils and erased entries pair off one to one. A message is erased if it has a codicil.
//!
//! Sealing may move the hash of an entry that was erased while its episode was open. That entry then
//! has a second tombstone, which restates the first under the sealed hash.

use std::collections::HashMap;

use astp_core::protocol::audit::{Event, verify_chain, verify_clocks};
use encoding::{Uuid, canonical};

use super::ProofOfRecord;
use crate::{Codicil, Findings, MessageTombstone, Outline, Violation, erasure::CODICIL_APPEND};

impl ProofOfRecord {
    /// The tombstones of the erased messages.
    pub fn message_tombstones(&self) -> impl Iterator<Item = MessageTombstone> {
        self.codicils.iter().flatten().filter_map(|codicil| codicil.message_tombstone())
    }

    pub(super) fn check_codicils(&self, entries: &[Outline], findings: &mut Findings) {
        let audit = self.audit.as_deref().unwrap_or_default();
        let episode_id: Option<Uuid> = self.episode_id.parse().ok();
        let chain_key = episode_id.map_or_else(|| self.episode_id.clone(), |id| id.to_string());
        findings.note(verify_chain(&chain_key, audit).and_then(|()| verify_clocks(audit)));

        let appends = audit.iter().filter(|record| record.delta_type == CODICIL_APPEND);
        let mut unclaimed: HashMap<_, _> =
            appends.map(|record| (&*record.forward_delta, record.delta_sequence)).collect();
        let hashed = entries.iter().zip(findings.entry_hashes.iter().copied());
        let mut erased: HashMap<_, _> = hashed
            .filter(|(entry, _)| entry.is_erased)
            .map(|pair| (pair.0.entry_id, pair))
            .collect();

        let Some(codicils) = &self.codicils else {
            // With no tombstones to pair off, the chain still must not name an entry shown as present.
            for record in audit.iter().filter(|record| record.delta_type == CODICIL_APPEND) {
                let entry_id = record.forward()["entry_id"].as_str().and_then(|id| id.parse().ok());
                findings.require(
                    entry_id.is_some_and(|id: Uuid| erased.contains_key(&id)),
                    Violation::MissingCodicil(record.delta_sequence),
                );
            }
            return;
        };
        let mut messages: HashMap<_, _> =
            self.messages.iter().map(|message| (message.message_id, message)).collect();
        let mut claim = |event: Event| {
            canonical::astp(&event.forward).is_ok_and(|delta| unclaimed.remove(&*delta).is_some())
        };
        let tombstones = Vec::from_iter(codicils.iter().map(Codicil::tombstone));
        let latest: HashMap<_, _> =
            tombstones.iter().flatten().map(|tombstone| (tombstone.entry_id, tombstone)).collect();
        for (codicil, tombstone) in codicils.iter().zip(&tombstones) {
            let witnessed = if let Some(tombstone) = tombstone
                && claim(tombstone.append_event())
            {
                if latest[&tombstone.entry_id].restates(tombstone) {
                    continue;
                }
                let entry = erased.remove(&tombstone.entry_id);
                Option::zip(episode_id, entry).is_some_and(|(episode_id, (entry, hash))| {
                    tombstone.witnesses(episode_id, entry, hash)
                })
            } else if let Some(tombstone) = codicil.message_tombstone()
                && claim(tombstone.append_event())
            {
                let message = Option::zip(episode_id, messages.remove(&tombstone.message_id));
                message
                    .is_some_and(|(episode_id, message)| tombstone.witnesses(episode_id, message))
            } else {
                findings.fail(Violation::UnchainedCodicil(codicil.codicil_id));
                continue;
            };
            findings.require(witnessed, Violation::StrayTombstone(codicil.codicil_id));
        }

        let mut missing: Vec<_> = unclaimed.into_values().collect();
        missing.sort_unstable();
        missing.into_iter().for_each(|sequence| findings.fail(Violation::MissingCodicil(sequence)));
        for entry in entries.iter().filter(|entry| erased.contains_key(&entry.entry_id)) {
            findings.fail(Violation::MissingTombstone(entry.entry_id));
        }
    }
}
