//! What goes into a transparency log: ASTP's anchor commitment (§16.3.2), and ctxseal's leaves.

use encoding::{Digest, Preimage, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

const SEAL: &str = "CTXSEAL_LOG_SEAL:v1:";
const ERASURE: &str = "CTXSEAL_LOG_ERASURE:v1:";
const FORGOTTEN: &str = "CTXSEAL_LOG_FORGOTTEN:v1:";

encoding::digest_types! {
    /// What is submitted to a log when a node is sealed (§16.3.2).
    AnchorCommitment;
}

/// This node, in this workspace, had this root at this sequence and clock, at this time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    /// The node.
    pub node_id: Uuid,
    /// `episode`.
    pub node_type: String,
    /// The workspace that it belongs to.
    pub workspace_id: String,
    /// The node's outermost sealed hash.
    pub root: Digest,
    /// The version of the construction that made `root`.
    pub root_version: u64,
    /// For an episode, its seal's `leaf_count`.
    pub crystallization_sequence: u64,
    /// The node's logical clock.
    pub logical_clock: u64,
    /// When it was submitted, by the recorder's own clock.
    pub anchored_at: Timestamp,
}

impl Anchor {
    /// The `node_type` of an episode.
    pub const EPISODE: &str = crate::episode::EPISODE;

    /// `"ANCHOR_COMMITMENT:v2:" ‖ UUID(node_id) ‖ STRING(node_type) ‖ STRING(workspace_id)
    /// ‖ HASH(root) ‖ UINT(root_version) ‖ UINT(crystallization_sequence) ‖ UINT(logical_clock)
    /// ‖ TIMESTAMP(anchored_at)` (§16.3.2)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("ANCHOR_COMMITMENT:v2:")
            .field(self.node_id)
            .field(&self.node_type)
            .field(&self.workspace_id)
            .field(self.root)
            .field(self.root_version)
            .field(self.crystallization_sequence)
            .field(self.logical_clock)
            .field(self.anchored_at)
    }

    /// The leaf that holds the SHA3-256 of [`Self::preimage`].
    pub fn leaf(&self) -> Leaf {
        Leaf::Seal { episode_id: self.node_id, commitment: self.preimage().finish() }
    }
}

/// An entry of a store's log. It can never be erased, so it holds only ids and hashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Leaf {
    /// An episode was sealed.
    Seal {
        /// The episode.
        episode_id: Uuid,
        /// The hash of its [`Anchor`].
        commitment: AnchorCommitment,
    },
    /// Something in an episode was erased.
    Erasure {
        /// The episode.
        episode_id: Uuid,
        /// The entry or message.
        erased_id: Uuid,
        /// The hash of its tombstone (§4.9.3).
        tombstone_hash: Digest,
    },
    /// Something that no seal covers was destroyed, which leaves no tombstone.
    Forgotten {
        /// The episode.
        episode_id: Uuid,
        /// The entry whose source it was, or the episode, for all its sources and labels.
        id: Uuid,
    },
}

impl Leaf {
    /// The episode that it is about.
    pub fn episode_id(&self) -> Uuid {
        match *self {
            Self::Seal { episode_id, .. }
            | Self::Erasure { episode_id, .. }
            | Self::Forgotten { episode_id, .. } => episode_id,
        }
    }

    /// ```text
    /// "CTXSEAL_LOG_SEAL:v1:"      ‖ episode_id ‖ commitment
    /// "CTXSEAL_LOG_ERASURE:v1:"   ‖ episode_id ‖ erased_id ‖ tombstone_hash
    /// "CTXSEAL_LOG_FORGOTTEN:v1:" ‖ episode_id ‖ id
    /// ```
    ///
    /// An id is 16 raw bytes and a hash 32, with no tags.
    pub fn to_bytes(&self) -> Vec<u8> {
        let episode_id = self.episode_id().into_bytes();
        match self {
            Self::Seal { commitment, .. } => {
                [SEAL.as_bytes(), &episode_id, &commitment.0.0].concat()
            }
            Self::Erasure { erased_id, tombstone_hash, .. } => {
                [ERASURE.as_bytes(), &episode_id, erased_id.as_bytes(), &tombstone_hash.0].concat()
            }
            Self::Forgotten { id, .. } => {
                [FORGOTTEN.as_bytes(), &episode_id, id.as_bytes()].concat()
            }
        }
    }

