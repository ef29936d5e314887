//! `astp-proof-of-record/1`: a whole sealed episode, in the reference implementation's format.
//!
//! Seal versions 0 to 3 are read, and version 3 is written.

mod codicils;
mod contexts;
mod messages;
mod recompute;
mod seal_record;

use astp_core::{anchor::Logged, protocol::audit, witness};
use encoding::{Digest, Text, Uuid};
pub use seal_record::SealRecord;
use serde::{Deserialize, Serialize};

use crate::{Codicil, Entry, Episode, ListedPlace, Message, Seal, Segment};

encoding::vocabulary! {
    /// How much a proof discloses.
    Profile {
        /// Every stored node, so that every hash can be recomputed.
        Full = "full",
        /// The seal alone.
        Attested = "attested",
    }
}

mod format {
    encoding::vocabulary! {
        /// The `format` member.
        Format {
            V1 = "astp-proof-of-record/1",
        }
    }
}

/// A sealed episode, for anyone to verify offline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound(deserialize = "Entries: Deserialize<'de> + Default"))]
pub struct ProofOfRecord<Entries = Vec<Entry>> {
    format: format::Format,
    /// The version of ASTP that the writer followed. No hash covers it.
    pub protocol_version: Option<String>,
    /// How much it discloses.
    pub profile: Profile,
    /// The episode: a UUID, or under versions 0 and 1 any text.
    pub episode_id: String,
    /// The episode's author, who may not witness it (G-12). No hash covers this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authored_by: Option<String>,
    /// No hash covers it.
    pub title: Option<String>,
    /// The seal.
    pub seal: SealRecord,
    /// No hash covers them.
    pub notes: Option<String>,
    /// The witnesses of the root. The reference writes none.
    #[serde(default)]
    pub witnesses: Vec<witness::Record>,
    /// Its place in a transparency log. [`Self::check`] does not read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Logged>,
    /// The stored nodes, in the full profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored: Option<Stored<Entries>>,
    /// The payload of each message, in the full profile. The reference writes none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Message>,
    /// The places that the messages' contexts are runs of. The reference writes none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<ListedPlace>,
    /// The tombstones, in the full profile. The reference writes none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codicils: Option<Vec<Codicil>>,
    /// The episode's audit chain, in the full profile. The reference writes none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Vec<audit::Record>>,
}

/// The nodes from which a seal is recomputed (§9.3).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stored<Entries = Vec<Entry>> {
    /// The non-ephemeral segments.
    pub segments: Vec<StoredSegment>,
    /// The signals.
    pub signal_content_hashes: Vec<Digest>,
    /// The ephemeral segments.
    pub excluded_content_hashes: Vec<Digest>,
    /// The structural members.
    pub structural_member_hashes: Vec<Digest>,
    /// The context entries. Only version 3 binds them, and only a [`Message`] the order of its own.
    pub context_entries: Entries,
    /// A hint at the order of signals under `ordering_version` 1: checked, never trusted (§5.8.1).
    pub resolved_signal_order: Option<Vec<Digest>>,
}

/// A [`Segment`], or under versions 0 and 1 only its position and content hash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredSegment {
    node_id: Option<Uuid>,
    node_type: Option<Text>,
    schema_version: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaf_index: Option<u64>,
    sequence_index: Option<u64>,
    /// Plain SHA3-256 of the content.
    pub content_hash: Digest,
    parent_node_id: Option<Uuid>,
}

impl StoredSegment {
    /// Its sequence index, or the leaf index that older seals give instead.
    pub fn position(&self) -> Option<u64> {
        self.sequence_index.or(self.leaf_index)
    }

    /// Its identifier, which older seals leave out.
    pub fn node_id(&self) -> Option<Uuid> {
        self.node_id
    }

    fn whole(&self) -> Option<Segment> {
        Some(Segment {
            node_id: self.node_id?,
            node_type: self.node_type.clone()?,
            schema_version: self.schema_version.clone()?,
            sequence_index: self.sequence_index?,
            content_hash: self.content_hash,
            parent_node_id: self.parent_node_id,
        })
    }
}

impl From<Segment> for StoredSegment {
    fn from(segment: Segment) -> Self {
        Self {
            node_id: Some(segment.node_id),
            node_type: Some(segment.node_type),
            schema_version: Some(segment.schema_version),
            leaf_index: None,
            sequence_index: Some(segment.sequence_index),
            content_hash: segment.content_hash,
            parent_node_id: segment.parent_node_id,
        }
    }
}

impl ProofOfRecord {
    /// The same, to be serialized with other entries, such as a list that is read as it is written.
    pub fn with_entries<Entries>(self, context_entries: Entries) -> ProofOfRecord<Entries> {
        let stored = self.stored.map(|stored| Stored {
            segments: stored.segments,
            signal_content_hashes: stored.signal_content_hashes,
            excluded_content_hashes: stored.excluded_content_hashes,
            structural_member_hashes: stored.structural_member_hashes,
            context_entries,
            resolved_signal_order: stored.resolved_signal_order,
        });
        ProofOfRecord {
            format: self.format,
            protocol_version: self.protocol_version,
            profile: self.profile,
            episode_id: self.episode_id,
            authored_by: self.authored_by,
            title: self.title,
            seal: self.seal,
            notes: self.notes,
            witnesses: self.witnesses,
            log: self.log,
            stored,
            messages: self.messages,
            places: self.places,
            codicils: self.codicils,
            audit: self.audit,
        }
    }

    /// The value of the `format` member.
    pub const FORMAT: &str = format::Format::V1.as_str();

    /// The seal alone.
    pub fn attested(episode_id: Uuid, seal: Seal) -> Self {
        Self {
            format: format::Format::V1,
            protocol_version: Some("7.0.0".into()),
            profile: Profile::Attested,
            episode_id: episode_id.to_string(),
            authored_by: None,
            title: None,
            seal: seal.into(),
            notes: None,
            witnesses: Vec::new(),
            log: None,
            stored: None,
            messages: Vec::new(),
            places: Vec::new(),
            codicils: None,
            audit: None,
        }
    }

    /// The seal and everything under it, with no messages, codicils or audit chain yet.
    pub fn full(episode: Episode, seal: Seal) -> Self {
        let stored = Stored {
            segments: episode.segments.into_iter().map(Into::into).collect(),
            signal_content_hashes: episode.signals,
            excluded_content_hashes: episode.excluded,
            structural_member_hashes: episode.structural_members,
            context_entries: episode.entries,
            resolved_signal_order: None,
        };
        Self {
            profile: Profile::Full,
            stored: Some(stored),
            ..Self::attested(episode.episode_id, seal)
        }
    }

    /// The entries that the seal binds: those of a full proof under version 3.
    pub fn sealed_entries(&self) -> &[Entry] {
        match &self.stored {
            Some(stored) if self.binds_entries() => &stored.context_entries,
            _ => &[],
        }
    }

    fn binds_entries(&self) -> bool {
        self.stored.is_some() && self.seal.spine_algorithm_version == 3
    }
}
