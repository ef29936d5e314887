//! ASTP's `seal-constructions.json`.

use anyhow::{Context, Result, ensure};
use astp_core::{
    Components, SignalManifestHash, StructuralManifestHash,
    anchor::Anchor,
    protocol::audit,
    spine_path, spine_root,
    witness::{self, SigningKey},
};
use astp_links::{LinkType, Signal};
use encoding::{Bytes, Digest, Field, Finite, List, Preimage, Timestamp, canonical, sha3};
use serde_json::json;

use super::{Run, vector_file::VectorFile};
use crate::{
    fixture::{EPISODE, Structure, WITNESS_SECRETS, at, content, id, segments, signals},
    vectors::{links::published_link, protocol::structural_members, published},
};

pub(super) fn check(run: &Run) -> Result<()> {
    let mut file = VectorFile::open(run, "seal-constructions.json")?;
    for part in [fields, canonical_json, audit_records, spine, seal, links, witnesses] {
        part(&mut file)?;
    }
    file.close(&[
        (
            "asides and soliloquies (§19.4) are outside the profiles claimed",
            &[
                "/content_hashes_v2/aside_v2",
                "/content_hashes_v2/aside_terminus_v2",
                "/content_hashes_v2/soliloquy_v2",
                "/content_hashes_v2/deliberation_chain_v2",
                "/content_hashes_v2/deliberation_chain_v2_empty",
                "/content_hashes_v2/soliloquy_conclusion_v2",
            ],
        ),
        (
            "they are inputs",
            &[
                "/content_hashes_v2/source_episode_root_used",
                "/witness_and_anchor_v2/anchor_inputs/root",
                "/witness_and_anchor_v2/witness_records/0/root",
                "/witness_and_anchor_v2/witness_records/1/root",
            ],
        ),
    ])
}

fn fields(file: &mut VectorFile) -> Result<()> {
    fn hex(field: impl Field) -> String {
        const_hex::encode(Preimage::new("").field(field))
    }
    let float = |value: f64| Finite::try_from(value).map(hex);
    let in_pacific: Timestamp = "2025-12-31T16:00:00.123-08:00".parse()?;
    let computed = json!({
        "NULL": hex(None::<u64>),
        "BYTES_0x0102": hex(Bytes(&[1, 2])),
        "STRING_segment": hex("segment"),
        "STRING_nfc_e_acute_composed_equals_decomposed": [hex("\u{e9}"), hex("e\u{301}")],
        "UINT_6": hex(6),
        "UUID_episode": hex(EPISODE),
        "TIMESTAMP_2026-01-01T00:00:00.123Z": hex(at(0)),
        "TIMESTAMP_same_instant_at_-08:00": hex(in_pacific),
        "HASH_of_leaf-0": hex(content(0)),
        "LIST_of_STRING_a_b": hex(List(&["a", "b"])),
        "LIST_empty": hex(List::<u64>(&[])),
        "BOOL_true": hex(true),
        "BOOL_false": hex(false),
        "FLOAT_0.75": float(0.75)?,
        "FLOAT_negative_zero_is_positive_zero": [float(-0.0)?, float(0.0)?],
        "LIST_of_HASH_two": hex(List(&[content(0), content(1)])),
    });
    file.expect("/field_encoding", computed)
}

/// The file gives these inputs as Python, so here they are as JSON.
fn canonical_json(file: &mut VectorFile) -> Result<()> {
    for (name, input) in [
        (
            "rfc8785_appendix_example",
            r#"{"numbers": [333333333.3333333, 1e30, 4.50, 2e-3, 1e-27],
                "string": "\u20ac$\u000f\nA'B\"\\\\/", "literals": [null, true, false]}"#,
        ),
        (
            "nested_keys_sorted_by_utf16_code_units",
            r#"{"😀": 1, "\uffff": 2, "a": 3, "B": 4, "": 5}"#,
        ),
        ("nfc_decomposed_key_and_value", r#"{"e\u0301": "e\u0301"}"#),
        (
            "numbers",
            r#"{"int": 1, "neg": -7, "float_one": 1.0, "tiny": 1e-07, "big": 1e+21, "neg_zero": -0.0,
                "large_int": 123456789012345678901234567890}"#,
        ),
        ("empty_containers", r#"{"o": {}, "a": []}"#),
    ] {
        let text = canonical::astp(&encoding::json::parse(input)?)?;
        let computed = json!({"canonical": text, "sha3_256": sha3(&text)});
        file.expect_members(&format!("/canonical_json/{name}"), computed)?;
    }
    Ok(())
}

fn audit_records(file: &mut VectorFile) -> Result<()> {
    let chain: Vec<audit::Record> = file.get("/audit_records_v2/chain")?;
    audit::verify_chain(&EPISODE.to_string(), &chain)?;
    ensure!(audit::verify_clocks(&chain).is_err(), "its clocks, 7, 8 and 8, break G-4");
    let mut prior = None;
    for (index, record) in chain.iter().enumerate() {
        let computed =
            json!({"prior_audit_hash": prior.replace(record.hash()), "record_hash": prior});
        file.expect_members(&format!("/audit_records_v2/chain/{index}"), computed)?;
    }
    let genesis: audit::Record = file.get("/audit_records_v2/genesis_minimal")?;
    file.expect("/audit_records_v2/genesis_minimal/record_hash", genesis.hash())
}

