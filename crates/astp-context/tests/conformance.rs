//! The vectors of ASTP's `CONFORMANCE-CONTEXT.md`, each with its failure conditions.

#[expect(dead_code, reason = "it also serves the tests of astp-core")]
mod fixture;
mod published;

use astp_context::{astp_core::protocol::audit::Stamp, *};
use encoding::json;
use published::*;
use serde_json::json;

const ENTRY_3: &str = "4f45678a1893131e24d4afddd1350fbfcc7ce3f7cb5fe4ec893c76e58ff92704";
const ENTRY_6: &str = "0dbaaff8a22a5d772c49350bb94fc6fa825a635660fb128c2420bdff070d4cc3";
const TREE_ROOT: &str = "e730a2153f39eb61b27888528000ffdc0b88a94a24f3daf29300126a9d42acc1";
const MANIFEST: &str = "94e7681209cb0315427622aee9b22abf832e5e35ba653cf7e692faa413e75df7";
const ROOT_V3: &str = "22675041b1af6243fe8c72f318ca853a6e775073355c718116c9ac0d19fe0e88";
const PLAIN_DATE: &str = "4ae9d00037107b8d1ed647f47bf2e4c97311929b4c5d6dd2a57b678fffb5c772";
const SALTED_DATE: &str = "f94cc9f2c956d78e7a1c9c17ac6ae74580da6a8cb8256d923f012afa8b0e501a";

#[track_caller]
fn is(hash: impl ToString, hex: &str) {
    assert_eq!(hash.to_string(), hex);
}

fn hashes(episode: &Episode) -> Vec<EntryHash> {
    entry_hashes(EPISODE, &episode.entries).unwrap()
}

fn root_v3(episode: &Episode, posture: Posture) -> EpisodeRoot {
    preimage_v3(&components(episode), Manifest::of(posture, &hashes(episode)).hash()).finish()
}

fn seal(episode: &Episode) -> Result<Seal, Violation> {
    episode.seal(Posture::DeclaredOnly, "2026-01-01T00:30:00Z".parse().unwrap())
}

fn export(episode: Episode) -> ProofOfRecord {
    let seal = seal(&episode).unwrap();
    ProofOfRecord::full(episode, seal)
}

fn codes(findings: Findings) -> Vec<&'static str> {
    assert_eq!(findings.intact_root().is_some(), findings.violations().is_empty());
    findings.violations().iter().map(Violation::code).collect()
}

/// Reads entry `k` back from JSON with one member changed.
fn with(k: u64, member: &str, value: serde_json::Value) -> Result<Entry, json::Error> {
    let mut stored = json!(entry(k));
    stored[member] = value;
    json::from_str(&stored.to_string())
}

#[test]
fn cc_001_plain_content_commitment() {
    let hash = commit(None, PDF).unwrap();
    is(hash, "9fbce78d71635571ef48ac04c99f1f340ac5141749f62bde5a77b425192d0baf");
    assert_ne!(commit(None, const_hex::encode(PDF).as_bytes()), Ok(hash));
    assert_ne!(commit(None, PDF.trim_ascii()), Ok(hash));
}

#[test]
fn cc_002_salted_content_commitment() {
    is(commit(Some(&salt()), BIRTH_DATE).unwrap(), SALTED_DATE);
    is(commit(None, BIRTH_DATE).unwrap(), PLAIN_DATE);
    for length in [0, 31, 33] {
        assert!("00".repeat(length).parse::<Salt>().is_err());
    }
    let mut provision = Provision::new(EntryType::Retrieval, "agent");
    provision.pii_classification = Some(Classification::LowEntropyPersonal);
    assert_eq!(provision.check(), Ok(()));
    provision.salted = false;
    assert_eq!(provision.check(), Err(Violation::Unsalted));
}

#[test]
fn a_streamed_commitment_equals_the_hash_of_its_preimage() {
    let (salt, content) = (salt(), vec![9; 5000]);
    for salt in [None, Some(&salt)] {
        let mut committer = Committer::new(salt, 5000).unwrap();
        content.chunks(77).for_each(|chunk| committer.update(chunk));
        assert_eq!(committer.finish(), Ok(ContentHash::preimage(salt, &content).finish()));
    }
    assert_eq!(Committer::new(None, 1).unwrap().finish(), Err(Violation::ContentLength));
    assert_eq!(Committer::new(None, 1 << 32).err(), Some(Violation::ContentTooLong));
}

