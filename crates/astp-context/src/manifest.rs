//! The context manifest (§5.7.3) and inclusion in it (§9.2).

use encoding::{Digest, Preimage};
use merkle::{Astp, Path, Tree};
use serde::{Deserialize, Serialize};

use crate::{EntryHash, Violation};

encoding::digest_types! {
    /// The root of the §5.4 tree over an episode's entry hashes, sorted ascending.
    ContextTreeRoot;
    /// The posture, the number of entries and their tree, in one hash.
    ManifestHash;
}

encoding::vocabulary! {
    /// What the absence of an entry is allowed to mean (G-41).
    Posture {
        /// No such provision occurred.
        AllExternal = "all_external",
        /// It was not committed, though it may have occurred.
        DeclaredOnly = "declared_only",
        /// Nothing.
        None = "none",
    }
}

/// What a manifest hash binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Manifest {
    /// The episode's capture posture.
    pub posture: Posture,
    /// The number of entries.
    pub count: u64,
    /// Their tree's root; none when there are no entries.
    pub root: Option<ContextTreeRoot>,
}

impl Manifest {
    /// The manifest of these entries, in any order.
    pub fn of(posture: Posture, entries: &[EntryHash]) -> Self {
        ContextLeaves::new(entries.to_vec()).manifest(posture)
    }

    /// `"CONTEXT_MANIFEST:v1:" ‖ STRING(posture) ‖ UINT(n) ‖ HASH|NULL(root)` (§5.7.3)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("CONTEXT_MANIFEST:v1:").field(self.posture).field(self.count).field(self.root)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> ManifestHash {
        self.preimage().finish()
    }
}

/// The leaves of the manifest's tree: the entry hashes in bytewise order.
#[derive(Debug, Clone)]
pub struct ContextLeaves(Vec<Digest>);

impl ContextLeaves {
    /// Sorts these entries, in the room that they have.
    pub fn new(entries: Vec<EntryHash>) -> Self {
        let mut leaves: Vec<_> = entries.into_iter().map(Digest::from).collect();
        leaves.sort_unstable();
        Self(leaves)
    }

    /// Their manifest.
    pub fn manifest(&self, posture: Posture) -> Manifest {
        let root = merkle::root::<Astp>(&self.0).map(ContextTreeRoot);
        Manifest { posture, count: self.0.len() as u64, root }
    }
}

impl From<ContextLeaves> for Vec<Digest> {
    fn from(leaves: ContextLeaves) -> Self {
        leaves.0
    }
}

/// The manifest's tree, kept so that each proof costs O(log n).
#[derive(Debug, Clone)]
pub struct ContextTree {
    leaves: Vec<Digest>,
    tree: Option<Tree<Astp>>,
}

impl ContextTree {
    /// The tree over these entries, in any order.
    pub fn new(entries: &[EntryHash]) -> Self {
        let leaves = ContextLeaves::new(entries.to_vec()).0;
        Self { tree: Tree::new(&leaves), leaves }
    }

    /// The proof of one entry. `None` if it is no member.
    pub fn inclusion(&self, entry_hash: EntryHash) -> Option<Inclusion> {
        let tree = self.tree.as_ref()?;
        let Path { leaf_index, leaf_count, siblings } =
            tree.path(self.leaves.binary_search(&entry_hash.0).ok()?)?;
        Some(Inclusion {
            leaf_index,
            leaf_count,
            entry_hash,
            siblings,
            context_tree_root: tree.root().into(),
        })
    }
}

/// The path from one entry to the context tree's root (§9.2).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inclusion {
    /// The entry's position among the sorted hashes.
    pub leaf_index: u64,
    /// The number of entries. The path does not bind it; the manifest does.
    pub leaf_count: u64,
    /// The entry.
    pub entry_hash: EntryHash,
    /// The sibling at each level that has one, bottom first.
    pub siblings: Vec<Digest>,
    /// The root that the path is said to reach.
    pub context_tree_root: ContextTreeRoot,
}

impl Inclusion {
    /// The node at each level of the path from `entry_hash`. The last is the root it really reaches.
    pub fn nodes(&self, entry_hash: EntryHash) -> Result<Vec<Digest>, Violation> {
        let path = Path {
            leaf_index: self.leaf_index,
            leaf_count: self.leaf_count,
            siblings: self.siblings.clone(),
        };
        Ok(path.nodes::<Astp>(entry_hash.0)?)
    }
}
