//! The transparency log. A leaf waits in a queue from its seal or erasure until it is numbered.

use std::{ops::Range, path::PathBuf};

use astp_core::anchor::Leaf;
use encoding::{Digest, Timestamp, Uuid};
use tlog::rfc6962::leaf_hash;

use crate::{
    Db, Error, Result,
    sql::{Insert, List, Sql, Statements, Table, table},
};

/// A leaf, with the hashes of the subtrees that it completes.
#[derive(Debug, Clone)]
pub struct LeafRow {
    /// Its index in the log, or [`Self::QUEUED`].
    pub position: u64,
    /// The episode that it is about.
    pub episode_id: Uuid,
    /// What was erased; none for a seal.
    pub erased_id: Option<Uuid>,
    /// That of the anchor or the tombstone; none where a source or a label was forgotten.
    pub hash: Option<Digest>,
    /// The hashes of the subtrees that end with this leaf, from height 1 up.
    pub nodes: Vec<u8>,
    /// With its episode and seal, this opens the anchor of a seal's leaf.
    pub anchored_at: Option<Timestamp>,
}
table!(LeafRow in "log_leaves" { position, episode_id, erased_id, hash, nodes, anchored_at });

impl LeafRow {
    /// The position of a leaf that is not numbered yet.
    pub const QUEUED: u64 = i64::MAX as u64;
    /// The most leaves that are taken from the queue at once.
    pub const TAKEN_AT_ONCE: usize = 4096;

    /// The row of a leaf that is not numbered yet.
    pub fn queued(leaf: Leaf, anchored_at: Option<Timestamp>) -> Result<Self> {
        let (erased_id, hash) = match leaf {
            Leaf::Seal { commitment, .. } => (None, Some(commitment.0)),
            Leaf::Erasure { erased_id, tombstone_hash, .. } => {
                (Some(erased_id), Some(tombstone_hash))
            }
            Leaf::Forgotten { id, .. } => (Some(id), None),
            _ => return Err(Error::LogConflict("this store cannot hold that kind of leaf".into())),
        };
        let episode_id = leaf.episode_id();
        let nodes = Vec::new();
        Ok(Self { position: Self::QUEUED, episode_id, erased_id, hash, nodes, anchored_at })
    }

    /// Whether it is the leaf of a seal.
    pub fn is_seal(&self) -> bool {
        self.erased_id.is_none()
    }

    /// The hash of the subtree of this height that ends with this leaf.
    pub fn node(&self, height: u32) -> Result<Digest> {
        let Some(above) = height.checked_sub(1) else {
            return Ok(leaf_hash(&self.leaf()?.to_bytes()));
        };
        let node = self.nodes.as_chunks().0.get(above as usize);
        node.copied().map(Digest).ok_or_else(|| self.damaged())
    }

    /// The leaf itself.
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

/// The log's name and public key. The private key is a file.
#[derive(Debug, Clone)]
pub struct IdentityRow {
    /// The origin, unless a setting gives another.
    pub default_origin: String,
    /// An Ed25519 key.
    pub public_key: Vec<u8>,
}
table!(IdentityRow in "log_identity" { default_origin, public_key });

/// A checkpoint that witnesses cosigned.
#[derive(Debug, Clone)]
pub struct CheckpointRow {
    /// How many leaves it covers.
    pub size: u64,
    /// Its text, with the signatures.
    pub note: String,
    /// Whether they met the policy's quorum.
    pub has_quorum: bool,
}
table!(CheckpointRow in "log_checkpoints" { size, note, has_quorum });

impl Db {
    /// One more than the last leaf's position.
    pub fn log_size(&self) -> Result<u64> {
        self.one("SELECT coalesce(max(position) + 1, 0) FROM log_leaves", &[])
    }

    /// Appends a numbered leaf.
    pub fn insert_leaf(&self, leaf: &LeafRow) -> Result<()> {
        self.insert(leaf)
    }

