//! An erasure receipt, arranged for reading.

use std::collections::BTreeMap;

use astp_context::{ErasureReceipt, Uuid};
use encoding::Timestamp;

use super::turn::Erasure;
use crate::verdict::count;

pub(super) struct Receipt<'a> {
    pub request: Option<&'a str>,
    /// How many of the erasures the recorder says are not final yet.
    pub pending: usize,
    pub conversations: BTreeMap<Uuid, Erased>,
}

/// What went in one episode.
#[derive(Default)]
pub(super) struct Erased {
    /// What one person erased in one second for one reason, oldest first: each turn's kind and id.
    pub groups: BTreeMap<Erasure, Vec<(&'static str, Uuid)>>,
}

const INPUT: &str = "input";

impl<'a> Receipt<'a> {
    pub(super) fn of(receipt: &'a ErasureReceipt) -> Self {
        let mut conversations = BTreeMap::<_, Erased>::new();
        let mut add = |episode_id, kind, id, erasure: Erasure| {
            let at =
                Timestamp::from_millis(erasure.at.millis() / 1000 * 1000).unwrap_or(erasure.at);
            let groups = &mut conversations.entry(episode_id).or_default().groups;
            groups.entry(Erasure { at, ..erasure }).or_default().push((kind, id));
        };
        for tombstone in receipt.entries.iter().map(|hashed| &hashed.tombstone) {
            add(tombstone.episode_id, INPUT, tombstone.entry_id, tombstone.clone().into());
        }
        for tombstone in &receipt.messages {
            add(tombstone.episode_id, "reply", tombstone.message_id, tombstone.clone().into());
        }
        Self {
            request: receipt.erasure_request_id.as_deref(),
            pending: receipt.pending.len(),
            conversations,
        }
    }

    pub(super) fn summary(&self) -> String {
        let groups = self.conversations.values().flat_map(|erased| erased.groups.values());
        let conversations = count(self.conversations.len(), "conversation", "conversations");
        format!("{}, in {conversations}", tally(groups.flatten()))
    }
}

/// `2 inputs and 1 reply`.
pub(super) fn tally<'a>(turns: impl IntoIterator<Item = &'a (&'static str, Uuid)>) -> String {
    let (inputs, replies): (Vec<&(&str, Uuid)>, Vec<_>) =
        turns.into_iter().partition(|(kind, _)| *kind == INPUT);
    let kinds = [(inputs.len(), "input", "inputs"), (replies.len(), "reply", "replies")];
    let present = kinds.into_iter().filter(|(number, ..)| *number > 0);
    Vec::from_iter(present.map(|(number, one, many)| count(number, one, many))).join(" and ")
}
