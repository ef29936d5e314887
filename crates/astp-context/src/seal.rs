//! The version 3 seal (§5.7, §5.8).

use astp_core::{
    Components, Crystallization, EpisodeRoot, ExclusionHash, Segment, SignalManifestHash,
    StructuralManifestHash, protocol::SpineRoot, spine_root, witness::Subject,
};
use encoding::{Digest, Preimage, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{
    Entry, Findings, Manifest, ManifestHash, Member, Posture, SealedCall, Violation, entry_hashes,
    proof_of_record::SealRecord,
};

/// `"EPISODE_ROOT:v3:" ‖ UUID(episode_id) ‖ HASH(spine_root) ‖ HASH(signal_manifest_hash)
/// ‖ HASH(structural_manifest_hash) ‖ HASH(exclusion_hash) ‖ HASH(context_manifest_hash)` (§5.7)
pub fn preimage_v3(components: &Components, context_manifest_hash: ManifestHash) -> Preimage {
    Preimage::new("EPISODE_ROOT:v3:")
        .field(components.episode_id)
        .field(components.spine_root)
        .field(components.signal_manifest_hash)
        .field(components.structural_manifest_hash)
        .field(components.exclusion_hash)
        .field(context_manifest_hash)
}

/// Everything that a seal commits to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Episode {
    /// Its identifier.
    pub episode_id: Uuid,
    /// Its non-ephemeral segments.
    pub segments: Vec<Segment>,
    /// The content hashes of its signals.
    pub signals: Vec<Digest>,
    /// The content hashes of its ephemeral segments.
    pub excluded: Vec<Digest>,
    /// The hashes of its structural members (§5.7.1).
    pub structural_members: Vec<Digest>,
    /// Its context entries.
    pub entries: Vec<Entry>,
}

impl Episode {
    /// What a recorder writes to close an episode with no segment, since ASTP cannot seal an empty spine.
    pub const CLOSING_SEGMENT: &str = "ctxseal: episode closed with no segment";

    /// The `schema_version` of that segment, where every working note and signal is a message.
    pub const CLOSING_SCHEMA: &str = "ctxseal-closing/2";

    /// Whether a spine of only such leaves says that every working note and signal is a message.
    /// ctxseal 0.1.0, which also wrote plain hashes, wrote no such leaf.
    pub fn rules_out_plain_hashes(schema_version: &str) -> bool {
        [SealedCall::SCHEMA_VERSION, Self::CLOSING_SCHEMA].contains(&schema_version)
    }

    /// An episode with nothing in it.
    pub fn new(episode_id: Uuid) -> Self {
        Self { episode_id, ..Self::default() }
    }

    /// What versions 2 and 3 both bind. No entry is a member of any of it.
    pub fn components(&self) -> Result<Components, Violation> {
        foreign_segments(self.episode_id, &self.segments).next().map_or(Ok(()), Err)?;
        Ok(Components {
            episode_id: self.episode_id,
            spine_root: spine_root(&self.segments)?,
            signal_manifest_hash: SignalManifestHash::of(&self.signals),
            structural_manifest_hash: StructuralManifestHash::of(&self.structural_members),
            exclusion_hash: ExclusionHash::of(&self.excluded),
        })
    }

    /// Closes and seals it under version 3 at the time `at`.
    pub fn seal(&self, posture: Posture, at: Timestamp) -> Result<Seal, Violation> {
        self.seal_with(Manifest::of(posture, &entry_hashes(self.episode_id, &self.entries)?), at)
    }

    /// As [`Self::seal`], with the `manifest` of entries that are not held in [`Self::entries`].
    pub fn seal_with(&self, manifest: Manifest, at: Timestamp) -> Result<Seal, Violation> {
        let components = self.components()?;
        Ok(Seal {
            sealed_at: at,
            closed_at: Some(at),
            spine_root: components.spine_root,
            signal_manifest_hash: components.signal_manifest_hash,
            exclusion_hash: components.exclusion_hash,
            structural_manifest_hash: components.structural_manifest_hash,
            context_manifest_hash: manifest.hash(),
            capture_posture: manifest.posture,
            context_entry_count: manifest.count,
            episode_root_hash: preimage_v3(&components, manifest.hash()).finish(),
            leaf_count: self.segments.len() as u64,
        })
    }
}

pub(crate) fn foreign_segments(
    episode_id: Uuid,
    segments: &[Segment],
) -> impl Iterator<Item = Violation> {
    let foreign = segments
        .iter()
        .filter(move |segment| segment.parent_node_id.is_some_and(|parent| parent != episode_id));
    foreign.map(|segment| Violation::ForeignSegment(segment.node_id))
}

/// A seal of version 3. In JSON it is a [`SealRecord`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "SealRecord", into = "SealRecord")]
#[non_exhaustive]
pub struct Seal {
    /// When the root was computed. No hash covers it.
    pub sealed_at: Timestamp,
    /// When the episode was closed. No hash covers it.
    pub closed_at: Option<Timestamp>,
    /// The segments.
    pub spine_root: SpineRoot,
    /// The signals.
    pub signal_manifest_hash: SignalManifestHash,
    /// The ephemeral segments.
    pub exclusion_hash: ExclusionHash,
    /// The structural members.
    pub structural_manifest_hash: StructuralManifestHash,
    /// The entries, their number and the posture.
    pub context_manifest_hash: ManifestHash,
    /// What an absent entry means.
    pub capture_posture: Posture,
    /// The number of entries.
    pub context_entry_count: u64,
    /// The root over all five hashes.
    pub episode_root_hash: EpisodeRoot,
    /// The number of non-ephemeral segments.
    pub leaf_count: u64,
}

impl Seal {
    /// Recomposes the Episode root from the two components that a proof of one turn can recompute.
    pub(crate) fn check_root(
        &self,
        episode_id: Uuid,
        spine_root: SpineRoot,
        manifest_hash: ManifestHash,
        findings: &mut Findings,
    ) {
        findings.require(
            self.closed_at.is_none_or(|closed| closed <= self.sealed_at),
            Violation::SealedBeforeClosed,
        );
        let components = Components {
            episode_id,
            spine_root,
            signal_manifest_hash: self.signal_manifest_hash,
            structural_manifest_hash: self.structural_manifest_hash,
            exclusion_hash: self.exclusion_hash,
        };
        let root: EpisodeRoot = preimage_v3(&components, manifest_hash).finish();
        findings.compare(Member::EpisodeRootHash, self.episode_root_hash, root);
    }

    /// The seal as ASTP's `CrystallizationDelta`.
    pub fn crystallization(&self, episode_id: Uuid) -> Crystallization {
        Crystallization {
            episode_id,
            sealed_chain_root: self.spine_root,
            created_at: self.sealed_at,
            spine_algorithm_version: Some(3),
            ordering_version: Some(2),
        }
    }

    /// What a witness of this seal signs.
    pub fn subject(&self, episode_id: Uuid, authored_by: Option<&str>) -> Subject {
        Subject {
            episode_id,
            root: self.episode_root_hash.0,
            root_version: 3,
            leaf_count: self.leaf_count,
            authored_by: authored_by.map(Into::into),
        }
    }
}
