//! Why a signature, a checkpoint or a proof is not trusted.

use crate::rfc6962::ProofError;

/// Why a checkpoint or a proof is not trusted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Untrusted {
    /// No key that is trusted for its origin signed it.
    #[error("the checkpoint is not signed by a log key that is trusted for its origin")]
    UnknownLog,
    /// A line claims to be by the trusted key of this name, and is not.
    #[error("the checkpoint's signature by {0} does not verify")]
    BadSignature(String),
    /// The cosignatures do not make the quorum.
    #[error(
        "too few witnesses cosigned the checkpoint for the policy's quorum \
         ({known} under its keys, {unknown} under unknown keys)"
    )]
    NoQuorum {
        /// How many of the policy's witnesses cosigned.
        known: usize,
        /// How many lines are by keys that the policy lacks.
        unknown: usize,
    },
    /// The entry is not shown to be in the checkpoint's tree.
    #[error("the entry is not in the checkpoint: {0}")]
    NotIncluded(#[from] ProofError),
}
