//! The five-test gate (§9.1).

use serde::Serialize;

use crate::{
    CognitiveEdge, CognitiveNode, ContentDelta, SpineRoot, SpineTip,
    audit::{self, ChainError},
    ledger,
};

/// A node, and everything that its store recorded of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct History {
    /// The node.
    pub node: CognitiveNode,
    /// The root that its seal fixed.
    pub sealed_root: Option<SpineRoot>,
    /// Its children, in order.
    pub children: Vec<CognitiveNode>,
    /// The edges among all that it holds.
    pub edges: Vec<CognitiveEdge>,
    /// One for each child, but for the first ones if they predate the ledger (§12.4.2).
    pub deltas: Vec<ContentDelta>,
    /// Its operations, in order.
    pub ledger: Vec<ledger::Entry>,
    /// Its audit chain.
    pub audit: Vec<audit::Record>,
}

/// What the gate found. A number is a child's position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Tampering {
    /// Tests 1 and 2: a field that the leaf binds was changed.
    #[error("segment {0} no longer has the leaf hash that it was written with (§9.1)")]
    Leaf(u64),
    /// Test 3: a child was inserted, removed or moved.
    #[error("a segment is missing or out of place at position {0} (§9.1, G-2, G-3)")]
    Position(u64),
    /// A delta is not what appending its child did.
    #[error("the delta of segment {0} is not what appending it did (§7.1)")]
    Delta(u64),
    /// Tests 1 to 3, for a sealed node.
    #[error("the segments do not give the sealed spine root (§9.1)")]
    Root,
    /// Tests 4 and 5: the audit chain was edited or backdated.
    #[error(transparent)]
    Audit(#[from] ChainError),
}

impl History {
    /// Runs the five tests, and replays the deltas.
    pub fn gate(&self) -> Result<(), Tampering> {
        let root = self.replay()?;
        if self.sealed_root.is_some() && self.sealed_root != root {
            return Err(Tampering::Root);
        }
        audit::verify_chain(&self.node.node_id.to_string(), &self.audit)?;
        Ok(audit::verify_clocks(&self.audit)?)
    }

    /// Appends the children again, and returns the root that they give.
    fn replay(&self) -> Result<Option<SpineRoot>, Tampering> {
        let parent = self.node.node_id;
        let first_with_delta = self.children.len().checked_sub(self.deltas.len());
        let first_with_delta =
            first_with_delta.ok_or(Tampering::Position(self.children.len() as u64))?;
        let (mut tip, mut root, mut clock) = (SpineTip::default(), None, None);
        for (index, child) in self.children.iter().enumerate() {
            let (leaf, position) = (child.leaf(), index as u64);
            let hash = leaf.hash();
            if let Some(recorded) = child.leaf_hash
                && (child.hash_version, recorded) != (2, hash)
                && leaf.hash_under(child.hash_version) != Some(recorded)
            {
                return Err(Tampering::Leaf(position));
            }
            if (child.sequence_index, child.parent_node_id) != (position, Some(parent)) {
                return Err(Tampering::Position(position));
            }
            let pre_root = root;
            if child.tree_leaf_index.is_some() {
                tip.push(hash.0);
                root = tip.root().map(SpineRoot);
            }
            let Some(delta) = index.checked_sub(first_with_delta).map(|at| &self.deltas[at]) else {
                continue;
            };
            let is_true = (delta.node_id, delta.segment_id) == (parent, child.node_id)
                && (delta.sequence_index, delta.new_content_hash) == (position, child.content_hash)
                && (delta.pre_root, delta.post_root) == (pre_root, root)
                && clock.replace(delta.logical_clock) < Some(delta.logical_clock);
            if !is_true {
                return Err(Tampering::Delta(position));
            }
        }
        Ok(root)
    }
}
