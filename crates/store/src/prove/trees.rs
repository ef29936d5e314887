//! The two trees of a large episode, kept so that a proof reads two blocks and not every turn.
//!
//! Block 0 lists, for each 1,024 leaves, the key of the first and the root of their subtree. The other
//! blocks hold those leaves. A path that is read is used only if it reaches the seal; otherwise, as for
//! a seal from before trees were kept, the tree is built again.

use astp_context::{ContextLeaves, Digest, EntryHash, Inclusion, Manifest, Seal, Segment};
use astp_core::protocol::InclusionProof;
use ctxseal_db::{Db, EntryRow, EpisodeKey, EpisodeRow, Track};
use encoding::sha3_batch;
use merkle::{Astp, Path, Tree};

use crate::{
    Result, Store,
    read::{entry::Binder, episode::Loaded},
};

/// A power of two, so that each block is a subtree. A tree of one block is not kept.
const BLOCK: usize = 1024;

/// The leaves of one of an episode's trees, with the key by which each block is found.
pub(crate) struct Leaves {
    track: Track,
    hashes: Vec<Digest>,
    first_keys: Vec<Digest>,
}

/// An entry's key is its hash, and a segment's its position. Either way, keys ascend with the leaves.
fn segment_key(segment: &Segment) -> Digest {
    let mut key = Digest::default();
    key.0[..8].copy_from_slice(&segment.sequence_index.to_be_bytes());
    key
}

impl Leaves {
    pub(crate) fn of_entries(leaves: ContextLeaves) -> Self {
        let hashes = Vec::from(leaves);
        let first_keys = hashes.iter().step_by(BLOCK).copied().collect();
        Self { track: Track::Entries, hashes, first_keys }
    }

    pub(crate) fn of_spine(spine: &[Segment]) -> Self {
        let first_keys = spine.iter().step_by(BLOCK).map(segment_key).collect();
        Self { track: Track::Segments, hashes: sha3_batch(spine, Segment::preimage), first_keys }
    }

    pub(crate) fn are_worth_keeping(count: usize) -> bool {
        count > BLOCK
    }

    fn index(&self) -> Vec<Digest> {
        let roots = self.hashes.chunks(BLOCK).filter_map(merkle::root::<Astp>);
        self.first_keys.iter().zip(roots).flat_map(|(key, root)| [*key, root]).collect()
    }

    /// Stores the tree, if it is large.
    pub(crate) fn keep(&self, db: &Db, episode: EpisodeKey) -> Result<()> {
        if !Self::are_worth_keeping(self.hashes.len()) {
            return Ok(());
        }
        let index = self.index();
        for (number, block) in (0..).zip([&index[..]].into_iter().chain(self.hashes.chunks(BLOCK)))
        {
            let bytes = Vec::from_iter(block.iter().flat_map(|digest| digest.0));
            db.set_block(episode, self.track, number, bytes)?;
        }
        Ok(())
    }
}

/// A leaf of a sealed episode.
struct Wanted {
    track: Track,
    key: Digest,
    leaf: Digest,
    leaf_count: u64,
}

impl Wanted {
    /// Its path and the root that it reaches, given block 0 and a way to the leaves of a block.
    fn path(
        &self,
        index: &[Digest],
        leaves: impl FnOnce(usize) -> Option<Vec<Digest>>,
    ) -> Option<(Path, Digest)> {
        let (blocks, _) = index.as_chunks::<2>();
        let block = blocks.partition_point(|[first, _]| *first <= self.key).checked_sub(1)?;
        let leaves = leaves(block)?;
        let offset = leaves.iter().position(|leaf| *leaf == self.leaf)?;
        let mut siblings = Tree::<Astp>::new(&leaves)?.path(offset)?.siblings;
        let upper = Tree::<Astp>::above(blocks.iter().map(|[_, root]| *root).collect())?;
        siblings.extend(upper.path(block)?.siblings);
        let leaf_index = (block * BLOCK + offset) as u64;
        let path = Path { leaf_index, leaf_count: self.leaf_count, siblings };
        path.root::<Astp>(self.leaf).ok().map(|root| (path, root))
    }
}

