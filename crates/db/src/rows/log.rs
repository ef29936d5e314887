use std::{ops::Range, path::PathBuf};

use astp_core::anchor::Leaf;
use encoding::{Digest, Timestamp, Uuid};
use tlog::rfc6962::leaf_hash;

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct LeafRow {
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
    pub const QUEUED: u64 = i64::MAX as u64;
    /// The most leaves that are taken from the queue at once.
    pub const TAKEN_AT_ONCE: usize = 4096;
}

#[derive(Debug, Clone)]
pub struct IdentityRow {
    /// The origin, unless a setting gives another.
    pub default_origin: String,
    pub public_key: Vec<u8>,
}

#[derive(Debug, Clone)]
pub struct CheckpointRow {
    pub size: u64,
    pub note: String,
    pub has_quorum: bool,
}

/// The transparency log.
pub trait Log {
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

impl LeafRow {
    pub fn queued(leaf: Leaf, anchored_at: Option<Timestamp>) -> Result<Self> {
        let (erased_id, hash) = match leaf {
            Leaf::Seal { commitment, .. } => (None, Some(commitment.0)),
            Leaf::Erasure { erased_id, tombstone_hash, .. } => {
                (Some(erased_id), Some(tombstone_hash))
            }
            Leaf::Forgotten { id, .. } => (Some(id), None),
            _ => return Err(Error::LogConflict("this store cannot hold that kind of leaf".into())),
        };
        let (position, episode_id) = (Self::QUEUED, leaf.episode_id());
        Ok(Self { position, episode_id, erased_id, hash, nodes: Vec::new(), anchored_at })
    }

    /// The hash of the subtree of this height that ends with this leaf.
    pub fn node(&self, height: u32) -> Result<Digest> {
        let Some(above) = height.checked_sub(1) else {
            return Ok(leaf_hash(&self.leaf()?.to_bytes()));
        };
        let node = self.nodes.as_chunks().0.get(above as usize);
        node.copied().map(Digest).ok_or_else(|| self.damaged())
    }

    pub fn leaf(&self) -> Result<Leaf> {
        let episode_id = self.episode_id;
        match (self.erased_id, self.hash) {
            (None, Some(hash)) => Ok(Leaf::Seal { episode_id, commitment: hash.into() }),
            (Some(erased_id), Some(tombstone_hash)) => {
                Ok(Leaf::Erasure { episode_id, erased_id, tombstone_hash })
            }
            (Some(id), None) => Ok(Leaf::Forgotten { episode_id, id }),
            (None, None) => Err(self.damaged()),
        }
    }

    fn damaged(&self) -> Error {
        Error::Damaged(format!("leaf {} of the log lacks a hash", self.position))
    }
}

impl LeafRow {
    pub fn is_seal(&self) -> bool {
        self.erased_id.is_none()
    }
}
