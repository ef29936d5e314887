//! Roots and proofs from stored hashes.

use std::ops::Range;

use encoding::Digest;

use super::{
    Head, ProofError, node_hash,
    proof::{consistency_shape, inclusion_shape},
    root_over,
};

/// A complete subtree: the `2^height` leaves from `index × 2^height` on. Its hash never changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Subtree {
    /// 0 for a leaf.
    pub height: u32,
    /// Its position among the subtrees of that height.
    pub index: u64,
}

impl Subtree {
    /// The position of the leaf that completes it.
    pub fn last_leaf(self) -> u64 {
        ((self.index + 1) << self.height) - 1
    }
}

/// Wherever the hashes of complete subtrees are kept. Each method reads O(log n) of them.
pub trait Nodes {
    /// Why a hash could not be read.
    type Error: From<ProofError>;

    /// The hash of one complete subtree.
    fn node(&self, subtree: Subtree) -> Result<Digest, Self::Error>;

    /// What to keep when `leaf` is appended at `index`: the hash of each subtree that ends with it,
    /// by height, from the leaf itself. That is two on average.
    fn completed_by(&self, index: u64, leaf: Digest) -> Result<Vec<Digest>, Self::Error> {
        let mut nodes = vec![leaf];
        for height in 0..index.trailing_ones() {
            let left = self.node(Subtree { height, index: (index >> height) - 1 })?;
            nodes.push(node_hash(left, nodes[height as usize]));
        }
        Ok(nodes)
    }

    /// The head of the tree as it was with `size` leaves.
    fn head(&self, size: u64) -> Result<Head, Self::Error> {
        Ok(Head { size, root: hash_of(self, 0..size)? })
    }

    /// `PATH(index, D[size])` (§2.1.1), for [`Head::includes`].
    fn inclusion(&self, index: u64, size: u64) -> Result<Vec<Digest>, Self::Error> {
        inclusion_shape(index, size)?.into_iter().map(|leaves| hash_of(self, leaves)).collect()
    }

    /// `PROOF(old, D[size])` (§2.1.2), for [`Head::extends`]. It is empty if `old` is 0 or `size`.
    fn consistency(&self, old: u64, size: u64) -> Result<Vec<Digest>, Self::Error> {
        consistency_shape(old, size)?.into_iter().map(|leaves| hash_of(self, leaves)).collect()
    }
}

/// `MTH(D[leaves])`, for the leaves under one node of a tree.
fn hash_of<N: Nodes + ?Sized>(nodes: &N, mut leaves: Range<u64>) -> Result<Digest, N::Error> {
    let mut peaks = Vec::new();
    while !leaves.is_empty() {
        let height = (leaves.end - leaves.start).ilog2();
        peaks.push(nodes.node(Subtree { height, index: leaves.start >> height })?);
        leaves.start += 1 << height;
    }
    Ok(root_over(&peaks))
}

/// A tree kept in memory.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    /// The hashes of the complete subtrees, by height.
    levels: Vec<Vec<Digest>>,
}

impl Tree {
    /// How many leaves it has.
    pub fn size(&self) -> u64 {
        self.levels.first().map_or(0, Vec::len) as u64
    }

    /// Appends a leaf's hash.
    pub fn push(&mut self, leaf: Digest) {
        let nodes = self.completed_by(self.size(), leaf).expect("earlier subtrees are all kept");
        self.levels.resize_with(self.levels.len().max(nodes.len()), Vec::new);
        self.levels.iter_mut().zip(nodes).for_each(|(level, node)| level.push(node));
    }
}

impl FromIterator<Digest> for Tree {
    fn from_iter<I: IntoIterator<Item = Digest>>(leaves: I) -> Self {
        let mut tree = Self::default();
        leaves.into_iter().for_each(|leaf| tree.push(leaf));
        tree
    }
}

impl Nodes for Tree {
    type Error = ProofError;

    fn node(&self, Subtree { height, index }: Subtree) -> Result<Digest, ProofError> {
        let found = || self.levels.get(height as usize)?.get(usize::try_from(index).ok()?);
        found().copied().ok_or(ProofError::OutOfRange)
    }
}
