//! The rows of what was done to an episode.

use astp_core::episode::Operation;
use encoding::{Digest, Timestamp, Uuid};

use super::{Place, Track};
use crate::sql::{Value, stored_as, table};

/// A tombstone, less what the erased entry or message says itself.
#[derive(Debug, Clone)]
pub struct ErasureRow {
    /// Where the erased turn is in its track.
    pub place: Place,
    /// That track.
    pub track: Track,
    /// The latest tombstone.
    pub tombstone_id: Uuid,
    /// For an entry that got a tombstone while its episode was open, the hash on that one.
    pub entry_hash: Option<Digest>,
    /// That tombstone, if the seal moved the hash and so added another.
    pub earlier_tombstone_id: Option<Uuid>,
    /// When.
    pub erased_at: Timestamp,
    /// The obligation invoked.
    pub authority: String,
    /// The request's identifier.
    pub request_id: String,
    /// Who erased it.
    pub erased_by: String,
    /// The master key whose destruction makes it final, if there is one.
    pub master: Option<i64>,
}
table!(ErasureRow in "erasures" at place {
    track, tombstone_id, entry_hash, earlier_tombstone_id, erased_at, authority, request_id, erased_by, master,
});

/// One operation on an episode. That of a segment is also its delta.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LedgerRow {
    /// Its place in its episode's ledger.
    pub place: Place,
    /// Its id.
    pub intent_id: Uuid,
    /// What was done.
    pub operation: Operation,
    /// What it wrote.
    pub node_id: Uuid,
    /// When.
    pub committed_at: Timestamp,
    /// That of the episode or segment which it wrote.
    pub leaf_hash: Option<Digest>,
    /// For a segment, the spine's root before it.
    pub pre_state_hash: Option<Digest>,
    /// The hash that it left.
    pub post_state_hash: Option<Digest>,
}
// Schema 2 had a row for each operation.
table!(LedgerRow in "ledger_2" at place {
    intent_id, operation, node_id, committed_at, leaf_hash, pre_state_hash, post_state_hash,
});

stored_as!(Operation => |kind| Value::Text(kind.as_str().as_bytes().into()), |value| value.text()?.parse().ok());
