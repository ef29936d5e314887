//! The hashes of structural members (§5.7.1), which [`StructuralManifestHash`] takes.
//!
//! Each is `SHA3-256(prefix ‖ enc(f₁) ‖ … ‖ enc(fₙ))` over the fields in the order declared (§5.1.1).
//!
//! [`StructuralManifestHash`]: crate::StructuralManifestHash

use encoding::{Digest, Preimage, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

macro_rules! constructions {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal { $($field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name {
            $(#[doc = concat!("`", stringify!($field), "` of §5.7.1.")] pub $field: $type,)*
        }

        impl $name {
            #[doc = concat!("`\"", $prefix, "\"", $(" ‖ ", stringify!($field),)* "`")]
            pub fn preimage(&self) -> Preimage {
                Preimage::new($prefix)$(.field(&self.$field))*
            }

            /// SHA3-256 of [`Self::preimage`].
            pub fn hash(&self) -> Digest {
                self.preimage().finish()
            }
        }
    )*};
}

constructions! {
    /// Where a branch leaves the spine.
    BranchPoint = "BRANCH_POINT:v2:" {
        branch_point_id: Uuid,
        episode_id: Uuid,
        branch_id: Uuid,
        source_segment_id: Uuid,
        spine_merkle_snapshot: Digest,
        branch_type: String,
        declaration_type: String,
        created_at: Timestamp,
        parent_hash: Option<Digest>,
    }
    /// Where a branch ends.
    BranchTerminus = "BRANCH_TERMINUS:v2:" {
        terminus_id: Uuid,
        branch_id: Uuid,
        terminus_type: String,
        branch_point_hash: Digest,
        final_merkle_root: Option<Digest>,
        created_at: Timestamp,
    }
    /// Where one of several sibling episodes begins.
    ForkPoint = "FORK_POINT:v2:" {
        fork_point_id: Uuid,
        fork_id: Uuid,
        episode_id: Uuid,
        origin_episode_id: Uuid,
        origin_segment_id: Uuid,
        fork_objective: String,
        sibling_index: u64,
        created_at: Timestamp,
        parent_hash: Option<Digest>,
    }
    /// Where a tangent leaves for an episode of its own.
    DepartureForkPoint = "DEPARTURE_FORK_POINT:v2:" {
        fork_point_id: Uuid,
        fork_id: Uuid,
        fork_episode_id: Uuid,
        origin_episode_id: Uuid,
        origin_segment_id: Uuid,
        fork_objective: String,
        fork_creation_trigger: String,
        spine_tip_hash_at_departure: Digest,
        created_at: Timestamp,
        parent_hash: Option<Digest>,
    }
    /// Where a tangent comes back.
    ForkReturn = "FORK_RETURN:v2:" {
        fork_return_id: Uuid,
        fork_id: Uuid,
        fork_episode_id: Uuid,
        origin_episode_id: Uuid,
        return_type: String,
        fork_final_spine_tip_hash: Digest,
        created_at: Timestamp,
        parent_hash: Option<Digest>,
    }
    /// Where two histories join.
    MergePoint = "MERGE_POINT:v2:" {
        merge_point_id: Uuid,
        merge_id: Uuid,
        source_episode_id: Uuid,
        target_episode_id: Uuid,
        source_merkle_root: Digest,
        target_merkle_root_pre: Digest,
        target_merkle_root_post: Digest,
        common_ancestor_id: Option<Uuid>,
        merge_type: String,
        created_at: Timestamp,
        parent_hash: Option<Digest>,
    }
    /// What a person was asked to decide. Only a [`HitlNode`] is a member.
    HitlContext = "HITL_CONTEXT:v2:" {
        hitl_request_id: String,
        episode_id: Uuid,
        gate_type: String,
        requesting_agent: String,
        invoked_at: Timestamp,
        context_json: String,
    }
    /// What that person decided. Only a [`HitlNode`] is a member.
    HitlResolution = "HITL_RESOLUTION:v2:" {
        hitl_event_id: Uuid,
        decision: String,
        resolved_by: String,
        resolved_at: Timestamp,
        rationale: Option<String>,
    }
    /// A concluded decision: the hashes of a [`HitlContext`] and a [`HitlResolution`].
    HitlNode = "HITL_NODE:v2:" {
        context_hash: Digest,
        resolution_hash: Digest,
    }
}
