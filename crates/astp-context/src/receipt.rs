//! `ctxseal-erasure-receipt/1`: the tombstones of one request, over all episodes.

use astp_core::anchor::{Leaf, Logged};
use serde::{Deserialize, Serialize};

use crate::{HashedTombstone, MessageTombstone, Uuid};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-erasure-receipt/1",
    }
}

/// What was erased, when and why, with the proof that the log holds it. Of what was erased it has
/// only random ids and salted hashes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErasureReceipt {
    format: Format,
    /// The request that every tombstone names, unless it is a receipt for all.
    pub erasure_request_id: Option<String>,
    /// The tombstones of entries.
    pub entries: Vec<HashedTombstone>,
    /// The tombstones of messages.
    pub messages: Vec<MessageTombstone>,
    /// The entries and messages that the recorder's old files could still yield, until it destroys
    /// a key. The other erasures are final. No hash covers this.
    pub pending: Vec<Uuid>,
    /// The leaf of each tombstone, in the order of [`Self::leaves`].
    pub log: Logged,
}

impl ErasureReceipt {
    /// The value of its `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// A receipt with nothing in it yet.
    pub fn new(erasure_request_id: Option<&str>) -> Self {
        let (entries, messages, pending, log) = Default::default();
        let erasure_request_id = erasure_request_id.map(Into::into);
        Self { format: Format::V1, erasure_request_id, entries, messages, pending, log }
    }

    /// The leaf that each tombstone makes: those of entries, then those of messages.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        let entries = self.entries.iter().map(|own| &own.tombstone);
        let entries = entries.map(|own| (own.episode_id, own.entry_id, own.hash()));
        let messages = self.messages.iter().map(|own| (own.episode_id, own.message_id, own.hash()));
        entries.chain(messages).map(|(episode_id, erased_id, hash)| Leaf::Erasure {
            episode_id,
            erased_id,
            tombstone_hash: hash.0,
        })
    }
}
