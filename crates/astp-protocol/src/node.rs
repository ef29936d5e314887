//! Nodes, edges, payloads and the registry of node types (§4.1 to §4.3, G-5).

use encoding::{Digest, Text, Timestamp, Uuid, json::Value, sha3};
use serde::Serialize;

use crate::{Leaf, LeafHash};

/// The protocol's one primitive (§4.1). Only a [`Registry`] makes one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CognitiveNode {
    /// Its identifier.
    pub node_id: Uuid,
    /// A registered type.
    pub node_type: Text,
    /// The version of that type's schema.
    pub schema_version: Text,
    /// Its position in time among its parent's children.
    pub sequence_index: u64,
    /// Its position in its parent's spine, if it is a leaf of it. No hash covers this (§3.3).
    pub tree_leaf_index: Option<u64>,
    /// Plain SHA3-256 of its content.
    pub content_hash: Digest,
    /// Its author.
    pub authored_by: Text,
    /// When it was written, where that was recorded.
    pub created_at: Option<Timestamp>,
    /// When it was sealed.
    pub sealed_at: Option<Timestamp>,
    /// Its parent, which never changes (G-2).
    pub parent_node_id: Option<Uuid>,
    /// What its type adds. This layer never looks inside.
    pub payload: Value,
    /// The hash that was computed when it was written, where that was recorded.
    pub leaf_hash: Option<LeafHash>,
    /// The construction of `leaf_hash` (§5.8).
    pub hash_version: u64,
}

impl CognitiveNode {
    /// The fields that its leaf hash binds.
    pub fn leaf(&self) -> Leaf<'_> {
        Leaf {
            node_id: self.node_id,
            node_type: &self.node_type,
            schema_version: &self.schema_version,
            sequence_index: self.sequence_index,
            content_hash: self.content_hash,
            parent_node_id: self.parent_node_id,
        }
    }
}

/// A typed, directed edge (§4.2).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CognitiveEdge {
    /// Its identifier.
    pub edge_id: Uuid,
    /// The relationship.
    pub edge_type: &'static str,
    /// Where it starts.
    pub source_node_id: Uuid,
    /// Where it ends.
    pub target_node_id: Uuid,
    /// The source's type.
    pub source_type: &'static str,
    /// The target's type.
    pub target_type: &'static str,
    /// Its strength.
    pub weight: f64,
    /// When it came to hold, where that was recorded.
    pub created_at: Option<Timestamp>,
}

/// All that this layer may ask of a node type's data (§4.3).
pub trait NodePayload {
    /// Checks the type's own rules.
    fn validate(&self) -> Result<(), InvalidPayload>;

    /// The bytes that the node's `content_hash` is over.
    fn to_content_hash_input(&self) -> Result<Vec<u8>, InvalidPayload>;

    /// The payload as it is stored.
    fn to_dict(&self) -> Value;

    /// The `content_hash` of a node with this payload, if it is valid.
    fn content_hash(&self) -> Result<Digest, InvalidPayload> {
        self.validate()?;
        self.to_content_hash_input().map(sha3)
    }
}

/// The rule that a payload breaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0} (§4.3)")]
pub struct InvalidPayload(pub &'static str);

/// The node types that may be created (G-5).
#[derive(Debug, Clone, Copy)]
pub struct Registry<'a>(&'a [&'a str]);

/// A node's type is not in the [`Registry`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the node's type is not registered (G-5)")]
#[non_exhaustive]
pub struct UnregisteredType;

impl<'a> Registry<'a> {
    /// A registry of exactly these types.
    pub const fn new(node_types: &'a [&'a str]) -> Self {
        Self(node_types)
    }

    /// A node with no time, payload or recorded leaf hash yet.
    pub fn create(&self, leaf: Leaf, authored_by: &str) -> Result<CognitiveNode, UnregisteredType> {
        if !self.0.contains(&leaf.node_type) {
            return Err(UnregisteredType);
        }
        Ok(CognitiveNode {
            node_id: leaf.node_id,
            node_type: leaf.node_type.into(),
            schema_version: leaf.schema_version.into(),
            sequence_index: leaf.sequence_index,
            tree_leaf_index: None,
            content_hash: leaf.content_hash,
            authored_by: authored_by.into(),
            created_at: None,
            sealed_at: None,
            parent_node_id: leaf.parent_node_id,
            payload: Value::Null,
            leaf_hash: None,
            hash_version: 2,
        })
    }
}
