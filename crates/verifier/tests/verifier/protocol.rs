//! What ASTP's Core and trust profiles ask of a verifier.

use astp_context::astp_core::protocol::audit::{CLOCK_RESET, Record};
use ctxseal_verifier::{Expectations, Verdict};
use encoding::{Digest, sha3};
use serde_json::{Value, json};

use crate::fixture::{Conversation, codes, verdict};

const TIED: &str = "1dda20e990cf757302e67f96173703a2a0f846feb2c6c0f34870a2e173aeed33";

fn contents(numbers: impl IntoIterator<Item = u8>) -> Vec<Digest> {
    numbers.into_iter().map(|n| sha3(format!("leaf-{n}"))).collect()
}

/// The version 1 seal of `CONFORMANCE-REPRODUCIBILITY.md` §6.
fn old_seal(ordering_version: u8, spine_root: &str, annotation: Option<[u8; 5]>) -> Value {
    let segment = |(index, hash)| json!({"sequence_index": index, "content_hash": hash});
    json!({
        "format": "astp-proof-of-record/1", "profile": "full",
        "episode_id": "550e8400-e29b-41d4-a716-446655440000",
        "seal": {"ordering_version": ordering_version, "spine_root": spine_root},
        "stored": {
            "segments": Vec::from_iter((0..).zip(contents(0..7)).map(segment)),
            "signal_content_hashes": contents(100..105),
            "resolved_signal_order": annotation.map(contents),
        },
    })
}

fn judged(document: impl serde::Serialize) -> Verdict {
    verdict(document, &Expectations::new())
}

#[test]
fn rp_005_rp_006_an_annotation_is_reported_admissible_or_not() {
    let admissible = judged(old_seal(1, TIED, Some([100, 103, 101, 102, 104])));
    assert!(admissible.ok() && codes(admissible.checks()).contains(&"signal_order"));
    let wrong = judged(old_seal(1, TIED, Some([100, 101, 103, 102, 104])));
    assert!(wrong.ok() && !codes(wrong.checks()).contains(&"signal_order"));
    assert_eq!(codes(wrong.warnings()), ["signal_order_ignored"]);
}

#[test]
fn rp_007_an_ordering_version_2_seal_ignores_a_stray_annotation() {
    let root = "3cdbc3f20a909338a55a5b9687d72ce4b6f74ad1d3784a377c91b1bba06f2491";
    let annotated = judged(old_seal(2, root, Some([100, 103, 101, 102, 104])));
    assert_eq!(annotated.root(), root.parse().ok());
    assert_eq!(annotated, judged(old_seal(2, root, None)));
}

#[test]
fn rp_008_found_by_search_irreproducible_and_too_many_are_three_outcomes() {
    let found = judged(old_seal(1, TIED, None));
    assert!(found.root() == TIED.parse().ok() && found.warnings().is_empty());
    let mut lost = old_seal(1, &sha3("x").to_string(), None);
    assert_eq!(codes(judged(&lost).failures()), ["hash_mismatch"]);
    lost["stored"]["signal_content_hashes"] = json!(contents(100..109));
    assert_eq!(codes(judged(&lost).failures()), ["too_many_signals", "hash_mismatch"]);
}

/// A verdict on an export whose last audit record was changed and hashed again.
fn with_last_record(change: impl FnOnce(&mut Record)) -> Verdict {
    let mut conversation = Conversation::new();
    let id = conversation.user("Erase me.");
    conversation.plain_reply("Done.");
    conversation.erase(id);
    let mut export = conversation.export();
    let audit = export.audit.as_mut().unwrap();
    let mut record = Record {
        delta_type: "NOTE".into(),
        delta_sequence: 2,
        episode_time: 2,
        prior_audit_hash: Some(audit[0].record_hash),
        ..audit[0].clone()
    };
    change(&mut record);
    record.record_hash = record.hash();
    audit.push(record);
    judged(export)
}

#[test]
fn g_4_a_backdated_and_rehashed_audit_chain_fails() {
    let backdate =
        |record: &mut Record| record.wall_clock_time = "2020-01-01T00:00:00Z".parse().unwrap();
    assert!(with_last_record(|_| ()).ok());
    for verdict in [with_last_record(backdate), with_last_record(|record| record.episode_time = 1)]
    {
        assert_eq!(codes(verdict.failures()), ["broken_audit_chain"]);
    }
    let admitted = with_last_record(|record| {
        backdate(record);
        record.delta_type = CLOCK_RESET.into();
    });
    assert!(admitted.ok());
    assert_eq!(codes(admitted.warnings()), ["clock_reset"]);
}

#[test]
fn g_40_sealed_at_with_no_seal_record_is_no_crystal() {
    let mut conversation = Conversation::new();
    let (entry, reply) = (conversation.user("Hello."), conversation.reply("Hello."));
    let proofs = [
        json!(conversation.export()),
        json!(conversation.entry_proof(entry)),
        json!(conversation.message_proof(reply)),
    ];
    for mut proof in proofs {
        let sealed_at = proof["seal"]["sealed_at"].clone();
        proof["seal"] = json!({"sealed_at": sealed_at, "spine_root": null});
        assert_eq!(codes(judged(&proof).failures()), ["NO_CRYSTAL"]);
        proof["seal"] = Value::Null;
        assert_eq!(codes(judged(&proof).failures()), ["malformed"]);
        proof["sealed_at"] = sealed_at;
        assert_eq!(codes(judged(&proof).failures()), ["NO_CRYSTAL"]);
    }
}
