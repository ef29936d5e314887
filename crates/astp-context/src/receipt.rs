//! `ctxseal-erasure-receipt/1`: the tombstones of one request, over all episodes.

use astp_core::anchor::{Leaf, Logged};
use encoding::{Digest, List, Preimage};
use serde::{Deserialize, Serialize};

use crate::{HashedTombstone, MessageTombstone, Tombstone, Uuid};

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
    /// What else went in each episode, and whether anything is left there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conversations: Vec<ErasedConversation>,
    /// The tombstones of entries.
    pub entries: Vec<HashedTombstone>,
    /// The tombstones of messages.
    pub messages: Vec<MessageTombstone>,
    /// The entries and messages that the recorder's old files could still yield, until it destroys a key.
    pub pending: Vec<Uuid>,
    /// The leaf of each tombstone, in the order of [`Self::leaves`].
    pub log: Logged,
    /// The recorder's signature on all the above. ctxseal 0.1.0 gave none, and then nothing shows
    /// that an erasure is final.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<Statement>,
}

/// What a request did to one episode, beside its tombstones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErasedConversation {
    /// The episode.
    pub episode_id: Uuid,
    /// Whether the store held none of its content, sources, titles or labels when the receipt was made.
    pub whole: bool,
    /// How many labels went. ctxseal 0.1.0 did not count them.
    pub labels: Option<u64>,
    /// How many entries lost their source. Nor did it count these.
    pub sources: Option<u64>,
}

/// The signature of the log's key on a receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    /// The log's verifier key.
    pub key: String,
    /// A `c2sp.org/signed-note` whose text is that of [`ErasureReceipt::statement_text`].
    pub note: String,
}

/// A running hash of leaves: zeros at first, and then `SHA3-256(chain ‖ leaf)` for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LeafChain(Digest);

impl Extend<Leaf> for LeafChain {
    fn extend<I: IntoIterator<Item = Leaf>>(&mut self, leaves: I) {
        for leaf in leaves {
            self.0 = encoding::sha3([&self.0.0[..], &leaf.to_bytes()].concat());
        }
    }
}

impl ErasureReceipt {
    /// The value of its `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// A receipt with nothing in it yet.
    pub fn new(erasure_request_id: Option<&str>) -> Self {
        Self {
            format: Format::V1,
            erasure_request_id: erasure_request_id.map(Into::into),
            conversations: Vec::new(),
            entries: Vec::new(),
            messages: Vec::new(),
            pending: Vec::new(),
            log: Logged::default(),
            statement: None,
        }
    }

    /// The leaf that each tombstone makes: those of entries, then those of messages.
    pub fn leaves(&self) -> impl Iterator<Item = Leaf> {
        let entries = self.entries.iter().map(|entry| entry.tombstone.leaf());
        entries.chain(self.messages.iter().map(MessageTombstone::leaf))
    }

    /// What the log's key signs, given the chain of all `leaves`: the format's name, and a line
    /// `sha3-256 HEX`. No checkpoint has such a second line. The hash is
    ///
    /// ```text
    /// SHA3-256("CTXSEAL_RECEIPT:v1:" ‖ STRING|NULL(erasure_request_id) ‖ HASH(leaves) ‖ LIST(UUID(pending))
    ///          ‖ for each conversation: UUID(episode_id) ‖ BOOL(whole) ‖ UINT|NULL(labels) ‖ UINT|NULL(sources))
    /// ```
    pub fn statement_text(&self, leaves: LeafChain) -> String {
        let mut preimage = Preimage::new("CTXSEAL_RECEIPT:v1:")
            .field(&self.erasure_request_id)
            .field(leaves.0)
            .field(List(&self.pending));
        for ErasedConversation { episode_id, whole, labels, sources } in &self.conversations {
            preimage = preimage.field(episode_id).field(whole).field(labels).field(sources);
        }
        format!("{}\nsha3-256 {}\n", Self::FORMAT, preimage.finish::<Digest>())
    }
}

impl Tombstone {
    /// What the log holds of it.
    pub fn leaf(&self) -> Leaf {
        let tombstone_hash = self.hash().0;
        Leaf::Erasure { episode_id: self.episode_id, erased_id: self.entry_id, tombstone_hash }
    }
}

impl MessageTombstone {
    /// What the log holds of it.
    pub fn leaf(&self) -> Leaf {
        let tombstone_hash = self.hash().0;
        Leaf::Erasure { episode_id: self.episode_id, erased_id: self.message_id, tombstone_hash }
    }
}

/// How access pages and receipts name a conversation: the start of its episode's id, which commands take too.
pub fn reference(episode_id: Uuid) -> String {
    format!("{:.8}", episode_id.to_string())
}
