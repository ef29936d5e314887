use std::marker::PhantomData;

use encoding::Digest;

use crate::Scheme;

/// The right edge of a growing tree, from which an append or the root takes O(log n).
#[derive(Debug, Clone)]
pub struct RightEdge<S> {
    leaf_count: u64,
    /// One complete subtree for each set bit of `leaf_count`, largest first.
    peaks: Vec<Digest>,
    scheme: PhantomData<S>,
}

impl<S> Default for RightEdge<S> {
    fn default() -> Self {
        Self { leaf_count: 0, peaks: Vec::new(), scheme: PhantomData }
    }
}

impl<S: Scheme> RightEdge<S> {
    /// The edge that had this count and these [`Self::peaks`]. `None` if they do not fit together.
    pub fn resume(leaf_count: u64, peaks: Vec<Digest>) -> Option<Self> {
        let fits = peaks.len() == leaf_count.count_ones() as usize && leaf_count < u64::MAX;
        fits.then_some(Self { leaf_count, peaks, scheme: PhantomData })
    }

    /// How many leaves were appended.
    pub fn leaf_count(&self) -> u64 {
        self.leaf_count
    }

    /// The roots of the complete subtrees, largest first.
    pub fn peaks(&self) -> &[Digest] {
        &self.peaks
    }

    /// Appends a leaf.
    pub fn push(&mut self, leaf: Digest) {
        let mut bottom = [leaf];
        S::leaves(&[leaf], &mut bottom);
        let kept = self.peaks.len() - self.leaf_count.trailing_ones() as usize;
        let peak =
            self.peaks.drain(kept..).rfold(bottom[0], |right, left| parent::<S>(left, right));
        self.peaks.push(peak);
        self.leaf_count += 1;
    }

    /// The root. `None` if there are no leaves.
    pub fn root(&self) -> Option<Digest> {
        let (smallest, mut larger) = self.peaks.split_last()?;
        let (mut node, mut height) = (*smallest, self.leaf_count.trailing_zeros());
        while let Some((left, rest)) = larger.split_last() {
            // The last node of this level has a sibling if its index is odd.
            if (self.leaf_count - 1) >> height & 1 == 1 {
                (node, larger) = (parent::<S>(*left, node), rest);
            } else {
                node = S::unpaired(node);
            }
            height += 1;
        }
        Some(node)
    }
}

impl<S: Scheme> Extend<Digest> for RightEdge<S> {
    fn extend<I: IntoIterator<Item = Digest>>(&mut self, leaves: I) {
        leaves.into_iter().for_each(|leaf| self.push(leaf));
    }
}

fn parent<S: Scheme>(left: Digest, right: Digest) -> Digest {
    let mut parent = [left];
    S::parents(&[[left, right]], &mut parent);
    parent[0]
}
