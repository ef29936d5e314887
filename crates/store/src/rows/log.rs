use std::{ops::Range, path::PathBuf};

use encoding::{Digest, Timestamp, Uuid};

use crate::Result;

#[derive(Debug, Clone)]
pub(crate) struct LeafRow {
    pub position: u64,
    pub episode_id: Uuid,
    pub erased_id: Option<Uuid>,
    pub hash: Option<Digest>,
    /// The hashes of the subtrees that end with this leaf, from height 1 up.
    pub nodes: Vec<u8>,
    /// With its episode and seal, this opens the anchor of a seal's leaf.
    pub anchored_at: Option<Timestamp>,
}

impl LeafRow {
    /// The position of a leaf that is not numbered yet.
    pub(crate) const QUEUED: u64 = i64::MAX as u64;
    /// The most leaves that are taken from the queue at once.
    pub(crate) const TAKEN_AT_ONCE: usize = 4096;
}

#[derive(Debug, Clone)]
pub(crate) struct IdentityRow {
    /// The origin, unless a setting gives another.
    pub default_origin: String,
    pub public_key: Vec<u8>,
}

#[derive(Debug, Clone)]
pub(crate) struct CheckpointRow {
    pub size: u64,
    pub note: String,
    pub has_quorum: bool,
}

/// The transparency log.
pub(crate) trait Log {
    /// One more than the last leaf's position.
    fn log_size(&self) -> Result<u64>;
    fn insert_leaves(&self, leaves: &[LeafRow]) -> Result<()>;
    /// Removes the leaves from `position` on. Only a restore does, before the store can be opened.
    fn delete_leaves_from(&self, position: u64) -> Result<()>;
    /// Those at these positions, in order.
    fn leaves(&self, positions: Range<u64>) -> Result<Vec<LeafRow>>;
    /// Those about one episode, in order, with any that are queued.
    fn leaves_of(&self, episode_id: Uuid) -> Result<Vec<LeafRow>>;
    /// Makes sure that every leaf that can be read would survive a loss of power.
    fn sync_leaves(&self) -> Result<()>;

    fn log_identity(&self) -> Result<Option<IdentityRow>>;
    fn insert_log_identity(&self, identity: &IdentityRow) -> Result<()>;
    fn delete_log_identity(&self) -> Result<()>;
    /// Where the log's private key is, unless a setting says otherwise.
    fn default_key_file(&self) -> PathBuf;
    /// Whether what is written now will be stored.
    fn is_writable(&self) -> bool;

    /// The cosigned checkpoints, largest first.
    fn checkpoints(&self) -> Result<Vec<CheckpointRow>>;
    fn replace_checkpoints(&self, checkpoints: &[CheckpointRow]) -> Result<()>;
}
