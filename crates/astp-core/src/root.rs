//! The version 2 Episode root (§5.7).

use encoding::{Preimage, Uuid};

use crate::{ExclusionHash, SignalManifestHash, StructuralManifestHash, protocol::SpineRoot};

encoding::digest_types! {
    /// The one hash that commits to a sealed episode (§5.7).
    EpisodeRoot;
}

/// What an Episode root of version 2 binds, and one of version 3 begins with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Components {
    /// The episode.
    pub episode_id: Uuid,
    /// Its segments.
    pub spine_root: SpineRoot,
    /// Its signals.
    pub signal_manifest_hash: SignalManifestHash,
    /// Its structural members.
    pub structural_manifest_hash: StructuralManifestHash,
    /// Its ephemeral segments.
    pub exclusion_hash: ExclusionHash,
}

impl Components {
    /// `"EPISODE_ROOT:v2:" ‖ UUID(episode_id) ‖ HASH(spine_root) ‖ HASH(signal_manifest_hash)
    /// ‖ HASH(structural_manifest_hash) ‖ HASH(exclusion_hash)` (§5.7)
    pub fn preimage_v2(&self) -> Preimage {
        Preimage::new("EPISODE_ROOT:v2:")
            .field(self.episode_id)
            .field(self.spine_root)
            .field(self.signal_manifest_hash)
            .field(self.structural_manifest_hash)
            .field(self.exclusion_hash)
    }

    /// SHA3-256 of [`Self::preimage_v2`].
    pub fn root_v2(&self) -> EpisodeRoot {
        self.preimage_v2().finish()
    }
}
