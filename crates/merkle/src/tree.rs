use std::marker::PhantomData;

use encoding::Digest;

use crate::{Path, Scheme};

/// Work is cut into subtrees of this height: small enough for the cache, and one task each.
const TASK_HEIGHT: u32 = 11;
const TASK_SIZE: usize = 1 << TASK_HEIGHT;

/// The root over `leaves`, without keeping the tree. `None` if there are no leaves.
pub fn root<S: Scheme>(leaves: &[Digest]) -> Option<Digest> {
    let mut level = if leaves.len() > TASK_SIZE {
        in_tasks(leaves, TASK_SIZE, |leaves, out| {
            let level = (0..TASK_HEIGHT).fold(bottom::<S>(leaves), |level, _| next::<S>(&level));
            out.copy_from_slice(&level);
        })
    } else {
        bottom::<S>(leaves)
    };
    while level.len() > 1 {
        level = next::<S>(&level);
    }
    level.pop()
}

/// A tree with every level kept, so that each path costs O(log n).
#[derive(Debug, Clone)]
pub struct Tree<S> {
    /// Bottom first. The last level is the root alone.
    levels: Vec<Vec<Digest>>,
    scheme: PhantomData<S>,
}

impl<S: Scheme> Tree<S> {
    /// The tree over `leaves`. `None` if there are none.
    pub fn new(leaves: &[Digest]) -> Option<Self> {
        Self::above(bottom::<S>(leaves))
    }

    /// The levels from `nodes` up, where `nodes` is one whole level of a tree. `None` if it is empty.
    pub fn above(nodes: Vec<Digest>) -> Option<Self> {
        let above = |level: &Vec<Digest>| (level.len() > 1).then(|| next::<S>(level));
        let levels: Vec<_> = std::iter::successors(Some(nodes), above).collect();
        (!levels[0].is_empty()).then_some(Self { levels, scheme: PhantomData })
    }

    /// The root.
    pub fn root(&self) -> Digest {
        self.levels[self.levels.len() - 1][0]
    }

    /// The path of the leaf at `index`. `None` if there is no such leaf.
    pub fn path(&self, index: usize) -> Option<Path> {
        let leaf_count = self.levels[0].len();
        (index < leaf_count).then(|| {
            let levels = self.levels.iter().enumerate();
            let siblings = levels.filter_map(|(height, level)| level.get((index >> height) ^ 1));
            Path {
                leaf_index: index as u64,
                leaf_count: leaf_count as u64,
                siblings: siblings.copied().collect(),
            }
        })
    }
}

fn bottom<S: Scheme>(leaves: &[Digest]) -> Vec<Digest> {
    in_tasks(leaves, 1, S::leaves)
}

fn next<S: Scheme>(level: &[Digest]) -> Vec<Digest> {
    in_tasks(level, 2, |nodes, out| {
        let (pairs, unpaired) = nodes.as_chunks();
        let (parents, last) = out.split_at_mut(pairs.len());
        S::parents(pairs, parents);
        if let ([node], [slot]) = (unpaired, last) {
            *slot = S::unpaired(*node);
        }
    })
}

/// Has `task` turn each run of `TASK_SIZE` nodes into one output for every `fan_in` of them.
fn in_tasks(
    nodes: &[Digest],
    fan_in: usize,
    task: impl Fn(&[Digest], &mut [Digest]) + Sync,
) -> Vec<Digest> {
    let mut out = vec![Digest::default(); nodes.len().div_ceil(fan_in)];

    #[cfg(feature = "rayon")]
    if nodes.len() > TASK_SIZE {
        use rayon::prelude::*;
        let tasks = nodes.par_chunks(TASK_SIZE).zip(out.par_chunks_mut(TASK_SIZE / fan_in));
        tasks.for_each(|(nodes, out)| task(nodes, out));
        return out;
    }
    for (nodes, out) in nodes.chunks(TASK_SIZE).zip(out.chunks_mut(TASK_SIZE / fan_in)) {
        task(nodes, out);
    }
    out
}
