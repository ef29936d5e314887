//! What is kept of a receipt's long lists, so that a receipt need not be held whole.

use std::collections::{BTreeMap, BTreeSet};

use astp_context::{ErasureReceipt, HashedTombstone, LeafChain, MessageTombstone};
use astp_core::anchor::{Leaf, LoggedErasure};
use encoding::{Timestamp, nfc};

use super::member::checked_proof;
use crate::times::Times;

/// The lists of a receipt, or a run of items from one of them.
#[derive(Default)]
pub(crate) struct ReceiptOutline {
    /// The leaf of each entry's tombstone.
    entries: Vec<Leaf>,
    /// The leaf of each message's tombstone.
    messages: Vec<Leaf>,
    /// The requests that the tombstones name, in NFC.
    pub(super) requests: BTreeSet<String>,
    /// When the first erasure and the last were made.
    pub(super) times: Option<Times>,
    /// Whether a stated `tombstone_hash` is not the hash of its fields.
    pub(super) has_wrong_hash: bool,
    /// The leaves of the `log` member that are not in `proven` yet.
    logged: Vec<Leaf>,
    /// The leaves of the `log` member.
    pub(super) proven: LeafChain,
    /// For each checkpoint, the last leaf under it and its position. It stands for the others.
    pub(super) last_under: BTreeMap<String, (u64, LoggedErasure)>,
    /// Why the first log proof that fails does so.
    pub(super) bad_proof: Option<String>,
}

impl ReceiptOutline {
    pub(crate) fn of_entries(run: &[HashedTombstone]) -> Self {
        let mut outline = Self::default();
        for entry in run {
            let leaf = entry.tombstone.leaf();
            let stated = entry.tombstone_hash.0;
            outline.has_wrong_hash |=
                !matches!(leaf, Leaf::Erasure { tombstone_hash, .. } if tombstone_hash == stated);
            outline.entries.push(leaf);
            outline.note_time(entry.tombstone.erased_at);
            outline.requests.insert(nfc(&entry.tombstone.erasure_request_id).into());
        }
        outline
    }

    pub(crate) fn of_messages(run: &[MessageTombstone]) -> Self {
        let mut outline = Self::default();
        for message in run {
            outline.messages.push(message.leaf());
            outline.note_time(message.erased_at);
            outline.requests.insert(nfc(&message.erasure_request_id).into());
        }
        outline
    }

    pub(crate) fn of_proofs(run: &[LoggedErasure]) -> Self {
        let mut outline = Self::default();
        for logged in run {
            outline.logged.push(logged.leaf());
            match checked_proof(logged.leaf(), &logged.proof) {
                Ok(proof) => outline.note_last(proof.checkpoint.to_string(), proof.index, logged),
                Err(cause) => outline.bad_proof = outline.bad_proof.or(Some(cause)),
            }
        }
        outline
    }

    /// Adds the `run` that follows.
    pub(crate) fn append(&mut self, run: Self) {
        self.entries.extend(run.entries);
        self.messages.extend(run.messages);
        self.requests.extend(run.requests);
        if let Some(times) = run.times {
            self.note_time(times.earliest);
            self.note_time(times.latest);
        }
        self.has_wrong_hash |= run.has_wrong_hash;
        self.proven.extend(run.logged);
        for (checkpoint, (index, logged)) in run.last_under {
            self.note_last(checkpoint, index, &logged);
        }
        self.bad_proof = self.bad_proof.take().or(run.bad_proof);
    }

    /// Adds the items that `rest` still has.
    pub(super) fn finish(&mut self, rest: &ErasureReceipt) {
        self.append(Self::of_entries(&rest.entries));
        self.append(Self::of_messages(&rest.messages));
        self.append(Self::of_proofs(&rest.log.erasures));
    }

    /// As [`ErasureReceipt::leaves`].
    pub(super) fn leaves(&self) -> impl Iterator<Item = Leaf> {
        self.entries.iter().chain(&self.messages).copied()
    }

    fn note_time(&mut self, time: Timestamp) {
        let so_far = self.times.iter().flat_map(|times| [times.earliest, times.latest]);
        self.times = Times::of_erasures(so_far.chain([time]));
    }

    fn note_last(&mut self, checkpoint: String, index: u64, logged: &LoggedErasure) {
        if self.last_under.get(&checkpoint).is_none_or(|(last, _)| *last < index) {
            self.last_under.insert(checkpoint, (index, logged.clone()));
        }
    }
}
