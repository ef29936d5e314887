//! `CONFORMANCE-REPRODUCIBILITY.md`, but for the order of signals.

use astp_core::{
    Components, Crystallization, Digest, ExclusionHash, SignalManifestHash, SpineError,
    StructuralManifestHash,
    episode::{REGISTRY, Status},
    legacy,
    protocol::{self, InclusionProof, SpineRoot},
    spine_path, spine_root,
};
use serde_json::json;

use crate::fixture::{EPISODE, Structure, at, content, id, segments, signals};

#[track_caller]
pub(crate) fn assert_hex(hash: impl Into<Digest>, published: &str) {
    assert_eq!(hash.into().to_string(), published);
}

/// The root of a seal of `version` 0 or 1 over these contents and signals.
fn legacy_root(version: u8, contents: &[u64], signals: &[Digest]) -> Result<SpineRoot, SpineError> {
    let segments = Vec::from_iter((0..).zip(contents.iter().copied().map(content)));
    let episode_id = (version == 1).then(|| EPISODE.to_string());
    legacy::Spine { episode_id: episode_id.as_deref(), segments: &segments, signals }.root()
}

const IN_ORDER: &[u64] = &[0, 1, 2, 3, 4, 5, 6];

#[test]
fn rp_001_spine_root_from_stored_nodes_only() {
    let [v0, v1] = [0, 1].map(|version| legacy_root(version, IN_ORDER, &[]).unwrap());
    assert_hex(content(0), "aa6c290f56f0f7eb3a8da563ae72efc5d10cc89b88a3112c612d8e3825e20aad");
    assert_hex(v1, "3cdbc3f20a909338a55a5b9687d72ce4b6f74ad1d3784a377c91b1bba06f2491");
    assert_hex(v0, "0654211304f104a768b81432567776c7f13f65b97e4937f114f5c65e8dbc5fed");
    assert_ne!(legacy_root(1, IN_ORDER, &signals()), Ok(v1));
    assert_ne!(legacy_root(1, &[1, 0, 2, 3, 4, 5, 6], &[]), Ok(v1));
    assert_eq!(legacy_root(0, &[], &[]), Err(SpineError::Empty));
    assert_eq!(legacy_root(1, &[], &[]), Err(SpineError::Empty));
}

#[test]
fn rp_002_signal_manifest_is_a_set() {
    let (mut signals, set) = (signals(), legacy::signal_manifest_hash);
    let (five, four, none) = (set(&signals), set(&signals[..4]), legacy::exclusion_hash(&[]));
    assert_hex(five, "0a4a4582ad36da24dcd21853b07ed97d13a8c223cf14845588861d9d5786b670");
    assert_hex(four, "5b73a9aa0cf76aaa0399dce72733b48d5e441b7f236dc063d570eecdde5ff22d");
    assert_hex(set(&[]), "5188531fe69daafc79126dfa880419494179ca220d60d5dda2fee8279d4ae847");
    assert_hex(none, "45849be4da47e279538916284a2ac74cd6acd60a67b9a8982992f97afa149be6");
    for _ in 0..5 {
        signals.rotate_left(1);
        signals.push(signals[0]);
        assert_eq!(set(&signals), five);
    }
    let spine = legacy_root(1, IN_ORDER, &[]).unwrap();
    let root = legacy::episode_root(spine, five, none);
    assert_hex(root, "49c1b61c22d00c185dceca5eb39f65bd88c2666281444687c59c48b0b199d7fe");
    assert_ne!(legacy::episode_root(spine, four, none), root);
    assert_ne!(legacy::episode_root(spine, five, legacy::exclusion_hash(&signals)), root);
}

#[test]
fn rp_003_version_tags_select_the_function_and_stay_out_of_the_preimage() {
    let mut record =
        json!({"episode_id": EPISODE, "sealed_chain_root": content(0), "created_at": at(0)});
    let b: Crystallization = serde_json::from_value(record.clone()).unwrap();
    (record["spine_algorithm_version"], record["ordering_version"]) = (1.into(), 2.into());
    let a: Crystallization = serde_json::from_value(record.clone()).unwrap();
    assert_eq!(json!(a), record);
    assert_eq!((b.spine_algorithm_version, b.ordering_version), (None, None));
    assert_eq!(a.content_hash(), b.content_hash());

    let mut n1 = REGISTRY.create(segments()[2].leaf(), "agent").unwrap();
    let mut n2 = n1.clone();
    (n1.hash_version, n2.hash_version) = (1, 7);
    let hash = |node: &protocol::CognitiveNode| node.leaf().hash_under(1).unwrap();
    assert_hex(hash(&n1), "4409ff6552f902805d198bdcaddb7b21a2539ab359f8d99d53a8474bbbb6ebeb");
    assert_eq!(hash(&n1), hash(&n2));
    assert_eq!(n2.leaf().hash_under(n2.hash_version), None);
}

