use astp_core::{
    EpisodeRoot, ExclusionHash, SignalManifestHash, StructuralManifestHash, protocol::SpineRoot,
};
use encoding::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ManifestHash, Posture, Seal, Violation};

/// A seal of any version, as documents write it. Its members are those of a [`Seal`], and the older
/// the version, the fewer it has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SealRecord {
    /// Selects the whole construction (§5.8).
    #[serde(default = "version_if_absent")]
    pub spine_algorithm_version: u64,
    /// 1 if signals are spine leaves, else 2.
    #[serde(default = "version_if_absent")]
    pub ordering_version: u64,
    /// The leaf construction.
    #[serde(default = "version_if_absent")]
    pub hash_version: u64,
    /// See [`Seal::sealed_at`].
    pub sealed_at: Option<Timestamp>,
    /// See [`Seal::closed_at`].
    pub closed_at: Option<Timestamp>,
    /// In every version.
    pub spine_root: SpineRoot,
    /// Absent from the oldest seals.
    pub signal_manifest_hash: Option<SignalManifestHash>,
    /// Absent from the oldest seals.
    pub exclusion_hash: Option<ExclusionHash>,
    /// From version 2.
    pub structural_manifest_hash: Option<StructuralManifestHash>,
    /// From version 3.
    pub context_manifest_hash: Option<ManifestHash>,
    /// From version 3.
    pub capture_posture: Option<Posture>,
    /// From version 3.
    pub context_entry_count: Option<u64>,
    /// Absent from the oldest seals.
    pub episode_root_hash: Option<EpisodeRoot>,
    /// See [`Seal::leaf_count`].
    pub leaf_count: Option<u64>,
}

/// §5.8: a record that lacks an identifier is read as version 1.
fn version_if_absent() -> u64 {
    1
}

impl SealRecord {
    /// The seal version, if the three identifiers name one construction (§5.8).
    pub(super) fn version(&self) -> Result<u64, Violation> {
        match (self.spine_algorithm_version, self.ordering_version, self.hash_version) {
            (version @ (0 | 1), 1 | 2, 1) | (version @ (2 | 3), 2, 2) => Ok(version),
            _ => Err(Violation::UnknownVersion),
        }
    }
}

impl From<Seal> for SealRecord {
    fn from(seal: Seal) -> Self {
        Self {
            spine_algorithm_version: 3,
            ordering_version: 2,
            hash_version: 2,
            sealed_at: Some(seal.sealed_at),
            closed_at: seal.closed_at,
            spine_root: seal.spine_root,
            signal_manifest_hash: Some(seal.signal_manifest_hash),
            exclusion_hash: Some(seal.exclusion_hash),
            structural_manifest_hash: Some(seal.structural_manifest_hash),
            context_manifest_hash: Some(seal.context_manifest_hash),
            capture_posture: Some(seal.capture_posture),
            context_entry_count: Some(seal.context_entry_count),
            episode_root_hash: Some(seal.episode_root_hash),
            leaf_count: Some(seal.leaf_count),
        }
    }
}

impl TryFrom<SealRecord> for Seal {
    type Error = Violation;

    fn try_from(record: SealRecord) -> Result<Self, Violation> {
        use Violation::Missing;
        if record.version()? != 3 {
            return Err(Violation::UnknownVersion);
        }
        Ok(Self {
            sealed_at: record.sealed_at.ok_or(Missing("sealed_at"))?,
            closed_at: record.closed_at,
            spine_root: record.spine_root,
            signal_manifest_hash: record
                .signal_manifest_hash
                .ok_or(Missing("signal_manifest_hash"))?,
            exclusion_hash: record.exclusion_hash.ok_or(Missing("exclusion_hash"))?,
            structural_manifest_hash: record
                .structural_manifest_hash
                .ok_or(Missing("structural_manifest_hash"))?,
            context_manifest_hash: record
                .context_manifest_hash
                .ok_or(Missing("context_manifest_hash"))?,
            capture_posture: record.capture_posture.ok_or(Violation::MissingPosture)?,
            context_entry_count: record
                .context_entry_count
                .ok_or(Missing("context_entry_count"))?,
            episode_root_hash: record.episode_root_hash.ok_or(Missing("episode_root_hash"))?,
            leaf_count: record.leaf_count.ok_or(Missing("leaf_count"))?,
        })
    }
}
