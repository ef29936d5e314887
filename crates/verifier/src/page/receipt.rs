//! An erasure receipt, arranged for reading.

use std::collections::{BTreeMap, HashSet};

use astp_context::{ErasedConversation, ErasureReceipt, Uuid};
use encoding::Timestamp;

use super::turn::Erasure;
use crate::words::count;

pub(super) struct Receipt<'a> {
    pub request: Option<&'a str>,
    /// How many of the erasures the recorder says are not final yet.
    pub pending: usize,
    /// Without the recorder's signature, anyone could have taken erasures off `pending`.
    pub is_signed: bool,
    pub conversations: BTreeMap<Uuid, Erased>,
}

/// What went in one episode.
#[derive(Default)]
pub(super) struct Erased {
    /// What one person erased in one second for one reason, oldest first: each turn's kind and id.
    pub groups: BTreeMap<Erasure, Vec<(&'static str, Uuid)>>,
    pub pending: usize,
    /// What the recorder signed of it.
    pub stated: Option<ErasedConversation>,
}

impl Erased {
    /// `2 labels and 1 source`, as far as they were counted.
    pub(super) fn besides(&self) -> Option<String> {
        let stated = self.stated?;
        let labels = count(stated.labels? as usize, "label", "labels");
        Some(format!("{labels} and {}", count(stated.sources? as usize, "source", "sources")))
    }
}

const INPUT: &str = "input";

impl<'a> Receipt<'a> {
    pub(super) fn of(receipt: &'a ErasureReceipt) -> Self {
        let mut conversations = BTreeMap::<_, Erased>::new();
        for &stated in &receipt.conversations {
            conversations.entry(stated.episode_id).or_default().stated = Some(stated);
        }
        let pending = HashSet::<_>::from_iter(&receipt.pending);
        let mut add = |episode_id, kind, id, erasure: Erasure| {
            let at =
                Timestamp::from_millis(erasure.at.millis() / 1000 * 1000).unwrap_or(erasure.at);
            let erased = conversations.entry(episode_id).or_default();
            erased.pending += usize::from(pending.contains(&id));
            erased.groups.entry(Erasure { at, ..erasure }).or_default().push((kind, id));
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
            is_signed: receipt.statement.is_some(),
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
