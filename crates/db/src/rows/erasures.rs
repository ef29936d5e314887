use std::collections::HashSet;

use astp_context::{Digest, EntryHash, MessageTombstone, Timestamp, Tombstone, Uuid};

use super::{Db, EpisodeKey, NodeRow, Place, Track};
use crate::{Error, Result};

/// A tombstone, less what the erased entry or message says itself.
#[derive(Debug, Clone)]
pub struct ErasureRow {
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

pub trait Erasures {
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

impl ErasureRow {
    /// The erasure of a row that is marked as erased.
    pub fn get(db: &Db, track: Track, place: Place) -> Result<Self> {
        let missing = || Error::Damaged("an erased entry or message has no erasure record".into());
        db.erasure(track, place)?.ok_or_else(missing)
    }

    pub fn of_entry(&self, episode_id: Uuid, entry_id: Uuid, entry_hash: EntryHash) -> Tombstone {
        Tombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            entry_id,
            entry_hash,
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }

    pub fn of_message(&self, episode_id: Uuid, message: &NodeRow) -> MessageTombstone {
        MessageTombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            message_id: message.node_id,
            message_hash: message.content_hash.into(),
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }
}