    /// Removes the leaves from `position` on. Only a restore does, before the store can be opened.
    pub fn delete_leaves_from(&self, position: u64) -> Result<()> {
        self.execute("DELETE FROM log_leaves WHERE position >= ?1", &[&position])
    }

    /// Those at these positions, in order.
    pub fn leaves(&self, positions: Range<u64>) -> Result<Vec<LeafRow>> {
        let clauses = "WHERE position >= ?1 AND position < ?2 ORDER BY position";
        self.select(clauses, &[&positions.start, &positions.end])
    }

    /// Those about one episode, in order, with any that are queued.
    pub fn leaves_of(&self, episode_id: Uuid) -> Result<Vec<LeafRow>> {
        let columns = LeafRow::COLUMNS;
        let sql = format!(
            "SELECT {columns}, 0 AS id FROM log_leaves WHERE episode_id = ?1
             UNION ALL SELECT {columns}, id FROM log_queue WHERE episode_id = ?1 ORDER BY position, id"
        );
        self.all(&sql, &[&episode_id], LeafRow::read)
    }

    /// Those of these episodes whose seal is numbered in the log.
    pub fn sealed_in_log(&self, episode_ids: &[Uuid]) -> Result<Vec<Uuid>> {
        let sql =
            "SELECT episode_id FROM log_leaves WHERE episode_id = ANY (?1) AND erased_id IS NULL";
        self.column(sql, &[&List(episode_ids)])
    }

    /// Keeps a leaf until it is numbered.
    pub fn queue_leaf(&self, leaf: &LeafRow) -> Result<()> {
        let insert = Insert { table: "log_queue", replace_by: None, columns: LeafRow::COLUMNS };
        self.add(insert, &leaf.values())
    }

    /// Whether any leaf is still to be numbered.
    pub fn has_queued_leaves(&self) -> Result<bool> {
        self.one("SELECT max(id) IS NOT NULL FROM log_queue", &[])
    }

    /// Removes some leaves from the queue, and gives them oldest first.
    pub fn take_queued_leaves(&self) -> Result<Vec<LeafRow>> {
        let sql = format!(
            "DELETE FROM log_queue WHERE id IN (SELECT id FROM log_queue ORDER BY id LIMIT ?1) RETURNING {}, id",
            LeafRow::COLUMNS
        );
        let id_column = LeafRow::COLUMNS.split(", ").count();
        let mut taken = self.all(&sql, &[&LeafRow::TAKEN_AT_ONCE], |row| {
            Ok((row.get::<i64>(id_column)?, LeafRow::read(row)?))
        })?;
        taken.sort_by_key(|&(id, _)| id);
        Ok(taken.into_iter().map(|(_, leaf)| leaf).collect())
    }

    /// Makes sure that every leaf that can be read would survive a loss of power.
    pub fn sync_leaves(&self) -> Result<()> {
        self.driver.sync()
    }

    /// The log's identity, once it has one.
    pub fn log_identity(&self) -> Result<Option<IdentityRow>> {
        Ok(self.select("", &[])?.pop())
    }

    /// Gives an identity to a log that has none.
    pub fn insert_log_identity(&self, identity: &IdentityRow) -> Result<()> {
        self.insert(identity)
    }

    /// Takes the log's identity away.
    pub fn delete_log_identity(&self) -> Result<()> {
        self.execute("DELETE FROM log_identity", &[])
    }

    /// Where the log's private key is, unless a setting says otherwise.
    pub fn default_key_file(&self) -> PathBuf {
        self.driver.folder().join("log.key")
    }

    /// The cosigned checkpoints, largest first.
    pub fn checkpoints(&self) -> Result<Vec<CheckpointRow>> {
        self.select("ORDER BY size DESC", &[])
    }

    /// Keeps these cosigned checkpoints, and no others.
    pub fn replace_checkpoints(&self, checkpoints: &[CheckpointRow]) -> Result<()> {
        self.execute("DELETE FROM log_checkpoints", &[])?;
        for row in checkpoints {
            self.insert(row)?;
        }
        Ok(())
    }
}