/// Finds paths within one snapshot, and holds the tree that it had to build, to be kept afterwards.
#[derive(Default)]
pub(crate) struct Paths {
    built: Option<(EpisodeKey, Leaves)>,
}

impl Paths {
    pub(crate) fn of_entry(
        &mut self,
        db: &Db,
        (episode, seal): (&EpisodeRow, &Seal),
        row: &EntryRow,
    ) -> Result<Inclusion> {
        let EntryHash(leaf) = Binder::new(db, episode).hash(row)?;
        let count = seal.context_entry_count;
        let wanted = Wanted { track: Track::Entries, key: leaf, leaf, leaf_count: count };
        let is_sealed = |root: Digest| {
            let manifest =
                Manifest { posture: seal.capture_posture, count, root: Some(root.into()) };
            manifest.hash() == seal.context_manifest_hash
        };
        let build = || {
            let (_, hashes) = Loaded::hashed(db, episode, |_, _| Ok(()))?;
            Ok(Leaves::of_entries(ContextLeaves::new(hashes)))
        };
        let (Path { leaf_index, leaf_count, siblings }, root) =
            self.find(db, episode, &wanted, is_sealed, build)?;
        let entry_hash = leaf.into();
        let context_tree_root = root.into();
        Ok(Inclusion { leaf_index, leaf_count, entry_hash, siblings, context_tree_root })
    }

    pub(crate) fn of_segment(
        &mut self,
        db: &Db,
        (episode, seal): (&EpisodeRow, &Seal),
        segment: &Segment,
    ) -> Result<InclusionProof> {
        let key = segment_key(segment);
        let leaf = segment.hash().0;
        let wanted = Wanted { track: Track::Segments, key, leaf, leaf_count: seal.leaf_count };
        let build = || Ok(Leaves::of_spine(&episode.spine(&episode.nodes(db, Track::Segments)?)));
        let (Path { leaf_index, leaf_count, siblings }, root) =
            self.find(db, episode, &wanted, |root| root == seal.spine_root.0, build)?;
        let leaf_hash = leaf.into();
        let spine_root = root.into();
        Ok(InclusionProof { leaf_index, leaf_count, leaf_hash, siblings, spine_root })
    }

    fn find(
        &mut self,
        db: &Db,
        episode: &EpisodeRow,
        wanted: &Wanted,
        is_sealed: impl Fn(Digest) -> bool,
        build: impl FnOnce() -> Result<Leaves>,
    ) -> Result<(Path, Digest)> {
        let kept = |number: usize| {
            let bytes = db.block(episode.key, wanted.track, number as u64).ok()??;
            Some(Vec::from_iter(bytes.as_chunks().0.iter().copied().map(Digest)))
        };
        let found = kept(0).and_then(|index| wanted.path(&index, |block| kept(block + 1)));
        if let Some(found) = found.filter(|(_, root)| is_sealed(*root)) {
            return Ok(found);
        }
        let (_, built) = self.built.insert((episode.key, build()?));
        let found = wanted
            .path(&built.index(), |block| Some(built.hashes.chunks(BLOCK).nth(block)?.into()));
        found.filter(|(_, root)| is_sealed(*root)).ok_or_else(|| episode.not_as_sealed())
    }
}

impl Store {
    /// Runs `prove` against one snapshot. A tree that it had to build is then kept, unless the store
    /// is read-only or in use by a writer.
    pub(crate) fn proving<T>(&self, prove: impl FnOnce(&Db, &mut Paths) -> Result<T>) -> Result<T> {
        let mut paths = Paths::default();
        let proof = self.read_log(|db| prove(db, &mut paths))?;
        if let Some((episode, leaves)) = paths.built
            && Leaves::are_worth_keeping(leaves.hashes.len())
            && let Ok(transaction) = self.db.begin_write_if_free()
        {
            let _only_saves_time =
                leaves.keep(&self.db, episode).and_then(|()| transaction.commit());
        }
        Ok(proof)
    }
}
