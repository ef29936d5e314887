//! Reading an exported log, and holding one in memory to compare documents with.

use astp_core::anchor::Leaf;
use encoding::Uuid;
use tlog::{
    Checkpoint, Divergence,
    rfc6962::{Frontier, leaf_hash},
    tiles::{self, WIDTH},
};

/// Why some files are not an exported log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The file `checkpoint` could not be read.
    #[error("its file `checkpoint`: {0}; give the folder that `ctxseal log export` wrote")]
    NoCheckpoint(std::io::Error),
    /// That file is not a checkpoint.
    #[error("its file `checkpoint`: {0}")]
    Checkpoint(#[from] tlog::FormatError),
    /// The tiles are not those of the checkpoint, or could not be read.
    #[error(transparent)]
    Tiles(#[from] tiles::ReadError),
    /// The leaf at this index is of no kind that this version knows.
    #[error("leaf {0} is of no kind that this version of ctxseal knows")]
    UnknownLeaf(u64),
}

impl LogError {
    /// Whether the files were read and are wrong, as opposed to being unreadable.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::NoCheckpoint(_) | Self::Tiles(tiles::ReadError::Io(..)))
    }
}

/// Gives the bytes of the file at a path within an exported log, such as `tile/0/000`.
pub trait Fetch: FnMut(&str) -> std::io::Result<Vec<u8>> {}

impl<F: FnMut(&str) -> std::io::Result<Vec<u8>>> Fetch for F {}

pub(crate) fn read_checkpoint(fetch: &mut impl Fetch) -> Result<Checkpoint, LogError> {
    let bytes = fetch(tiles::CHECKPOINT).map_err(LogError::NoCheckpoint)?;
    Ok(Checkpoint::from_saved(&String::from_utf8_lossy(&bytes))?)
}

/// Has `visit` see each leaf, with the tree that ends in it, and checks that they make `checkpoint`.
pub(crate) fn read_leaves(
    checkpoint: &Checkpoint,
    fetch: impl Fetch,
    mut visit: impl FnMut(Leaf, &Frontier),
) -> Result<(), LogError> {
    let mut unknown = None;
    tiles::read(checkpoint.head(), fetch, |entry, tree| match Leaf::from_bytes(entry) {
        Some(leaf) => visit(leaf, tree),
        None => unknown = unknown.or(Some(tree.size() - 1)),
    })?;
    unknown.map_or(Ok(()), |index| Err(LogError::UnknownLeaf(index)))
}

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
        let mut leaves = Vec::new();
        let mut trees = vec![Frontier::default()];
        read_leaves(&checkpoint, fetch, |leaf, tree| {
            leaves.push(leaf);
            if tree.size() % WIDTH == 0 {
                trees.push(tree.clone());
            }
        })?;
        let mut by_episode = Vec::from_iter(0..leaves.len());
        by_episode.sort_unstable_by_key(|&index| leaves[index].episode_id().as_u128());
        Ok(Self { checkpoint, leaves, by_episode, trees })
    }

    /// Its checkpoint.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    pub(crate) fn of_episode(&self, episode_id: Uuid) -> impl Iterator<Item = Leaf> {
        let start =
            self.by_episode.partition_point(|&index| self.leaves[index].episode_id() < episode_id);
        let leaves = self.by_episode[start..].iter().map(|&index| self.leaves[index]);
        leaves.take_while(move |leaf| leaf.episode_id() == episode_id)
    }

    /// Checks that it begins with the leaves that make `earlier`.
    pub(crate) fn extends(&self, earlier: &Checkpoint) -> Result<(), Divergence> {
        if earlier.origin() != self.checkpoint.origin() {
            return Err(Divergence::Foreign);
        }
        let size = earlier.head().size.min(self.checkpoint.head().size);
        let mut tree = self.trees[(size / WIDTH) as usize].clone();
        for leaf in &self.leaves[tree.size() as usize..size as usize] {
            tree.push(leaf_hash(&leaf.to_bytes()), |_, _| {});
        }
        tlog::extends(tree.head(), earlier)
    }
}
