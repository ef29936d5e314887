//! An exported log held in memory, to compare documents with.

use astp_core::anchor::Leaf;
use encoding::Uuid;
use tlog::{
    Checkpoint,
    rfc6962::{Frontier, Head, leaf_hash},
    tiles::WIDTH,
};

use super::{Fetch, LogError, read_checkpoint, read_leaves};

/// The leaves of an exported log, which make its checkpoint. Who signed that is not yet checked.
#[derive(Debug, Clone)]
pub struct ExportedLog {
    checkpoint: Checkpoint,
    leaves: Vec<Leaf>,
    /// Positions in `leaves`, ordered by episode.
    by_episode: Vec<usize>,
    /// The tree before each tile, from which the root at any size is quickly had.
    trees: Vec<Frontier>,
}

impl ExportedLog {
    /// Reads the whole log, in about 80 bytes of memory a leaf.
    pub fn read(mut fetch: impl Fetch) -> Result<Self, LogError> {
        let checkpoint = read_checkpoint(&mut fetch)?;
        let (mut leaves, mut trees) = (Vec::new(), vec![Frontier::default()]);
        read_leaves(&checkpoint, fetch, |leaf, tree| {
            leaves.push(leaf);
            trees.extend((tree.size() % WIDTH == 0).then(|| tree.clone()));
        })?;
        let mut by_episode = Vec::from_iter(0..leaves.len());
        by_episode.sort_unstable_by_key(|&index| leaves[index].episode_id().as_u128());
        Ok(Self { checkpoint, leaves, by_episode, trees })
    }

    /// Its checkpoint.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// Every leaf, in order.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    pub(super) fn of_episode(&self, episode_id: Uuid) -> impl Iterator<Item = Leaf> {
        let start =
            self.by_episode.partition_point(|&index| self.leaves[index].episode_id() < episode_id);
        let leaves = self.by_episode[start..].iter().map(|&index| self.leaves[index]);
        leaves.take_while(move |leaf| leaf.episode_id() == episode_id)
    }

    /// Its head when it had `size` leaves, unless it has fewer.
    pub(super) fn head_at(&self, size: u64) -> Option<Head> {
        let mut tree = self.trees.get(usize::try_from(size / WIDTH).ok()?)?.clone();
        for leaf in self.leaves.get(tree.size() as usize..size as usize)? {
            tree.push(leaf_hash(&leaf.to_bytes()), |_, _| {});
        }
        Some(tree.head())
    }
}
