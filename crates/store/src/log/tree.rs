//! The log's rows as an RFC 6962 tree. Each row keeps the hashes of the subtrees that it completes.

use std::ops::Range;

use astp_core::anchor::Leaf;
use encoding::{Digest, Timestamp};
use tlog::rfc6962::{Head, Nodes, ProofError, Subtree, leaf_hash};

use crate::{
    Error, Result,
    rows::{Db, LeafRow},
};

#[derive(Clone, Copy)]
pub(crate) struct Tree<'a>(pub &'a Db);

impl Tree<'_> {
    /// Numbers and appends leaves, and gives the position of the first.
    pub(super) fn extend(self, leaves: Vec<LeafRow>) -> Result<u64> {
        let mut grown = Grown { stored: self, first: self.0.log_size()?, new: Vec::new() };
        for (position, row) in (grown.first..).zip(leaves) {
            let completed = grown.completed_by(position, leaf_hash(&row.leaf()?.to_bytes()))?;
            let nodes = completed[1..].iter().flat_map(|node| node.0).collect();
            grown.new.push(LeafRow { position, nodes, ..row });
        }
        self.0.insert_leaves(&grown.new).map(|()| grown.first)
    }

    /// The rows at `positions`, which must all be there.
    pub(crate) fn rows(self, positions: Range<u64>) -> Result<Vec<LeafRow>> {
        let rows = self.0.leaves(positions.clone())?;
        let mut found = rows.iter().map(|row| row.position);
        match positions.into_iter().find(|&position| found.next() != Some(position)) {
            Some(missing) => Err(Error::Damaged(format!("leaf {missing} of the log is missing"))),
            None => Ok(rows),
        }
    }

    /// Whether the log begins with the leaves that make `head`.
    pub(crate) fn extends(self, head: Head) -> Result<bool> {
        Ok(head.size <= self.0.log_size()? && self.head(head.size)? == head)
    }
}

impl Nodes for Tree<'_> {
    type Error = Error;

    fn node(&self, subtree: Subtree) -> Result<Digest> {
        let position = subtree.last_leaf();
        self.rows(position..position + 1)?[0].node(subtree.height)
    }
}

/// The tree with leaves that are still to be stored.
struct Grown<'a> {
    stored: Tree<'a>,
    first: u64,
    new: Vec<LeafRow>,
}

impl Nodes for Grown<'_> {
    type Error = Error;

    fn node(&self, subtree: Subtree) -> Result<Digest> {
        match subtree.last_leaf().checked_sub(self.first) {
            Some(index) => self.new[index as usize].node(subtree.height),
            None => self.stored.node(subtree),
        }
    }
}

impl LeafRow {
    pub(super) fn queued(leaf: Leaf, anchored_at: Option<Timestamp>) -> Result<Self> {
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
    fn node(&self, height: u32) -> Result<Digest> {
        let Some(above) = height.checked_sub(1) else {
            return Ok(leaf_hash(&self.leaf()?.to_bytes()));
        };
        let node = self.nodes.as_chunks().0.get(above as usize);
        node.copied().map(Digest).ok_or_else(|| self.damaged())
    }

    pub(crate) fn leaf(&self) -> Result<Leaf> {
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

#[doc(hidden)]
impl From<ProofError> for Error {
    fn from(error: ProofError) -> Self {
        Self::Damaged(format!("the log gives no sound proof: {error}"))
    }
}
