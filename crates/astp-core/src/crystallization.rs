//! The record that fixes an episode's spine (§5.7, §5.8).

use encoding::{Digest, Preimage, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::protocol::SpineRoot;

/// ASTP's `CrystallizationDelta`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crystallization {
    /// The episode.
    pub episode_id: Uuid,
    /// Its spine root.
    pub sealed_chain_root: SpineRoot,
    /// When that was computed.
    pub created_at: Timestamp,
    /// The construction. A record that lacks it is of version 1.
    pub spine_algorithm_version: Option<u64>,
    /// The order of the leaves. A record that lacks it is of version 1.
    pub ordering_version: Option<u64>,
}

impl Crystallization {
    /// `"CTXSEAL_CRYSTALLIZATION:v1:" ‖ UUID(episode_id) ‖ HASH(sealed_chain_root)
    /// ‖ TIMESTAMP(created_at)`
    ///
    /// ASTP leaves this hash to the writer, but keeps the versions out of it (§5.8).
    pub fn preimage(&self) -> Preimage {
        Preimage::new("CTXSEAL_CRYSTALLIZATION:v1:")
            .field(self.episode_id)
            .field(self.sealed_chain_root)
            .field(self.created_at)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn content_hash(&self) -> Digest {
        self.preimage().finish()
    }
}
