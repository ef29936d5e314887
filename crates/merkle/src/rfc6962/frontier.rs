use encoding::Digest;

use super::{Head, node_hash, root_over};

/// The right edge of a tree: enough to append to it and to give its root, in O(log n) memory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frontier {
    size: u64,
    /// One complete subtree for each set bit of `size`, largest first.
    peaks: Vec<Digest>,
}

impl Frontier {
    /// How many leaves were appended.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size and the root.
    pub fn head(&self) -> Head {
        Head { size: self.size, root: root_over(&self.peaks) }
    }

    /// Appends a leaf's hash. `completed` gets the height and hash of each subtree that ends with
    /// it, from the leaf itself upwards.
    pub fn push(&mut self, leaf: Digest, mut completed: impl FnMut(u32, Digest)) {
        let mut node = leaf;
        completed(0, node);
        let kept = self.peaks.len() - self.size.trailing_ones() as usize;
        for (height, left) in (1..).zip(self.peaks.drain(kept..).rev()) {
            node = node_hash(left, node);
            completed(height, node);
        }
        self.peaks.push(node);
        self.size += 1;
    }
}
