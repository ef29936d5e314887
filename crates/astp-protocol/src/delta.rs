//! The record of one append (§7.1).

use encoding::{Digest, Text, Timestamp, Uuid};
use serde::Serialize;

use crate::SpineRoot;

/// What appending one child did to its parent's spine (§7.1).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ContentDelta {
    /// Its identifier.
    pub delta_id: Uuid,
    /// The parent.
    pub node_id: Uuid,
    /// The child.
    pub segment_id: Uuid,
    /// The child's position.
    pub sequence_index: u64,
    /// What an update replaced. An append has none.
    pub previous_content_hash: Option<Digest>,
    /// The child's content hash.
    pub new_content_hash: Digest,
    /// The root before. An empty spine has none (§5.4).
    pub pre_root: Option<SpineRoot>,
    /// The root after, which is the same if the child is no leaf.
    pub post_root: Option<SpineRoot>,
    /// When.
    pub wall_clock: Timestamp,
    /// A count that rises with every operation on the parent.
    pub logical_clock: u64,
    /// The child's author.
    pub author: Text,
}