#[test]
fn cm_001_empty_manifest_is_defined() {
    let mut episode = episode();
    episode.entries.clear();
    assert_eq!(Manifest::of(Posture::None, &[]).root, None);
    is(
        Manifest::of(Posture::None, &[]).hash(),
        "66be9e2d4febffe1afb2afb2e388aec945777f4f8b1ef58c1a5a234ea9eedb5d",
    );
    is(
        Manifest::of(Posture::DeclaredOnly, &[]).hash(),
        "0bcf1339549cd0673d1776d198b856dba92987798b0ba9c9838ee1a936076e7d",
    );
    is(
        root_v3(&episode, Posture::None),
        "490fb1f566a5ef75640f54d6d5550bd7706073809902d18348a870f188fd6882",
    );
    assert!(codes(export(episode).check()).is_empty());
}

#[test]
fn cm_002_entry_hash_binds_its_claims_and_nothing_else() {
    let hash = entry(1).hash(None);
    is(hash, "b08d864e0d6d41321cecbd90483ee1396ece80368f72ca496f772dfd04f85663");
    for member in [
        "source_ref",
        "content_ref",
        "salt_ref",
        "pii_classification",
        "schema_version",
        "erasure_state",
    ] {
        assert_eq!(with(1, member, json!("tombstoned")).unwrap().hash(None), hash, "{member}");
    }
    for (member, value) in [
        ("entry_id", json!(id(1))),
        ("episode_id", json!(id(1))),
        ("entry_type", json!("external")),
        ("provided_to", json!("agent-β")),
        ("provided_at", json!("2026-01-01T00:01:00.124Z")),
        ("provided_before_sequence_index", json!(null)),
        ("content_hash", json!(PLAIN_DATE)),
        ("salted", json!(true)),
        ("verifiability_at_seal", json!("attested")),
        ("media_type", json!("")),
        ("source_version_hash", json!(PLAIN_DATE)),
    ] {
        assert_ne!(with(1, member, value).unwrap().hash(None), hash, "{member}");
    }
    assert_ne!(Entry { capture: Capture::DeclaredIncomplete, ..entry(1) }.hash(None), hash);
    assert_ne!(entry(1).hash(Some(hash)), hash);
}

#[test]
fn cm_002a_declared_incomplete_entry() {
    is(entry(6).hash(None), ENTRY_6);
    assert!(with(6, "content_hash", json!(PLAIN_DATE)).is_err());
    assert!(with(6, "salted", json!(true)).is_err());
    assert!(with(6, "verifiability_at_seal", json!("attested")).is_err());
    assert!(with(1, "verifiability_at_seal", json!(null)).is_err());
    assert!(with(1, "content_hash", json!(null)).is_err());
}

#[test]
fn cm_003_manifest_is_order_independent() {
    let mut hashes = hashes(&episode());
    let manifest = Manifest::of(Posture::DeclaredOnly, &hashes);
    is(manifest.root.unwrap(), TREE_ROOT);
    is(manifest.hash(), MANIFEST);
    let tree = ContextTree::new(&hashes);
    let positions: Vec<_> =
        hashes.iter().map(|hash| tree.inclusion(*hash).unwrap().leaf_index).collect();
    assert_eq!(positions, [4, 3, 1, 5, 2, 0, 6]);
    hashes.reverse();
    is(Manifest::of(Posture::DeclaredOnly, &hashes).hash(), MANIFEST);
    is(
        Manifest::of(Posture::AllExternal, &hashes).hash(),
        "68c1bc568cd1b4967dc8214a450dbb2e8a185841cddd76c5472451dfa70dcf92",
    );
    hashes.remove(5);
    is(
        Manifest::of(Posture::DeclaredOnly, &hashes).hash(),
        "54a733a5c6592d150f5374cb1327a44a72e2fd45a67ca20d07bda2a4cb4d5004",
    );
}

