//! The segment leaf (§5.2) and the spine over it (§5.6).

use astp_protocol::{InclusionProof, Leaf, LeafHash, SpineRoot};
use encoding::{Digest, Preimage, Text, Uuid, sha3_batch};
use merkle::Astp;
use serde::{Deserialize, Serialize};

use crate::episode::SEGMENT;

/// The fields of a non-ephemeral segment that its leaf binds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// Must be random: it alone keeps the leaf from confirming a guess at the content.
    pub node_id: Uuid,
    /// `segment`.
    pub node_type: Text,
    /// The version of the writer's segment schema.
    pub schema_version: Text,
    /// The position among all the episode's segments, ephemeral ones included.
    pub sequence_index: u64,
    /// Plain SHA3-256 of the content.
    pub content_hash: Digest,
    /// The episode.
    pub parent_node_id: Option<Uuid>,
}

impl Segment {
    /// A segment of schema `1.0.0`, with no parent yet.
    pub fn new(node_id: Uuid, sequence_index: u64, content_hash: Digest) -> Self {
        let (node_type, schema_version) = (SEGMENT.into(), "1.0.0".into());
        Self {
            node_id,
            node_type,
            schema_version,
            sequence_index,
            content_hash,
            parent_node_id: None,
        }
    }

    /// The same segment, as a child of `episode_id`.
    #[must_use]
    pub fn under(self, episode_id: Uuid) -> Self {
        Self { parent_node_id: Some(episode_id), ..self }
    }

    /// Its fields as the generic layer hashes them.
    pub fn leaf(&self) -> Leaf<'_> {
        Leaf {
            node_id: self.node_id,
            node_type: &self.node_type,
            schema_version: &self.schema_version,
            sequence_index: self.sequence_index,
            content_hash: self.content_hash,
            parent_node_id: self.parent_node_id,
        }
    }

    /// The [`Leaf::preimage`] of §5.2.
    pub fn preimage(&self) -> Preimage {
        self.leaf().preimage()
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> LeafHash {
        self.preimage().finish()
    }
}

/// Why segments make no spine.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SpineError {
    /// There is no leaf.
    #[error("a spine with no segment has no root (§5.4)")]
    Empty,
    /// Two segments claim this position.
    #[error("two segments share sequence index {0} (G-3)")]
    RepeatedIndex(u64),
}

/// The §5.4 tree over the leaf hashes of `segments`, taken in `sequence_index` order (§5.6).
pub fn spine_root(segments: &[Segment]) -> Result<SpineRoot, SpineError> {
    let ordered = in_order(segments.iter().collect(), |segment| segment.sequence_index)?;
    let leaves = sha3_batch(&ordered, |segment| segment.preimage());
    merkle::root::<Astp>(&leaves).map(SpineRoot).ok_or(SpineError::Empty)
}

/// The path of the segment `node_id` in the spine of `segments` (§9.2). `None` if it is no member.
pub fn spine_path(segments: &[Segment], node_id: Uuid) -> Option<InclusionProof> {
    let ordered = in_order(segments.iter().collect(), |segment| segment.sequence_index).ok()?;
    let index = ordered.iter().position(|segment| segment.node_id == node_id)?;
    InclusionProof::of(&sha3_batch(&ordered, |segment| segment.preimage()), index)
}

pub(crate) fn in_order<T>(
    mut items: Vec<T>,
    index: impl Fn(&T) -> u64,
) -> Result<Vec<T>, SpineError> {
    items.sort_by_key(&index);
    match items.windows(2).find(|pair| index(&pair[0]) == index(&pair[1])) {
        Some(pair) => Err(SpineError::RepeatedIndex(index(&pair[0]))),
        None => Ok(items),
    }
}
