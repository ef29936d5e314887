//! What the protocol asks of a store (§15) and of a transparency log (§16.3.3).

use encoding::{Digest, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::History;

/// A store of nodes (§15). Each write is ledgered, and either happens or returns an error.
pub trait Adapter {
    /// Why an operation did not happen, with the database's own error as its source.
    type Error: std::error::Error;

    /// Creates a node that has no children yet.
    fn create_node(&mut self, author: &str) -> Result<Uuid, Self::Error>;

    /// Appends a leaf under `node_id` unless that is frozen (G-1), and returns its `sequence_index`.
    fn append(&mut self, node_id: Uuid, author: &str, content: &[u8]) -> Result<u64, Self::Error>;

    /// Everything that is recorded of `node_id`, as of one moment. Reading changes nothing (§11).
    fn history(&self, node_id: Uuid) -> Result<History, Self::Error>;

    /// The highest `sequence_index` under `node_id`, from the store itself and no cache (§13).
    fn get_spine_snapshot_index(&self, node_id: Uuid) -> Result<Option<u64>, Self::Error>;
}

/// A log in which sealed roots are anchored (§16.3.3).
pub trait TransparencyLog {
    /// What is anchored (§16.3.2).
    type Commitment;
    /// Why the log could not answer.
    type Error: std::error::Error;

    /// Appends `commitment`, unless the log already holds it.
    fn submit(&mut self, commitment: &Self::Commitment) -> Result<AnchorReceipt, Self::Error>;

    /// Whether this log gave `receipt`.
    fn verify(&self, receipt: &AnchorReceipt) -> Result<bool, Self::Error>;

    /// The receipt for this root of this node, if it was submitted.
    fn retrieve(&self, node_id: Uuid, root: Digest) -> Result<Option<AnchorReceipt>, Self::Error>;
}

/// A log's word that it holds a commitment (§16.3.3).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnchorReceipt {
    /// The log.
    pub log_id: String,
    /// The place in it.
    pub log_entry_id: String,
    /// What it holds there.
    pub commitment_hash: Digest,
    /// When the log took it.
    pub log_timestamp: Timestamp,
    /// The log's own proof, in its own text format.
    pub inclusion_proof: Option<String>,
    /// When it was submitted.
    pub submitted_at: Timestamp,
}