#[test]
fn cm_004_one_entry_proven_without_the_others() {
    let episode = episode();
    let inclusion = ContextTree::new(&hashes(&episode)).inclusion(entry(3).hash(None)).unwrap();
    assert_eq!(
        json!(inclusion),
        json!({
            "leaf_index": 1, "leaf_count": 7, "entry_hash": ENTRY_3, "context_tree_root": TREE_ROOT,
            "siblings": [
                "5c2e34164e93e1de4d62b5b498cb1c6cfb5e456627f26cae21e1ad0140228ae9",
                "f6d2ee6739f138deff2724d247ae8ceb5e70b112f1b74bbd5d929af5cff06429",
                "d5c030cda42f4363eac47a200e2055334f4507f42de83ca1fb3b1373c6cc2f08",
            ],
        })
    );
    let mut seal = seal(&episode).unwrap();
    seal.structural_manifest_hash = components(&episode).structural_manifest_hash;
    seal.episode_root_hash = ROOT_V3.parse().unwrap();
    let proof = EntryProof::new(seal, entry(3), inclusion);
    is(proof.check().intact_root().unwrap(), ROOT_V3);

    let failures = |change: &dyn Fn(&mut EntryProof)| {
        let mut proof = proof.clone();
        change(&mut proof);
        codes(proof.check())
    };
    for index in [0, 2, 3, 4, 5, 6, 7, 9] {
        assert!(!failures(&|proof| proof.proof.leaf_index = index).is_empty());
    }
    for posture in [Posture::AllExternal, Posture::None] {
        assert_eq!(failures(&|proof| proof.seal.capture_posture = posture), ["hash_mismatch"; 2]);
    }
    for count in [5, 6, 8] {
        assert_eq!(failures(&|proof| proof.proof.leaf_count = count), ["count_mismatch"]);
        assert_eq!(
            failures(
                &|proof| (proof.proof.leaf_count, proof.seal.context_entry_count) = (count, count)
            ),
            ["hash_mismatch"; 2]
        );
    }
}

#[test]
fn cm_005_a_resolving_entry_binds_the_resolved_entrys_hash() {
    let original = hashes(&episode());
    is(original[5], ENTRY_6);
    is(original[6], "eb174452baa2d2eb6ba47329dec7af36150cc07c669cd3fc92c5cb696102a643");
    let mut changed = episode();
    changed.entries[5].provided_to = "another".into();
    assert_ne!(hashes(&changed)[6], original[6]);

    let incomplete_resolver = Entry { entry_id: id(0x300), resolves: Some(id(0x205)), ..entry(6) };
    for target in [id(0x999), id(0x200), id(0x300), id(0x206)] {
        let entries = [
            entry(1),
            entry(6),
            incomplete_resolver.clone(),
            Entry { resolves: Some(target), ..entry(7) },
        ];
        assert_eq!(entry_hashes(EPISODE, &entries), Err(Violation::BadResolution(id(0x206))));
    }
}

#[test]
fn cm_006_erasure_is_content_plane_and_witnessed() {
    let mut episode = episode();
    let erased = &mut episode.entries[2];
    (erased.side.content_ref, erased.side.salt_ref) =
        (Some("blob://ctx/e3".into()), Some("salt://ctx/e3".into()));
    erased.erase().unwrap();
    assert!(
        erased.is_erased() && erased.side.content_ref.is_none() && erased.side.salt_ref.is_none()
    );
    is(erased.hash(None), ENTRY_3);
    is(Manifest::of(Posture::DeclaredOnly, &hashes(&episode)).hash(), MANIFEST);
    is(root_v3(&episode, Posture::DeclaredOnly), ROOT_V3);

    let tombstone = Tombstone {
        tombstone_id: id(0x400),
        episode_id: EPISODE,
        entry_id: id(0x202),
        entry_hash: hashes(&episode)[2],
        erased_at: "2026-01-01T01:00:00.123000Z".parse().unwrap(),
        erasure_authority: "GDPR-Art17".into(),
        erasure_request_id: "dsr-2026-0142".into(),
        erased_by: "privacy-officer".into(),
    };
    is(tombstone.hash(), "05dac249ff0fcbd8f9022f3e57e173821541b20f0b2af54d1f65d168276ef384");

    let stamp = Stamp {
        audit_id: id(0x500),
        agent_id: "a",
        session_id: id(0x501),
        at: tombstone.erased_at,
    };
    let mut proof = export(episode);
    proof.audit = Some(vec![tombstone.append_event().after(None, stamp).unwrap()]);
    proof.codicils = Some(vec![tombstone.codicil()]);
    let failures = |change: fn(&mut ProofOfRecord)| {
        let mut proof = proof.clone();
        change(&mut proof);
        codes(proof.check())
    };
    fn side(proof: &mut ProofOfRecord) -> &mut SideChannel {
        &mut proof.stored.as_mut().unwrap().context_entries[2].side
    }
    assert!(failures(|_| ()).is_empty());
    assert!(failures(|proof| (proof.codicils, proof.audit) = (None, None)).is_empty());
    assert_eq!(failures(|proof| proof.audit = None), ["unchained_codicil", "missing_tombstone"]);
    assert_eq!(
        failures(|proof| proof.codicils = Some(vec![])),
        ["missing_codicil", "missing_tombstone"]
    );
    assert_eq!(
        failures(|proof| side(proof).erasure_state = ErasureState::Present),
        ["stray_tombstone"]
    );
    assert_eq!(
        failures(|proof| side(proof).salt_ref = Some("salt://ctx/e3".into())),
        ["half_erased"]
    );
    assert_eq!(
        failures(|proof| side(proof).content_ref = Some("blob://ctx/e3".into())),
        ["half_erased"]
    );
    assert_eq!(entry(6).erase(), Err(Violation::NothingToErase(id(0x205))));
}

