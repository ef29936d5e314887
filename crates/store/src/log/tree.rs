//! The log's rows as an RFC 6962 tree. Each row keeps the hashes of the subtrees that it completes.

use std::ops::Range;

use ctxseal_db::{Db, LeafRow};
use encoding::Digest;
use tlog::{
    Checkpoint, Divergence,
    rfc6962::{Nodes, Subtree, leaf_hash},
};

use crate::{Error, Result};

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
        for row in &grown.new {
            self.0.insert_leaf(row)?;
        }
        Ok(grown.first)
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

    /// Whether the log begins with the leaves that make `earlier`.
    pub(crate) fn extends(self, earlier: &Checkpoint) -> Result<Result<(), Divergence>> {
        let size = earlier.head().size.min(self.0.log_size()?);
        Ok(tlog::extends(self.head(size)?, earlier))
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
