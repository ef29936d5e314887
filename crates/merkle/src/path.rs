use encoding::Digest;

use crate::Scheme;

/// An inclusion proof (ASTP §9.2). The verifier derives its shape from the index and the count.
///
/// It binds the leaf and its position, but not the count: any count of the same shape also works.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    /// The leaf's position, from 0.
    pub leaf_index: u64,
    /// How many leaves the tree has.
    pub leaf_count: u64,
    /// The sibling at each level that has one, bottom first.
    pub siblings: Vec<Digest>,
}

/// Why a path leads to no root.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// The index is not below the count.
    #[error("the leaf index is not below the leaf count")]
    IndexOutOfRange,
    /// The shape needs more siblings.
    #[error("the path has too few siblings for its index and count")]
    TooFewSiblings,
    /// The shape needs fewer siblings.
    #[error("the path has too many siblings for its index and count")]
    TooManySiblings,
    /// The path passes an odd last node off as two.
    #[error("a node is its own sibling, which only the phantom twin of an odd last node is")]
    PhantomTwin,
}

impl Path {
    /// The root that this path leads to from `leaf`, for the caller to compare with a known one.
    pub fn root<S: Scheme>(&self, leaf: Digest) -> Result<Digest, PathError> {
        self.nodes::<S>(leaf).map(|nodes| nodes[nodes.len() - 1])
    }

    /// The node at each level, from the bottom node of `leaf` to the root.
    pub fn nodes<S: Scheme>(&self, leaf: Digest) -> Result<Vec<Digest>, PathError> {
        let (mut index, mut width) = (self.leaf_index, self.leaf_count);
        if index >= width {
            return Err(PathError::IndexOutOfRange);
        }
        let mut siblings = self.siblings.iter().copied();
        let mut node = [leaf];
        S::leaves(&[leaf], &mut node);
        let mut nodes = node.to_vec();
        while width > 1 {
            let [hash] = node;
            if index ^ 1 < width {
                let sibling = siblings.next().ok_or(PathError::TooFewSiblings)?;
                if sibling == hash && !S::ALLOWS_TWINS {
                    return Err(PathError::PhantomTwin);
                }
                S::parents(
                    &[if index % 2 == 0 { [hash, sibling] } else { [sibling, hash] }],
                    &mut node,
                );
            } else {
                node = [S::unpaired(hash)];
            }
            nodes.extend(node);
            (index, width) = (index / 2, width.div_ceil(2));
        }
        siblings.next().map_or(Ok(nodes), |_| Err(PathError::TooManySiblings))
    }
}
