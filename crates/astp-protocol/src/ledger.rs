//! Entries of the write intent log (§12).

use encoding::{Digest, Timestamp, Uuid};
use serde::Serialize;

/// The record of one operation, written in the same indivisible commit as the operation.
///
/// So it is complete from the start, names one store, and is never replayed (G-38).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its identifier.
    pub intent_id: Uuid,
    /// A name from the register of §12.4.1.
    pub operation: &'static str,
    /// What the operation wrote.
    pub node_id: Uuid,
    /// The hash that the operation started from, if it has one.
    pub pre_state_hash: Option<Digest>,
    /// The hash that it left, if it has one.
    pub post_state_hash: Option<Digest>,
    stores_involved: [&'static str; 1],
    status: &'static str,
    initiated_at: Timestamp,
    completed_at: Timestamp,
}

impl Entry {
    /// The entry `intent_id`, for an operation that was committed `at`. It names no node yet.
    pub fn completed(intent_id: Uuid, operation: &'static str, at: Timestamp) -> Self {
        Self {
            intent_id,
            operation,
            node_id: Uuid::nil(),
            pre_state_hash: None,
            post_state_hash: None,
            stores_involved: ["authoritative_structural"],
            status: "COMPLETE",
            initiated_at: at,
            completed_at: at,
        }
    }
}