#[test]
fn rp_004_a_closed_episode_refuses_content() {
    let fixed = Status::ALL.iter().filter(|status| !status.admits_content());
    assert_eq!(
        Vec::from_iter(fixed.map(|status| status.as_str())),
        [
            "CLOSING_PENDING_SEAL",
            "CLOSED",
            "CRYSTALLIZATION_PENDING",
            "SEALING",
            "SEALED",
            "ARCHIVED"
        ]
    );
    assert_eq!(Status::ALL.len(), 11);
}

#[test]
fn rp_009_version_2_leaf_hash_and_spine_root() {
    let segments = segments();
    let [one, seven] = [1, 7].map(|count| spine_root(&segments[..count]).unwrap());
    assert_hex(
        segments[0].hash(),
        "25b617f0d7ac09871f88ce7e2851cc8f50b48305dee51d081b62a5f21ed84935",
    );
    assert_hex(one, "5e06ac5629faf452aa18836dcf3f33565db0cd2d8749b482c65365b9273b576e");
    assert_hex(seven, "4420e38a22409317822ac14e3d5bc8069e6556c0fc08928290f76d23396daa01");
    assert_eq!(spine_root(&[]), Err(SpineError::Empty));
}

#[test]
fn rp_010_version_2_sets_and_episode_root() {
    let mut members = Structure::published().members();
    let all = Components {
        episode_id: EPISODE,
        spine_root: spine_root(&segments()).unwrap(),
        signal_manifest_hash: SignalManifestHash::of(&signals()),
        structural_manifest_hash: StructuralManifestHash::of(&members),
        exclusion_hash: ExclusionHash::of(&[]),
    };
    let (signals, structure) = (all.signal_manifest_hash, all.structural_manifest_hash);
    assert_hex(signals, "70dbc8e8f2e87b63e49187979b14ad56ba11219b42be132015c23dcad36acb43");
    assert_hex(
        all.exclusion_hash,
        "ddea405cc1729ebf63d93b16d723873ad02f9f64af3cc159bf86e5f999b02ce1",
    );
    assert_hex(structure, "0a4b777227b87ee0d6c8efd5b2e9a5fc05c02e61d677f2460f868ab06779b537");
    assert_hex(all.root_v2(), "f0511b4d1be172554b9f87ec64d400d24a1409f1742ad72f628bf5ab7b7d33f0");
    members.reverse();
    assert_eq!(StructuralManifestHash::of(&members), structure);
    let structural_manifest_hash = StructuralManifestHash::of(&members[1..]);
    assert_ne!(Components { structural_manifest_hash, ..all }.root_v2(), all.root_v2());
}

#[test]
fn rp_011_version_2_inclusion_proof() {
    for (index, siblings) in [(3, 3), (6, 2)] {
        let proof = spine_path(&segments(), id(index)).unwrap();
        assert_eq!(
            (Ok(proof.spine_root), proof.siblings.len()),
            (spine_root(&segments()), siblings)
        );
        let holds_at = |&leaf_index: &u64| InclusionProof { leaf_index, ..proof.clone() }.holds();
        assert_eq!(Vec::from_iter((0..9).filter(holds_at)), [index]);
        for siblings in [proof.siblings[1..].into(), [&proof.siblings, &[content(0)][..]].concat()]
        {
            let misshapen = InclusionProof { siblings, ..proof.clone() };
            assert!(misshapen.nodes(proof.leaf_hash).is_err());
        }
    }
}

#[test]
fn g_5_a_node_of_an_unregistered_type_is_refused() {
    let segments = segments();
    let aside = protocol::Leaf { node_type: "aside", ..segments[0].leaf() };
    assert!(REGISTRY.create(aside, "agent").is_err());
}
