//! The constructions of `astp-context`.

use anyhow::Result;
use astp_context::{ContentHash, Manifest, Posture, Salt, Tombstone, entry_hashes, preimage_v3};
use serde_json::json;

use super::{
    Case, Construction,
    published::{self, BIRTH_DATE, EPISODE, PDF, id, salt},
};

fn content(name: &str, salt: Option<Salt>, bytes: &[u8]) -> Case {
    Case::new(
        name,
        json!({"salt": salt, "content_hex": const_hex::encode(bytes)}),
        ContentHash::preimage(salt.as_ref(), bytes),
    )
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let episode = published::episode();
    let components = published::components(&episode);
    let hashes = entry_hashes(EPISODE, &episode.entries)?;
    let entries = episode.entries.iter().zip(1..).map(|(entry, number)| {
        let resolved = entry.resolves.map(|_| hashes[5]);
        Case::new(
            format_args!("entry {number}"),
            json!({"entry": entry, "resolves_entry_hash": resolved}),
            entry.preimage(resolved),
        )
    });
    let manifests = [0, 1, 7]
        .into_iter()
        .flat_map(|count| Posture::ALL.iter().map(move |posture| (count, *posture)))
        .map(|(count, posture)| {
            let manifest = Manifest::of(posture, &hashes[..count]);
            let inputs = json!({"capture_posture": posture, "entry_hashes": hashes[..count]});
            Case::new(format_args!("{count} entries, {posture}"), inputs, manifest.preimage())
                .with(json!({"context_tree_root": manifest.root}))
        });
    let root = |name, manifest: Option<Manifest>| {
        let manifest = manifest.map(|manifest| manifest.hash());
        let inputs = json!({
            "episode_id": EPISODE,
            "spine_root": components.spine_root,
            "signal_manifest_hash": components.signal_manifest_hash,
            "structural_manifest_hash": components.structural_manifest_hash,
            "exclusion_hash": components.exclusion_hash,
            "context_manifest_hash": manifest,
        });
        Case::new(
            name,
            inputs,
            manifest.map_or_else(
                || components.preimage_v2(),
                |manifest| preimage_v3(&components, manifest),
            ),
        )
    };
    let tombstone = Tombstone {
        tombstone_id: id(0x400),
        episode_id: EPISODE,
        entry_id: id(0x202),
        entry_hash: hashes[2],
        erased_at: "2026-01-01T01:00:00.123Z".parse()?,
        erasure_authority: "GDPR-Art17".into(),
        erasure_request_id: "dsr-2026-0142".into(),
        erased_by: "privacy-officer".into(),
    };
    Ok(vec![
        Construction {
            file: "astp/content",
            specification: "ASTP §4.8.3",
            rule: "SHA3-256(\"CONTEXT_CONTENT:v1:\" ‖ BYTES(content)), or with a salt \
                   SHA3-256(\"CONTEXT_CONTENT_SALTED:v1:\" ‖ BYTES(salt) ‖ BYTES(content))",
            cases: vec![
                content("CC-001", None, PDF),
                content("CC-002", Some(salt()), BIRTH_DATE),
                content("CM-007 plain", None, BIRTH_DATE),
                content("empty", None, b""),
                content("never normalized", None, "e\u{301}\r\n".as_bytes()),
            ],
        },
        Construction {
            file: "astp/entry",
            specification: "ASTP §5.7.3",
            rule: "SHA3-256(\"CONTEXT_ENTRY:v1:\" ‖ the twelve sealed fields \
                   ‖ HASH|NULL(resolves_entry_hash))",
            cases: entries.collect(),
        },
        Construction {
            file: "astp/manifest",
            specification: "ASTP §5.7.3",
            rule: "SHA3-256(\"CONTEXT_MANIFEST:v1:\" ‖ STRING(posture) ‖ UINT(n) ‖ HASH|NULL(the \
                   tree over the sorted entry hashes))",
            cases: manifests.collect(),
        },
        Construction {
            file: "astp/episode-root",
            specification: "ASTP §5.7",
            rule: "SHA3-256(\"EPISODE_ROOT:v2:\" ‖ UUID ‖ spine ‖ signals ‖ structure ‖ \
                   exclusions), or under \"EPISODE_ROOT:v3:\" with the context manifest last",
            cases: vec![
                root("CM-010", None),
                root("ER3-001", Some(Manifest::of(Posture::DeclaredOnly, &hashes))),
                root("CM-001", Some(Manifest::of(Posture::None, &[]))),
            ],
        },
        Construction {
            file: "astp/tombstone",
            specification: "ASTP §4.9.3",
            rule: "SHA3-256(\"ERASURE_TOMBSTONE:v1:\" ‖ UUID(tombstone) ‖ UUID(episode) ‖ \
                   UUID(entry) ‖ HASH ‖ TIMESTAMP ‖ STRING(authority) ‖ STRING(request) ‖ \
                   STRING(by))",
            cases: vec![
                Case::new("CM-006", json!(tombstone), tombstone.preimage())
                    .with(json!({"codicil": tombstone.codicil()})),
            ],
        },
    ])
}
