//! The two trees of a large episode, kept so that a proof reads two blocks and not every turn.
//!
//! Block 0 lists, for each 1,024 leaves, the key of the first and the root of their subtree. The other
//! blocks hold those leaves. A path that is read is used only if it reaches the seal; otherwise, as for
//! a seal from before trees were kept, the tree is built again.

use std::collections::HashMap;

use astp_context::{ContextLeaves, Digest, EntryHash, Inclusion, Manifest, Seal, Segment};
use astp_core::protocol::InclusionProof;
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, Track};
use encoding::sha3_batch;
use merkle::{Astp, Path, Tree};

use crate::{Result, Store, read::episode::Loaded};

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

    fn block(&self, number: usize) -> Vec<Digest> {
        let mut blocks = self.hashes.chunks(BLOCK);
        if let Some(index) = number.checked_sub(1) {
            return blocks.nth(index).unwrap_or_default().into();
        }
        let roots = blocks.filter_map(merkle::root::<Astp>);
        self.first_keys.iter().zip(roots).flat_map(|(key, root)| [*key, root]).collect()
    }

    /// Stores the tree, if it is large.
    pub(crate) fn keep(&self, db: &Db, episode: EpisodeKey) -> Result<()> {
        if Self::are_worth_keeping(self.hashes.len()) {
            for number in 0..=self.first_keys.len() {
                let bytes = self.block(number).iter().flat_map(|digest| digest.0).collect();
                db.set_block(episode, self.track, number as u64, bytes)?;
            }
        }
        Ok(())
    }
}

/// Finds paths in the trees of one episode, within one snapshot.
#[derive(Default)]
pub(super) struct Paths {
    /// The trees that it had to build, to be kept afterwards.
    built: HashMap<(EpisodeKey, Track), Leaves>,
    /// The blocks that it has used, each with its subtree.
    blocks: HashMap<(Track, usize), (Vec<Digest>, Tree<Astp>)>,
}

impl Paths {
    pub(super) fn of_entry(
        &mut self,
        db: &Db,
        episode: &EpisodeRow,
        seal: &Seal,
        entry_hash: EntryHash,
    ) -> Result<Inclusion> {
        let leaf_count = seal.context_entry_count;
        let wanted =
            Wanted { track: Track::Entries, key: entry_hash.0, leaf: entry_hash.0, leaf_count };
        let (Path { leaf_index, siblings, .. }, root) =
            self.find(db, episode, &wanted, |root| {
                let root = Some(root.into());
                let manifest = Manifest { posture: seal.capture_posture, count: leaf_count, root };
                manifest.hash() == seal.context_manifest_hash
            })?;
        Ok(Inclusion {
            leaf_index,
            leaf_count,
            entry_hash,
            siblings,
            context_tree_root: root.into(),
        })
    }

    pub(super) fn of_segment(
        &mut self,
        db: &Db,
        episode: &EpisodeRow,
        seal: &Seal,
        segment: &Segment,
    ) -> Result<InclusionProof> {
        let Seal { leaf_count, spine_root, .. } = *seal;
        let leaf_hash = segment.hash();
        let key = segment_key(segment);
        let wanted = Wanted { track: Track::Segments, key, leaf: leaf_hash.0, leaf_count };
        let (Path { leaf_index, siblings, .. }, _) =
            self.find(db, episode, &wanted, |root| root == spine_root.0)?;
        Ok(InclusionProof { leaf_index, leaf_count, leaf_hash, siblings, spine_root })
    }

    /// The path and the root that it reaches, from the kept tree or else from one that is built now.
    fn find(
        &mut self,
        db: &Db,
        episode: &EpisodeRow,
        wanted: &Wanted,
        is_sealed: impl Fn(Digest) -> bool,
    ) -> Result<(Path, Digest)> {
        if let Some(found) = self.path(db, episode.key, wanted).filter(|(_, root)| is_sealed(*root))
        {
            return Ok(found);
        }
        let leaves = if wanted.track == Track::Entries {
            let (_, hashes) = Loaded::hashed(db, episode, |_, _| Ok(()))?;
            Leaves::of_entries(ContextLeaves::new(hashes))
        } else {
            Leaves::of_spine(&episode.spine(&episode.nodes(db, Track::Segments)?))
        };
        self.built.insert((episode.key, wanted.track), leaves);
        self.blocks.clear();
        let found = self.path(db, episode.key, wanted);
        found.filter(|(_, root)| is_sealed(*root)).ok_or_else(|| episode.not_as_sealed())
    }

    fn path(&mut self, db: &Db, episode: EpisodeKey, wanted: &Wanted) -> Option<(Path, Digest)> {
        let (index, upper) = self.block(db, episode, wanted.track, 0)?;
        let number = index.as_chunks::<2>().0.partition_point(|[first, _]| *first <= wanted.key);
        let above = upper.path(number.checked_sub(1)?)?.siblings;
        let (leaves, lower) = self.block(db, episode, wanted.track, number)?;
        let offset = leaves.iter().position(|leaf| *leaf == wanted.leaf)?;
        let path = Path {
            leaf_index: ((number - 1) * BLOCK + offset) as u64,
            leaf_count: wanted.leaf_count,
            siblings: [lower.path(offset)?.siblings, above].concat(),
        };
        path.root::<Astp>(wanted.leaf).ok().map(|root| (path, root))
    }

    fn block(
        &mut self,
        db: &Db,
        episode: EpisodeKey,
        track: Track,
        number: usize,
    ) -> Option<&(Vec<Digest>, Tree<Astp>)> {
        if !self.blocks.contains_key(&(track, number)) {
            let digests = match self.built.get(&(episode, track)) {
                Some(leaves) => leaves.block(number),
                None => {
                    let bytes = db.block(episode, track, number as u64).ok()??;
                    bytes.as_chunks().0.iter().copied().map(Digest).collect()
                }
            };
            let tree = match number {
                0 => Tree::above(digests.iter().skip(1).step_by(2).copied().collect()),
                _ => Tree::new(&digests),
            };
            self.blocks.insert((track, number), (digests, tree?));
        }
        self.blocks.get(&(track, number))
    }
}

/// A leaf of a sealed episode.
struct Wanted {
    track: Track,
    key: Digest,
    leaf: Digest,
    leaf_count: u64,
}

impl Store {
    /// Runs `prove` against one snapshot. A tree that it had to build is then kept, unless the store
    /// is read-only or in use by a writer.
    pub(super) fn proving<T>(&self, prove: impl FnOnce(&Db, &mut Paths) -> Result<T>) -> Result<T> {
        let mut paths = Paths::default();
        let proof = self.read_log(|db| prove(db, &mut paths))?;
        for ((episode, _), leaves) in paths.built {
            if Leaves::are_worth_keeping(leaves.hashes.len())
                && let Ok(transaction) = self.db.begin_write_if_free()
            {
                let _only_saves_time =
                    leaves.keep(&self.db, episode).and_then(|()| transaction.commit());
            }
        }
        Ok(proof)
    }
}
