use std::collections::HashSet;

use astp_context::{Digest, Timestamp, Uuid};

use super::{EpisodeKey, Place, Track};
use crate::Result;

/// A tombstone, less what the erased entry or message says itself.
#[derive(Debug, Clone)]
pub(crate) struct ErasureRow {
    pub place: Place,
    pub track: Track,
    /// The latest tombstone.
    pub tombstone_id: Uuid,
    /// For an entry that got a tombstone while its episode was open, the hash on that one.
    pub entry_hash: Option<Digest>,
    /// That tombstone, if the seal moved the hash and so added another.
    pub earlier_tombstone_id: Option<Uuid>,
    pub erased_at: Timestamp,
    pub authority: String,
    pub request_id: String,
    pub erased_by: String,
}

pub(crate) trait Erasures {
    fn insert_erasure(&self, erasure: &ErasureRow) -> Result<()>;
    /// Stores the two tombstones' ids.
    fn update_erasure(&self, erasure: &ErasureRow) -> Result<()>;
    fn erasure(&self, track: Track, place: Place) -> Result<Option<ErasureRow>>;
    /// Those of one track, in the order of their positions.
    fn erasures(&self, episode: EpisodeKey, track: Track) -> Result<Vec<ErasureRow>>;
    /// The erasures whose values old files could still yield.
    fn pending_erasures(&self) -> Result<HashSet<(Track, Place)>>;
    /// Those of the whole store that are wanted, in no order.
    fn erasures_where(&self, is_wanted: &dyn Fn(&ErasureRow) -> bool) -> Result<Vec<ErasureRow>>;
}
