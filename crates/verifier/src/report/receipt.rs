//! An erasure receipt, arranged for reading.

use std::collections::{BTreeMap, HashSet};

use astp_context::{ErasureReceipt, Uuid};
use encoding::Timestamp;

use super::turn::Erasure;
use crate::verdict::count;

pub(super) struct Receipt<'a> {
    pub request: Option<&'a str>,
    /// How many of the erasures the recorder says are not final yet.
    pub pending: usize,
    /// What one person erased in one second for one reason, oldest first.
    pub groups: BTreeMap<Erasure, Vec<Item>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Item {
    pub episode_id: Uuid,
    pub kind: &'static str,
    pub id: Uuid,
}

const INPUT: &str = "input";

impl<'a> Receipt<'a> {
    pub(super) fn of(receipt: &'a ErasureReceipt) -> Self {
        let entries = receipt.entries.iter().map(|own| own.tombstone.clone());
        let entries = entries.map(|own| (own.episode_id, INPUT, own.entry_id, Erasure::from(own)));
        let messages = receipt.messages.iter().cloned();
        let messages = messages.map(|own| (own.episode_id, "reply", own.message_id, own.into()));
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (episode_id, kind, id, erasure) in entries.chain(messages) {
            let at =
                Timestamp::from_millis(erasure.at.millis() / 1000 * 1000).unwrap_or(erasure.at);
            groups.entry(Erasure { at, ..erasure }).or_default().push(Item {
                episode_id,
                kind,
                id,
            });
        }
        groups.values_mut().for_each(|items| items.sort_unstable());
        let (request, pending) = (receipt.erasure_request_id.as_deref(), receipt.pending.len());
        Self { request, pending, groups }
    }

    pub(super) fn summary(&self) -> String {
        format!("It lists the erasure of {}.", tally(self.groups.values().flatten()))
    }
}

/// `2 inputs and 1 reply, in 1 conversation`.
pub(super) fn tally<'a>(items: impl IntoIterator<Item = &'a Item>) -> String {
    let (inputs, replies): (Vec<&Item>, Vec<_>) =
        items.into_iter().partition(|item| item.kind == INPUT);
    let episodes: HashSet<_> = inputs.iter().chain(&replies).map(|item| item.episode_id).collect();
    let kinds = [(inputs.len(), "input", "inputs"), (replies.len(), "reply", "replies")];
    let present = kinds.into_iter().filter(|(number, ..)| *number > 0);
    let erased = Vec::from_iter(present.map(|(number, one, many)| count(number, one, many)));
    let conversations = count(episodes.len(), "conversation", "conversations");
    format!("{}, in {conversations}", erased.join(" and "))
}
