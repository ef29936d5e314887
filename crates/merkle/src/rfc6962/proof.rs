//! The shapes of the two proofs, and their verification.

use std::ops::Range;

use encoding::Digest;

use super::{node_hash, root_over};

/// A tree at one moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Head {
    /// How many leaves it has.
    pub size: u64,
    /// `MTH` of those leaves.
    pub root: Digest,
}

/// Why there is no such proof, or why one does not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProofError {
    /// The leaf, or the older tree, does not fit in the tree.
    #[error("the position lies past the end of the tree")]
    OutOfRange,
    /// The positions call for another number of hashes.
    #[error("the proof has the wrong number of hashes for its position")]
    Length,
    /// The hashes lead elsewhere.
    #[error("the proof leads to another root")]
    Root,
}

impl Head {
    /// Checks that the leaf at `index` has the hash `leaf`.
    pub fn includes(self, index: u64, leaf: Digest, proof: &[Digest]) -> Result<(), ProofError> {
        let mut node = leaf;
        for (leaves, sibling) in shaped(inclusion_shape(index, self.size)?, proof)? {
            let is_left = leaves.start < index;
            node = if is_left { node_hash(sibling, node) } else { node_hash(node, sibling) };
        }
        (node == self.root).then_some(()).ok_or(ProofError::Root)
    }

    /// Checks that this tree begins with the leaves of `old`.
    pub fn extends(self, old: Head, proof: &[Digest]) -> Result<(), ProofError> {
        let mut steps = shaped(consistency_shape(old.size, self.size)?, proof)?.peekable();
        if old.size == 0 {
            let is_sound = |head: Head| head.size > 0 || head.root == root_over(&[]);
            return (is_sound(old) && is_sound(self)).then_some(()).ok_or(ProofError::Root);
        }
        // Both roots grow from the last node that the trees share. If that is the whole old tree,
        // the proof leaves it out.
        let shared = steps.next_if(|(leaves, _)| leaves.end == old.size);
        let [mut then, mut now] = [shared.map_or(old.root, |(_, node)| node); 2];
        for (leaves, sibling) in steps {
            if leaves.start < old.size {
                (then, now) = (node_hash(sibling, then), node_hash(sibling, now));
            } else {
                now = node_hash(now, sibling);
            }
        }
        (then == old.root && now == self.root).then_some(()).ok_or(ProofError::Root)
    }
}

/// The leaves under each hash of a proof, bottom first.
type Shape = Vec<Range<u64>>;

pub(super) fn inclusion_shape(index: u64, size: u64) -> Result<Shape, ProofError> {
    if index >= size {
        return Err(ProofError::OutOfRange);
    }
    Ok(descend(size, index, |node| node.end - node.start == 1).1)
}

pub(super) fn consistency_shape(old: u64, size: u64) -> Result<Shape, ProofError> {
    if old > size {
        return Err(ProofError::OutOfRange);
    }
    let Some(last_old_leaf) = old.checked_sub(1) else { return Ok(Vec::new()) };
    let (shared, siblings) = descend(size, last_old_leaf, |node| node.end == old);
    Ok((shared.start > 0).then_some(shared).into_iter().chain(siblings).collect())
}

/// Walks from the root towards `leaf` until `arrived`. Gives the node reached, and the siblings passed.
fn descend(size: u64, leaf: u64, arrived: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Shape) {
    let (mut node, mut siblings) = (0..size, Vec::new());
    while !arrived(&node) {
        // The left child takes the largest power of two that is less than the node's width.
        let middle = node.start + (1 << (node.end - node.start - 1).ilog2());
        let (left, right) = (node.start..middle, middle..node.end);
        let (towards, sibling) = if leaf < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
        node = towards;
    }
    siblings.reverse();
    (node, siblings)
}

fn shaped(
    shape: Shape,
    proof: &[Digest],
) -> Result<impl Iterator<Item = (Range<u64>, Digest)>, ProofError> {
    if shape.len() != proof.len() {
        return Err(ProofError::Length);
    }
    Ok(shape.into_iter().zip(proof.iter().copied()))
}
