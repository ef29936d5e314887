//! The constructions of `astp-protocol`, and ASTP's structural members.

use anyhow::{Context, Result};
use astp_context::Posture;
use astp_core::{
    protocol::{
        SpineTip, chain,
        keys::{Derivation, WorkspaceKey},
    },
    spine_root,
};
use encoding::{Digest, Preimage};
use serde::Serialize;
use serde_json::json;

use super::{Case, Construction, published};
use crate::fixture::{EPISODE, Structure, at, segments};

/// Each structural construction under its name in ASTP's vector file, with its inputs.
pub(crate) fn structural_members() -> [(&'static str, serde_json::Value, Preimage); 9] {
    let all = Structure::published();
    fn member<T: Serialize>(
        name: &'static str,
        fields: T,
        preimage: fn(&T) -> Preimage,
    ) -> (&'static str, serde_json::Value, Preimage) {
        (name, json!(fields), preimage(&fields))
    }
    let hitl_node = all.hitl_node();
    [
        member("branch_point_v2", all.branch_point, |fields| fields.preimage()),
        member("branch_terminus_v2", all.branch_terminus, |fields| fields.preimage()),
        member("fork_point_v2", all.fork_point, |fields| fields.preimage()),
        member("departure_fork_point_v2", all.departure_fork_point, |fields| fields.preimage()),
        member("fork_return_v2", all.fork_return, |fields| fields.preimage()),
        member("merge_point_v2", all.merge_point, |fields| fields.preimage()),
        member("hitl_context_v2", all.hitl_context, |fields| fields.preimage()),
        member("hitl_resolution_v2", all.hitl_resolution, |fields| fields.preimage()),
        member("hitl_node_v2", hitl_node, |fields| fields.preimage()),
    ]
}

/// A key has no preimage. The digest is the workspace key.
fn keys(name: &str, derivation: Derivation) -> Result<Case> {
    let material = Digest::default();
    let spine_root = spine_root(&segments())?;
    let workspace = WorkspaceKey::derive(&material.0, "ws-test-001", derivation);
    let node = workspace.node(EPISODE, "episode");
    let inputs = json!({
        "derivation_version": derivation, "root_key_material": material, "workspace_id": "ws-test-001",
        "node_id": EPISODE, "node_type": "episode", "spine_root": spine_root,
    });
    let case = Case { digest: Some(Digest(*workspace.expose())), ..Case::refused(name, inputs) };
    Ok(case.with(json!({
        "node_key": Digest(*node.expose()),
        "public_key_fingerprint": node.fingerprint(),
        "seal_key": Digest(*node.seal(spine_root).expose()),
    })))
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let segments = segments();
    let mut tip = SpineTip::default();
    let mut roots = Vec::new();
    for segment in &segments[..3] {
        tip.push(segment.hash().0);
        roots.push(tip.root().context("no root")?.into());
    }
    let chain = |count: usize| {
        let inputs = json!({"spine_roots": roots[..count]});
        Case::new(format_args!("{count} links"), inputs, chain::preimage(roots[..count].to_vec()))
    };
    let orphan = astp_core::Segment { parent_node_id: None, ..segments[0].clone() };
    let old_leaf = |name, segment: &astp_core::Segment| {
        Case::new(name, json!(segment), segment.leaf().preimage_v1())
    };
    let crystallization = published::episode().seal(Posture::None, at(0))?.crystallization(EPISODE);
    Ok(vec![
        Construction {
            file: "astp/leaf-v1",
            specification: "ASTP §5.2.1",
            rule: "SHA3-256(node_id ‖ node_type and schema_version, each after its u32be length \
                   ‖ u64be(sequence_index) ‖ content_hash ‖ u64be(0) ‖ parent_node_id or 16 zeros)",
            cases: vec![
                old_leaf("published segment 2", &segments[2]),
                old_leaf("no parent", &orphan),
            ],
        },
        Construction {
            file: "astp/structural-member",
            specification: "ASTP §5.7.1",
            rule: "SHA3-256(the case's name as a prefix, such as \"BRANCH_POINT:v2:\" ‖ the fields in \
                   the order of §5.7.1)",
            cases: structural_members()
                .map(|(name, inputs, preimage)| Case::new(name, inputs, preimage))
                .into(),
        },
        Construction {
            file: "astp/keys",
            specification: "ASTP §16.2.1",
            rule: "HKDF-SHA3-256 to 32 bytes at each level; the digest is the workspace key",
            cases: vec![keys("KH-001", Derivation::V2)?, keys("KH-006", Derivation::V1)?],
        },
        Construction {
            file: "astp/chain-root",
            specification: "ASTP §16.5.3, G-13",
            rule: "SHA3-256(the spine roots in order, 32 raw bytes each)",
            cases: vec![chain(1), chain(3)],
        },
        Construction {
            file: "ctxseal/crystallization",
            specification: "docs/constructions/ledger.md",
            rule: "SHA3-256(\"CTXSEAL_CRYSTALLIZATION:v1:\" ‖ UUID(episode_id) ‖ HASH(sealed_chain_root) \
                   ‖ TIMESTAMP(created_at))",
            cases: vec![Case::new("version 3", json!(crystallization), crystallization.preimage())],
        },
    ])
}
