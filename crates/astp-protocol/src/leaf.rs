//! The position-binding leaf hash (§5.2).

use encoding::{Digest, Preimage, Uuid};

encoding::digest_types! {
    /// A node's identity, position and content in one hash (§5.2).
    LeafHash;
}

/// The fields of a node that its leaf hash binds. `tree_leaf_index` is never one of them (§3.3).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leaf<'a> {
    /// Must be random: it alone keeps the leaf from confirming a guess at the content.
    pub node_id: Uuid,
    /// A registered type.
    pub node_type: &'a str,
    /// The version of that type's schema.
    pub schema_version: &'a str,
    /// The position among the parent's children.
    pub sequence_index: u64,
    /// Plain SHA3-256 of the content.
    pub content_hash: Digest,
    /// The parent.
    pub parent_node_id: Option<Uuid>,
}

impl Leaf<'_> {
    /// `"LEAF_HASH:v2:" ‖ UUID(node_id) ‖ STRING(node_type) ‖ STRING(schema_version)
    /// ‖ UINT(sequence_index) ‖ HASH(content_hash) ‖ UUID|NULL(parent_node_id)` (§5.2)
    #[inline]
    pub fn preimage(&self) -> Preimage {
        Preimage::new("LEAF_HASH:v2:")
            .field(self.node_id)
            .field(self.node_type)
            .field(self.schema_version)
            .field(self.sequence_index)
            .field(self.content_hash)
            .field(self.parent_node_id)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> LeafHash {
        self.preimage().finish()
    }

    /// `node_id ‖ u32be(length) ‖ node_type ‖ u32be(length) ‖ schema_version ‖ u64be(sequence_index)
    /// ‖ content_hash ‖ u64be(0) ‖ parent_node_id or 16 zeros` (§5.2.1)
    ///
    /// The zero stands for `sealed_at`, since a node is hashed before it is sealed.
    pub fn preimage_v1(&self) -> Preimage {
        let length = |text: &str| u32::try_from(text.len()).unwrap_or(u32::MAX).to_be_bytes();
        Preimage::new("")
            .raw(self.node_id.as_bytes())
            .raw(&length(self.node_type))
            .raw(self.node_type.as_bytes())
            .raw(&length(self.schema_version))
            .raw(self.schema_version.as_bytes())
            .raw(&self.sequence_index.to_be_bytes())
            .raw(&self.content_hash.0)
            .raw(&0_u64.to_be_bytes())
            .raw(self.parent_node_id.unwrap_or_default().as_bytes())
    }

    /// The hash under `hash_version`, which selects a construction and enters none (§5.8).
    /// `None` for a version that is unknown.
    pub fn hash_under(&self, hash_version: u64) -> Option<LeafHash> {
        match hash_version {
            1 => Some(self.preimage_v1().finish()),
            2 => Some(self.hash()),
            _ => None,
        }
    }
}
