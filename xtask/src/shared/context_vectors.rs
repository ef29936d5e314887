//! ASTP's `context-commitment.json`.

use anyhow::{Context, Result};
use astp_context::{
    ContextTree, Entry, Manifest, Posture, Salt, Tombstone, commit, entry_hashes, preimage_v3,
};
use encoding::sha3;
use serde_json::{Value, json};

use super::{Run, seal_vectors::components, vector_file::VectorFile};
use crate::{
    fixture::{EPISODE, Structure, at},
    vectors::published,
};

const INPUTS: &[&str] = &[
    "/content_hashes_v1/plain_pdf/content_hex",
    "/content_hashes_v1/plain_rate_sheet/content_hex",
    "/content_hashes_v1/plain_tool_output/content_hex",
    "/content_hashes_v1/plain_recovered_guidance/content_hex",
    "/content_hashes_v1/salted_low_entropy_dob/salt_hex",
    "/entries/1/source_version_hash",
    "/entries/2/source_version_hash",
    "/entries/4/source_version_hash",
    "/entries/6/source_version_hash",
];

pub(super) fn check(run: &Run) -> Result<()> {
    let mut file = VectorFile::open(run, "context-commitment.json")?;
    for part in [contents, entries, seals] {
        part(&mut file)?;
    }
    file.close(&[("they are inputs", INPUTS)])
}

fn contents(file: &mut VectorFile) -> Result<()> {
    let cases: serde_json::Map<_, _> = file.get("/content_hashes_v1")?;
    for (name, case) in cases.iter().filter(|(_, case)| case.is_object()) {
        let content = match case["content_utf8"].as_str() {
            Some(text) => text.into(),
            None => const_hex::decode(case["content_hex"].as_str().context("no content")?)?,
        };
        let salt = case["salt_hex"].as_str().map(const_hex::decode_to_array).transpose()?;
        let hash = commit(salt.map(Salt::from).as_ref(), &content)?;
        file.expect(&format!("/content_hashes_v1/{name}/hash"), hash)?;
    }
    Ok(())
}

fn entries(file: &mut VectorFile) -> Result<()> {
    let mut entries: Vec<Entry> = file.get("/entries")?;
    let hashes = entry_hashes(EPISODE, &entries)?;
    for (index, hash) in hashes.iter().enumerate() {
        let content_hash = published::entry(index as u64 + 1).capture.content_hash();
        let computed = json!({"entry_hash": hash, "content_hash": content_hash});
        file.expect_members(&format!("/entries/{index}"), computed)?;
    }
    let resolves =
        json!({"declared_incomplete_entry_hash": hashes[5], "resolving_entry_hash": hashes[6]});
    file.expect_members("/resolves", resolves)?;

    let external = "/external_entry_provenance_is_outside_the_preimage";
    entries[3].side.source_ref = file.get(&format!("{external}/source_ref_changed_to"))?;
    let moved = json!({"entry_hash": hashes[3], "entry_hash_after": entries[3].hash(None)});
    file.expect_members(external, moved)?;

    entries[2].erase()?;
    let entry_hash = entries[2].hash(None);
    let tombstone = Tombstone { entry_hash, ..file.get("/erasure_v1/tombstone")? };
    let computed = json!({"entry_hash": entry_hash, "tombstone_hash": tombstone.hash()});
    file.expect_members("/erasure_v1/tombstone", computed)?;
    let manifest = Manifest::of(Posture::DeclaredOnly, &entry_hashes(EPISODE, &entries)?).hash();
    let erased = json!({
        "entry_hash_unchanged": entry_hash,
        "context_manifest_hash_unchanged": manifest,
        "episode_root_v3_unchanged": sha3(preimage_v3(&components(), manifest)),
    });
    file.expect_members("/erasure_v1", erased)
}

fn seals(file: &mut VectorFile) -> Result<()> {
    let mut episode = published::episode();
    episode.structural_members = Structure::published().members();
    let hashes = entry_hashes(EPISODE, &episode.entries)?;
    let base = episode.components()?;
    let seal = episode.seal(Posture::DeclaredOnly, at(0))?;
    let mut record = json!(seal);
    record["episode_id"] = json!(EPISODE);
    record["episode_root_v2"] = json!(base.root_v2());
    for parent in ["/episode_root_v3/seal_record", "/base_episode"] {
        let published: serde_json::Map<String, Value> = file.get(parent)?;
        for name in published.keys().filter(|name| *name != "source") {
            file.expect(&format!("{parent}/{name}"), &record[name])?;
        }
    }
    let unchanged = "/cm10_version_2_seal_is_unchanged_by_context_entries";
    file.expect(&format!("{unchanged}/episode_root_v2_of_the_same_episode"), base.root_v2())?;

    let manifest = |posture, hashes: &[_]| Manifest::of(posture, hashes).hash();
    let reversed = Vec::from_iter(hashes.iter().rev().copied());
    let manifests = json!({
        "declared_only_seven": seal.context_manifest_hash,
        "declared_only_seven_entries_in_reverse_insertion_order": manifest(Posture::DeclaredOnly, &reversed),
        "all_external_seven": manifest(Posture::AllExternal, &hashes),
        "declared_only_without_the_attested_retrieval":
            manifest(Posture::DeclaredOnly, &[&hashes[..1], &hashes[2..]].concat()),
        "empty_none": manifest(Posture::None, &[]),
        "empty_declared_only": manifest(Posture::DeclaredOnly, &[]),
    });
    file.expect_members("/context_manifest_v1", manifests)?;
    let roots = json!({
        "seven_entries_declared_only": seal.episode_root_hash,
        "empty_manifest_posture_none": sha3(preimage_v3(&base, manifest(Posture::None, &[]))),
    });
    file.expect_members("/episode_root_v3", roots)?;
    file.expect("/context_tree_v1/root_seven_entries", Manifest::of(Posture::None, &hashes).root)?;
    let proof = json!({
        "proof": ContextTree::new(&hashes).inclusion(hashes[2]),
        "context_manifest_hash": seal.context_manifest_hash,
        "episode_root_v3": seal.episode_root_hash,
    });
    file.expect_members("/inclusion_proof_v1", proof)
}