#[test]
fn cm_007_a_salted_commitment_confirms_no_guess_once_the_salt_is_gone() {
    let opening = |salt: Option<Salt>, hash: &str| {
        let opens = |day: &u8| {
            commit(salt.as_ref(), format!("1979-03-{day:02}").as_bytes()).unwrap().to_string()
                == hash
        };
        (1..=31).find(opens)
    };
    assert_eq!(opening(None, PLAIN_DATE), Some(14));
    assert_eq!(opening(Some(salt()), SALTED_DATE), Some(14));
    assert_eq!(opening(None, SALTED_DATE), None);
    for byte in 0..=255 {
        assert_eq!(opening(Some([byte; 32].into()), SALTED_DATE), None);
    }
}

#[test]
fn cm_008_an_external_entry_verifies_without_a_fetch() {
    for source in [
        r#"https://rates.example/sheet?date=2026-01-01 status=200 etag="7f3a""#,
        "https://rates.example/sheet?date=2026-01-02 status=404",
    ] {
        is(
            with(4, "source_ref", json!(source)).unwrap().hash(None),
            "e88d185230ffbe206d333f59f4156fb7337b5ced90083e9b704727c73dea0397",
        );
    }
}

#[test]
fn cm_009_safe_only_together() {
    let mut episode = episode();
    let content_hash = commit(None, BIRTH_DATE).unwrap();
    episode.entries[2].capture =
        Capture::Captured { content_hash, salted: false, verifiability: Verifiability::Verifiable };
    assert!(seal(&episode).is_ok());
    episode.entries[2].side.pii_classification = Some("low_entropy_personal".into());
    assert_eq!(seal(&episode), Err(Violation::Unsalted));
}

#[test]
fn cm_010_a_version_2_seal_is_unchanged_by_context_entries() {
    let mut episode = episode();
    let root = components(&episode).root_v2();
    is(root, "f0511b4d1be172554b9f87ec64d400d24a1409f1742ad72f628bf5ab7b7d33f0");
    assert_ne!(root_v3(&episode, Posture::DeclaredOnly), root);
    episode.entries.clear();
    assert_eq!(components(&episode).root_v2(), root);
}

#[test]
fn er3_001_six_field_root_selected_by_spine_algorithm_version_3() {
    let episode = episode();
    let components = components(&episode);
    is(components.spine_root, "4420e38a22409317822ac14e3d5bc8069e6556c0fc08928290f76d23396daa01");
    is(
        components.signal_manifest_hash,
        "70dbc8e8f2e87b63e49187979b14ad56ba11219b42be132015c23dcad36acb43",
    );
    is(
        components.exclusion_hash,
        "ddea405cc1729ebf63d93b16d723873ad02f9f64af3cc159bf86e5f999b02ce1",
    );
    is(root_v3(&episode, Posture::DeclaredOnly), ROOT_V3);
    let mut record = json!(seal(&episode).unwrap());
    record.as_object_mut().unwrap().retain(|member, _| member.contains("version"));
    assert_eq!(
        record,
        json!({"spine_algorithm_version": 3, "ordering_version": 2, "hash_version": 2})
    );
}

#[test]
fn g41_001_posture_required_and_an_undeclared_gap_blocks_the_seal() {
    let mut proof = export(episode());
    proof.seal.capture_posture = None;
    assert_eq!(Seal::try_from(proof.seal.clone()), Err(Violation::MissingPosture));
    assert_eq!(codes(proof.check()), ["missing_posture"]);
    assert!(with(1, "capture_state", json!("pending")).unwrap_err().to_string().contains("G-41"));
}

#[test]
fn an_entry_is_bound_to_the_next_segment_of_its_own_recipient() {
    let positions = Positions::new([("é", 0), ("other", 1), ("é", 3)]);
    let bound = [0, 1, 3, 4].map(|next| positions.provided_before("e\u{301}", next));
    assert_eq!(bound, [Some(0), Some(3), Some(3), None]);
}
