//! The inputs of ASTP's published seal vectors (Scorched Earth Labs, Apache-2.0).

use astp_core::{Digest, Segment, Timestamp, Uuid, encoding::sha3, spine_root, structural::*};

pub(crate) const EPISODE: Uuid = Uuid::from_u128(0x550e8400_e29b_41d4_a716_446655440000);

/// The secret keys of the two witnesses, which are those of RFC 8032 §7.1, tests 1 and 2.
pub(crate) const WITNESS_SECRETS: [&str; 2] = [
    "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
    "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
];

pub(crate) fn id(n: u64) -> Uuid {
    Uuid::from_u64_pair(0x4000, 0x8000 << 48 | n)
}

pub(crate) fn at(minute: u8) -> Timestamp {
    format!("2026-01-01T00:{minute:02}:00.123Z").parse().unwrap()
}

/// The content hash `leaf-n`. Segments have 0 to 6, and signals 100 to 104.
pub(crate) fn content(n: u64) -> Digest {
    sha3(format!("leaf-{n}"))
}

pub(crate) fn segments() -> Vec<Segment> {
    (0..7).map(|index| Segment::new(id(index), index, content(index)).under(EPISODE)).collect()
}

pub(crate) fn signals() -> Vec<Digest> {
    (100..105).map(content).collect()
}

/// One of each structural construction.
pub(crate) struct Structure {
    pub branch_point: BranchPoint,
    pub branch_terminus: BranchTerminus,
    pub fork_point: ForkPoint,
    pub departure_fork_point: DepartureForkPoint,
    pub fork_return: ForkReturn,
    pub merge_point: MergePoint,
    pub hitl_context: HitlContext,
    pub hitl_resolution: HitlResolution,
}

impl Structure {
    pub(crate) fn published() -> Self {
        let segments = segments();
        let created_at = at(0);
        let leaf = |index: usize| segments[index].hash().0;
        let branch_point = BranchPoint {
            branch_point_id: id(0x100),
            episode_id: EPISODE,
            branch_id: id(0x101),
            source_segment_id: id(3),
            spine_merkle_snapshot: spine_root(&segments[..3]).unwrap().0,
            branch_type: "EXPLORATORY".into(),
            declaration_type: "EXPLICIT".into(),
            created_at,
            parent_hash: None,
        };
        let fork_point = ForkPoint {
            fork_point_id: id(0x110),
            fork_id: id(0x111),
            episode_id: id(0x112),
            origin_episode_id: EPISODE,
            origin_segment_id: id(5),
            fork_objective: "evaluate the alternative".into(),
            sibling_index: 0,
            created_at,
            parent_hash: Some(branch_point.hash()),
        };
        let departure_fork_point = DepartureForkPoint {
            fork_point_id: id(0x120),
            fork_id: id(0x121),
            fork_episode_id: id(0x122),
            origin_episode_id: EPISODE,
            origin_segment_id: id(5),
            fork_objective: "follow the tangent".into(),
            fork_creation_trigger: "DRIFT_CONFIRMED".into(),
            spine_tip_hash_at_departure: leaf(5),
            created_at,
            parent_hash: None,
        };
        Self {
            branch_terminus: BranchTerminus {
                terminus_id: id(0x102),
                branch_id: id(0x101),
                terminus_type: "ABANDONED".into(),
                branch_point_hash: branch_point.hash(),
                final_merkle_root: None,
                created_at,
            },
            fork_return: ForkReturn {
                fork_return_id: id(0x123),
                fork_id: id(0x121),
                fork_episode_id: id(0x122),
                origin_episode_id: EPISODE,
                return_type: "COMPLETED".into(),
                fork_final_spine_tip_hash: leaf(6),
                created_at,
                parent_hash: Some(departure_fork_point.hash()),
            },
            merge_point: MergePoint {
                merge_point_id: id(0x130),
                merge_id: id(0x131),
                source_episode_id: id(0x112),
                target_episode_id: EPISODE,
                source_merkle_root: leaf(0),
                target_merkle_root_pre: leaf(1),
                target_merkle_root_post: leaf(2),
                common_ancestor_id: None,
                merge_type: "CLEAN".into(),
                created_at,
                parent_hash: Some(fork_point.hash()),
            },
            hitl_context: HitlContext {
                hitl_request_id: "req-1".into(),
                episode_id: EPISODE,
                gate_type: "APPROVAL_REQUIRED".into(),
                requesting_agent: "agent-a".into(),
                invoked_at: created_at,
                context_json: r#"{"action":"deploy"}"#.into(),
            },
            hitl_resolution: HitlResolution {
                hitl_event_id: id(0x140),
                decision: "approved".into(),
                resolved_by: "human-1".into(),
                resolved_at: created_at,
                rationale: None,
            },
            branch_point,
            fork_point,
            departure_fork_point,
        }
    }

    pub(crate) fn hitl_node(&self) -> HitlNode {
        HitlNode {
            context_hash: self.hitl_context.hash(),
            resolution_hash: self.hitl_resolution.hash(),
        }
    }

    /// The seven members of the manifest, the branch's terminus first.
    pub(crate) fn members(&self) -> Vec<Digest> {
        vec![
            self.branch_terminus.hash(),
            self.branch_point.hash(),
            self.fork_point.hash(),
            self.departure_fork_point.hash(),
            self.fork_return.hash(),
            self.merge_point.hash(),
            self.hitl_node().hash(),
        ]
    }
}