fn spine(file: &mut VectorFile) -> Result<()> {
    let segments = segments();
    for (index, segment) in segments.iter().enumerate() {
        file.expect_members(&format!("/segments/{index}"), json!(segment))?;
        file.expect(&format!("/segments/{index}/leaf_hash_v2"), segment.hash())?;
    }
    for count in [1, 2, 3, 7] {
        file.expect(&format!("/spine_root_sav2/{count}"), spine_root(&segments[..count])?)?;
    }
    let vintage = json!({
        "fields": segments[2],
        "stored_leaf_hash_v1": segments[2].leaf().hash_under(1),
        "leaf_hash_v2_from_fields": segments[2].hash(),
    });
    file.expect_members("/mixed_vintage_segment", vintage)?;
    let path = |index, count| spine_path(&segments[..count], id(index));
    let sibling_counts = Vec::from_iter((0..7).map(|index| Some(path(index, 7)?.siblings.len())));
    let proofs = json!({
        "leaf_3_of_7": path(3, 7),
        "leaf_6_of_7_unpaired_path": path(6, 7),
        "leaf_0_of_1": path(0, 1),
        "expected_sibling_counts_for_7_leaves": sibling_counts,
    });
    file.expect_members("/inclusion_proofs_v2", proofs)
}

/// The components of the published episode.
pub(super) fn components() -> Components {
    published::components(&published::episode())
}

fn seal(file: &mut VectorFile) -> Result<()> {
    for (name, _, preimage) in structural_members() {
        file.expect(&format!("/structural_members/{name}"), sha3(preimage))?;
    }
    let all = components();
    let structural_manifest_hash = StructuralManifestHash::of(&[]);
    let sets = json!({
        "signals": signals(),
        "signal_manifest_v2": {
            "five_members_any_order": all.signal_manifest_hash,
            "empty": SignalManifestHash::of(&[]),
        },
        "exclusion_v2": {"empty": all.exclusion_hash},
        "structural_manifest_v1": {
            "seven_members_any_order": all.structural_manifest_hash,
            "empty": structural_manifest_hash,
            "with_branch_terminus_removed":
                StructuralManifestHash::of(&Structure::published().members()[1..]),
        },
    });
    file.expect_members("", sets)?;
    let roots = json!({
        "hash": all.root_v2(),
        "with_empty_structural_manifest": Components { structural_manifest_hash, ..all }.root_v2(),
    });
    file.expect_members("/episode_root_v2", roots)
}

fn links(file: &mut VectorFile) -> Result<()> {
    let signal = |signal_type, weight, value| {
        serde_json::from_value::<Signal>(json!({
            "signal_type": signal_type, "signal_weight": weight, "signal_value": value, "computed_at": at(0),
        }))
    };
    let signals =
        [signal("SEMANTIC_SIMILARITY", 0.6, 0.91)?, signal("PARTICIPANT_OVERLAP", 0.4, 0.5)?];
    let asserted = published_link()?;
    let inferred = astp_links::Link {
        link_id: id(44),
        source_episode_root: file.get("/content_hashes_v2/source_episode_root_used")?,
        link_type: LinkType::References,
        link_strength: 0.736.try_into()?,
        is_inferred: true,
        inference_signals: signals.into(),
        inference_threshold: Some(0.7.try_into()?),
        retroactive: true,
        source_version: Some("1.0.0".into()),
        ..asserted.clone()
    };
    // The vector's type, RELATES_TO, is not one of §20's, so it replaces one of the same length.
    let mut preimage = inferred.preimage().as_ref().to_vec();
    let at = preimage.windows(10).position(|bytes| bytes == b"REFERENCES").context("no type")?;
    preimage[at..at + 10].copy_from_slice(b"RELATES_TO");
    let computed = json!({
        "link_signal_v2": signals.map(|signal| signal.hash()),
        "episode_link_v2_inferred_source_sealed": sha3(preimage),
        "episode_link_v2_asserted_neither_sealed": sha3(asserted.preimage()),
    });
    file.expect_members("/content_hashes_v2", computed)
}

fn witnesses(file: &mut VectorFile) -> Result<()> {
    for (index, secret) in WITNESS_SECRETS.into_iter().enumerate() {
        let pointer = format!("/witness_and_anchor_v2/witness_records/{index}");
        let key = SigningKey::from_bytes(&secret.parse::<Digest>()?.0);
        let record = json!(witness::Record::signed(file.get(&pointer)?, &key));
        for name in ["commitment_hash", "signature", "public_key", "public_key_fingerprint"] {
            file.expect(&format!("{pointer}/{name}"), &record[name])?;
        }
    }
    let anchor: Anchor = file.get("/witness_and_anchor_v2/anchor_inputs")?;
    file.expect("/witness_and_anchor_v2/anchor_commitment_v2", sha3(anchor.preimage()))
}