    /// The leaf whose bytes these are, if they are a leaf's.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let hash = |bytes: &[u8]| bytes.try_into().ok().map(Digest);
        if let Some(rest) = bytes.strip_prefix(SEAL.as_bytes()) {
            let (episode_id, rest) = split_id(rest)?;
            Some(Self::Seal { episode_id, commitment: hash(rest)?.into() })
        } else if let Some(rest) = bytes.strip_prefix(ERASURE.as_bytes()) {
            let (episode_id, rest) = split_id(rest)?;
            let (erased_id, rest) = split_id(rest)?;
            Some(Self::Erasure { episode_id, erased_id, tombstone_hash: hash(rest)? })
        } else {
            let (episode_id, rest) = split_id(bytes.strip_prefix(FORGOTTEN.as_bytes())?)?;
            Some(Self::Forgotten { episode_id, id: Uuid::from_slice(rest).ok()? })
        }
    }
}

fn split_id(bytes: &[u8]) -> Option<(Uuid, &[u8])> {
    bytes.split_first_chunk().map(|(id, rest)| (Uuid::from_bytes(*id), rest))
}

/// The `log` member of a proof: the leaves that it rests on, opened, and not yet checked.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Logged {
    /// The leaf of the episode's seal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<LoggedSeal>,
    /// The leaf of each erasure that the proof shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub erasures: Vec<LoggedErasure>,
    /// The earliest stamped and the earliest cosigned checkpoint that hold the seal, or a receipt's erasures.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stamps: Vec<DatedCheckpoint>,
}

/// A checkpoint that an authority stamped, or else that the log's witnesses cosigned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatedCheckpoint {
    /// A `c2sp.org/tlog-checkpoint`.
    pub checkpoint: String,
    /// An RFC 3161 token over the SHA-256 of the checkpoint's text; base64 in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "crate::as_base64")]
    pub token: Option<Vec<u8>>,
    /// What ties it to each checkpoint of another size in the same `log` member.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub consistency: Vec<Consistency>,
}

impl DatedCheckpoint {
    /// How many sizes of checkpoint share a file in an exported log.
    pub const SIZES_IN_A_FILE: u64 = 256;

    /// The file of an exported log that holds those of this size, as a line of JSON each.
    pub fn file(size: u64) -> String {
        format!("stamps/{}.jsonl", size / Self::SIZES_IN_A_FILE)
    }
}

/// An RFC 6962 consistency proof between a [`DatedCheckpoint`] and an older or newer one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consistency {
    /// The size of the other.
    pub size: u64,
    /// The proof's hashes.
    pub path: Vec<Digest>,
}

/// A seal's leaf, opened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedSeal {
    /// What the leaf commits to.
    pub anchor: Anchor,
    /// A `c2sp.org/tlog-proof` of the leaf.
    pub proof: String,
}

/// An erasure's leaf, opened.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedErasure {
    /// The episode.
    pub episode_id: Uuid,
    /// The entry or message.
    pub erased_id: Uuid,
    /// The hash of its tombstone.
    pub tombstone_hash: Digest,
    /// A `c2sp.org/tlog-proof` of the leaf.
    pub proof: String,
}

impl LoggedErasure {
    /// The leaf that [`Self::proof`] must lead from.
    pub fn leaf(&self) -> Leaf {
        let Self { episode_id, erased_id, tombstone_hash, .. } = *self;
        Leaf::Erasure { episode_id, erased_id, tombstone_hash }
    }
}
