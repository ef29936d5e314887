use astp_context::{Digest, Timestamp, Uuid};
use astp_core::episode::Operation;

use super::{EpisodeKey, Place};
use crate::Result;

/// One operation on an episode. That of a segment is also its delta.
#[derive(Debug, Clone)]
pub(crate) struct LedgerRow {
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
pub(crate) struct TipRow {
    pub episode: EpisodeKey,
    pub leaf_count: u64,
    /// 32 bytes each.
    pub peaks: Vec<u8>,
}

pub(crate) trait Ledger {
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
