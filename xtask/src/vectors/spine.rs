//! The constructions of `astp-core`.

use anyhow::{Context, Result};
use astp_context::Posture;
use astp_core::{
    ExclusionHash, Segment, SignalManifestHash, StructuralManifestHash, legacy,
    protocol::audit::{Event, Stamp},
    witness::{Role, SigningKey, Witness},
};
use encoding::{Digest, Preimage, object, sha3};
use merkle::{Astp, Tree};
use serde_json::json;

use super::{
    Case, Construction,
    published::{self, EPISODE, id},
};

/// A tree's preimage is that of its root.
fn tree(name: impl ToString, leaves: &[Digest]) -> Result<Case> {
    let tree = Tree::<Astp>::new(leaves).context("no leaves")?;
    let paths: Vec<_> =
        (0..leaves.len()).filter_map(|index| Some(tree.path(index)?.siblings)).collect();
    let nodes = tree.path(0).context("no path")?.nodes::<Astp>(leaves[0])?;
    let preimage = match paths[0].last() {
        None => Preimage::new("TREE_LEAF:v2:").raw(&leaves[0].0),
        Some(right) => Preimage::new("TREE_NODE:v2:").raw(&nodes[nodes.len() - 2].0).raw(&right.0),
    };
    anyhow::ensure!(sha3(&preimage) == tree.root());
    Ok(Case::new(name, json!({"leaves": leaves}), preimage)
        .with(json!({"siblings_of_each_leaf": paths})))
}

fn legacy_seal(version: u64, signals: &[Digest]) -> Result<Case> {
    let segments = [0, 1, 2].map(|index| (index, sha3(format!("leaf-{index}"))));
    let episode_id = EPISODE.to_string();
    let spine = legacy::Spine {
        episode_id: (version == 1).then_some(&episode_id),
        segments: &segments,
        signals,
    }
    .root()?;
    let signal_set = legacy::signal_manifest_hash(signals);
    let exclusions = legacy::exclusion_hash(&[]);
    let inputs = json!({
        "spine_algorithm_version": version,
        "ordering_version": 1,
        "episode_id": episode_id,
        "segment_content_hashes": segments.map(|segment| segment.1),
        "signal_content_hashes": signals,
        "excluded_content_hashes": [],
    });
    let case = Case::new(
        format_args!("version {version}"),
        inputs,
        format!("NODE:{spine}{signal_set}{exclusions}"),
    );
    anyhow::ensure!(case.digest == Some(legacy::episode_root(spine, signal_set, exclusions).0));
    Ok(case.with(json!({"spine_root": spine, "signal_manifest_hash": signal_set, "exclusion_hash": exclusions})))
}

/// The records of one chain, made from `events`.
pub(super) fn chain(events: &[Event]) -> Result<Vec<Case>> {
    let mut head = None;
    let mut cases = Vec::new();
    for (event, n) in events.iter().zip(0x500..) {
        let stamp = Stamp {
            audit_id: id(n),
            agent_id: "agent-α",
            session_id: id(0x4ff),
            at: "2026-01-01T00:00:00.123Z".parse()?,
        };
        let record = event.after(
            head.as_ref().filter(|head: &&astp_core::protocol::audit::Record| {
                head.chain_key == event.chain_key
            }),
            stamp,
        )?;
        cases.push(Case::new(event.delta_type, json!(record), record.preimage()));
        head = Some(record);
    }
    Ok(cases)
}

