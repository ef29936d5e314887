//! The tree over a node's children: its root, its growing edge and its paths (§5.4, §9.2).

use encoding::Digest;
use merkle::{Astp, Path, PathError, RightEdge, Tree};
use serde::{Deserialize, Serialize};

use crate::LeafHash;

encoding::digest_types! {
    /// The root of the tree over the leaf hashes of a node's children (§5.4).
    SpineRoot;
}

/// As much of a spine as an append needs, which then takes O(log n) (§5.4).
pub type SpineTip = RightEdge<Astp>;

/// The path from one leaf to a spine root (§9.2). It discloses no content and no identifier.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InclusionProof {
    /// The leaf's position. Unlike `sequence_index`, it skips children that are no leaves.
    pub leaf_index: u64,
    /// The number of leaves. Neither the path nor the root binds it.
    pub leaf_count: u64,
    /// The leaf.
    pub leaf_hash: LeafHash,
    /// The sibling at each level that has one, bottom first.
    pub siblings: Vec<Digest>,
    /// The root that the path is said to reach.
    pub spine_root: SpineRoot,
}

impl InclusionProof {
    /// The path of the leaf at `index` among a spine's leaf hashes. `None` if there is no such leaf.
    pub fn of(leaves: &[Digest], index: usize) -> Option<Self> {
        let tree = Tree::<Astp>::new(leaves)?;
        let Path { leaf_index, leaf_count, siblings } = tree.path(index)?;
        let (leaf_hash, spine_root) = (leaves[index].into(), tree.root().into());
        Some(Self { leaf_index, leaf_count, leaf_hash, siblings, spine_root })
    }

    /// The node at each level of the path from `leaf_hash`. The last is the root it really reaches.
    pub fn nodes(&self, leaf_hash: LeafHash) -> Result<Vec<Digest>, PathError> {
        let Self { leaf_index, leaf_count, .. } = *self;
        Path { leaf_index, leaf_count, siblings: self.siblings.clone() }.nodes::<Astp>(leaf_hash.0)
    }

    /// Whether the path leads from its leaf to its root.
    pub fn holds(&self) -> bool {
        self.nodes(self.leaf_hash).is_ok_and(|nodes| nodes.last() == Some(&self.spine_root.0))
    }
}
