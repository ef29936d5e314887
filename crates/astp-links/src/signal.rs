//! An inference signal (§20 →4) and its hash (§20 →2).

use encoding::{
    Finite, Preimage,
    json::Value,
    object,
    ordered::{MicroTime, Ordered},
};
use serde::{Deserialize, Serialize};

encoding::digest_types! {
    /// The hash of one signal.
    SignalHash;
}

encoding::vocabulary! {
    /// What a signal measures.
    SignalType {
        SemanticSimilarity = "SEMANTIC_SIMILARITY",
        ParticipantOverlap = "PARTICIPANT_OVERLAP",
        TemporalProximity = "TEMPORAL_PROXIMITY",
        ExplicitReference = "EXPLICIT_REFERENCE",
        SharedArtifact = "SHARED_ARTIFACT",
    }
}

/// One measurement that counts towards a link.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// What it measures.
    pub signal_type: SignalType,
    /// Its weight in the score.
    pub signal_weight: Finite,
    /// Its value before weighting.
    pub signal_value: Finite,
    /// When it was measured.
    pub computed_at: MicroTime,
}

impl Signal {
    /// `"LINK_SIGNAL:v2:" ‖ STRING(signal_type) ‖ FLOAT(signal_weight) ‖ FLOAT(signal_value)
    /// ‖ TIMESTAMP(computed_at)` (§20 →2)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("LINK_SIGNAL:v2:")
            .field(self.signal_type)
            .field(self.signal_weight)
            .field(self.signal_value)
            .field(self.computed_at)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> SignalHash {
        self.preimage().finish()
    }

    /// As a 4.x link nests it (SG-001).
    pub(crate) fn ordered(&self) -> Ordered {
        Ordered::new()
            .member("signal_type", self.signal_type)
            .float("signal_weight", self.signal_weight)
            .float("signal_value", self.signal_value)
            .member("computed_at", self.computed_at)
    }
}

impl From<Signal> for Value {
    fn from(signal: Signal) -> Self {
        object! {
            "signal_type" => signal.signal_type,
            "signal_weight" => signal.signal_weight,
            "signal_value" => signal.signal_value,
            "computed_at" => signal.computed_at,
        }
    }
}
