use astp_context::{Digest, Timestamp, Uuid};
use astp_core::{
    episode::Operation,
    protocol::{ContentDelta, ledger},
};

use super::{EpisodeKey, NodeRow, Place};
use crate::Result;

/// One operation on an episode. That of a segment is also its delta.
#[derive(Debug, Clone)]
pub struct LedgerRow {
    pub place: Place,
    pub intent_id: Uuid,
    pub operation: Operation,
    /// What it wrote.
    pub node_id: Uuid,
    pub committed_at: Timestamp,
    /// That of the episode or segment which it wrote.
    pub leaf_hash: Option<Digest>,
    pub pre_state_hash: Option<Digest>,
    pub post_state_hash: Option<Digest>,
}

/// The right edge of an open episode's spine.
#[derive(Debug, PartialEq)]
pub struct TipRow {
    pub episode: EpisodeKey,
    pub leaf_count: u64,
    /// 32 bytes each.
    pub peaks: Vec<u8>,
}

pub trait Ledger {
    fn insert_operation(&self, row: &LedgerRow) -> Result<()>;
    /// One more than the last position used.
    fn ledger_length(&self, episode: EpisodeKey) -> Result<u64>;
    /// An episode's operations, in the order of their positions.
    fn operations(&self, episode: EpisodeKey) -> Result<Vec<LedgerRow>>;

    fn tip(&self, episode: EpisodeKey) -> Result<Option<TipRow>>;
    /// Adds or replaces it.
    fn set_tip(&self, tip: &TipRow) -> Result<()>;
    fn remove_tip(&self, episode: EpisodeKey) -> Result<()>;
}

impl LedgerRow {
    pub fn entry(&self) -> ledger::Entry {
        let mut entry =
            ledger::Entry::completed(self.intent_id, self.operation.as_str(), self.committed_at);
        entry.node_id = self.node_id;
        (entry.pre_state_hash, entry.post_state_hash) = (self.pre_state_hash, self.post_state_hash);
        entry
    }

    /// The rest of a delta is what `segment` says itself.
    pub fn delta(&self, episode_id: Uuid, segment: &NodeRow) -> ContentDelta {
        ContentDelta {
            delta_id: self.intent_id,
            node_id: episode_id,
            segment_id: self.node_id,
            sequence_index: segment.place.position,
            previous_content_hash: None,
            new_content_hash: segment.content_hash,
            pre_root: self.pre_state_hash.map(Into::into),
            post_root: self.post_state_hash.map(Into::into),
            wall_clock: self.committed_at,
            logical_clock: self.place.position,
            author: segment.author.clone(),
        }
    }
}