/// Signed under the key whose 32 secret bytes are SHA3-256 of the witness's name.
fn witness(name: &str, detail: Option<&str>) -> Result<Case> {
    let seal =
        published::episode().seal(Posture::DeclaredOnly, "2026-01-01T00:00:00.123Z".parse()?)?;
    let mut witness = Witness::new(name, SigningKey::from_bytes(&sha3(name).0));
    if let Some(detail) = detail {
        witness = witness.role(Role::Custom).detail(detail);
    }
    let record = witness.sign(&seal.subject(EPISODE, None), seal.sealed_at)?;
    Ok(Case::new(&record.claim.role, json!(record), record.claim.preimage())
        .with(json!({"secret_key": sha3(name)})))
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let episode = published::episode();
    let leaves: Vec<_> = episode.segments.iter().map(|segment| segment.hash().0).collect();
    let leaf = |name, segment: &Segment| Case::new(name, json!(segment), segment.preimage());
    let set = |name, prefix, members: &[Digest], preimage: fn(&[Digest]) -> Preimage| {
        Case::new(name, json!({"prefix": prefix, "members": members}), preimage(members))
    };
    let mut trees: Vec<_> = (1..7)
        .map(|count| tree(format_args!("{count} leaves"), &leaves[..count]))
        .collect::<Result<_>>()?;
    trees.extend([
        tree("published spine", &leaves)?,
        Case::refused("no leaves", json!({"leaves": []})),
    ]);
    Ok(vec![
        Construction {
            file: "astp/segment-leaf",
            specification: "ASTP §5.2",
            rule: "SHA3-256(\"LEAF_HASH:v2:\" ‖ UUID(node_id) ‖ STRING(node_type) ‖ \
                   STRING(schema_version) ‖ UINT(sequence_index) ‖ HASH(content_hash) ‖ \
                   UUID|NULL(parent_node_id))",
            cases: vec![
                leaf("published segment 0", &episode.segments[0]),
                leaf("no parent", &Segment::new(id(0), 0, sha3("leaf-0"))),
                leaf(
                    "the nil UUID as parent",
                    &Segment::new(id(0), 0, sha3("leaf-0")).under(Default::default()),
                ),
            ],
        },
        Construction {
            file: "astp/tree",
            specification: "ASTP §5.4, §9.2",
            rule: "SHA3-256(\"TREE_LEAF:v2:\" ‖ leaf), then SHA3-256(\"TREE_NODE:v2:\" ‖ left ‖ \
                   right), an odd node carried up; the preimage is the root's",
            cases: trees,
        },
        Construction {
            file: "astp/hash-set",
            specification: "ASTP §5.1.1, §5.7",
            rule: "SHA3-256(prefix ‖ u32be(n) ‖ the n distinct members, ascending)",
            cases: vec![
                set(
                    "published signals",
                    "SIGNAL_MANIFEST:v2:",
                    &episode.signals,
                    SignalManifestHash::preimage,
                ),
                set("no exclusions", "EXCLUSION:v2:", &[], ExclusionHash::preimage),
                set(
                    "a repeated member",
                    "STRUCTURAL_MANIFEST:v1:",
                    &[leaves[1], leaves[0], leaves[1]],
                    StructuralManifestHash::preimage,
                ),
            ],
        },
        Construction {
            file: "astp/legacy-seal",
            specification: "ASTP §5.6, §5.7.2",
            rule: "SHA3-256(\"NODE:\" ‖ spine_root ‖ signal_manifest_hash ‖ exclusion_hash), \
                   every hash as hex text",
            cases: vec![legacy_seal(0, &[])?, legacy_seal(1, &episode.signals[..2])?],
        },
        Construction {
            file: "astp/witness",
            specification: "ASTP §16.4.2",
            rule: "SHA3-256(\"WITNESS_COMMITMENT:v2:\" ‖ the ten fields before commitment_hash), \
                   whose 32 raw bytes Ed25519 signs",
            cases: vec![witness("notary", None)?, witness("e\u{301}", Some("timestamping"))?],
        },
        Construction {
            file: "astp/audit-record",
            specification: "ASTP §8.1",
            rule: "SHA3-256(\"AUDIT_RECORD:v2:\" ‖ the seventeen fields before record_hash)",
            cases: chain(&[
                Event::new(EPISODE, "FIRST", object! {}),
                Event::new(EPISODE, "SECOND", object! { "e\u{301}" => u64::MAX })
                    .affecting(&[id(1), id(0)]),
            ])?,
        },
    ])
}
