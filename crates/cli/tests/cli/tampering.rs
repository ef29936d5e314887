//! Documents that must not verify.

use serde_json::{Value, json};

use crate::sandbox::{ADDRESS, ERASE, Sandbox, has};

#[test]
fn each_fault_in_a_proof_of_record_has_its_code() {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    let (full, attested) = (
        sandbox.json(format!("export {episode}")),
        sandbox.json(format!("export {episode} --profile attested")),
    );
    let (other_id, entry) =
        (json!("00000000-0000-4000-8000-000000000001"), "/stored/context_entries/0");
    for (document, pointer, value, code) in [
        (&attested, "/seal/spine_root", json!("0".repeat(64)), "hash_mismatch"),
        (&attested, "/profile", json!("full"), "missing_member"),
        (&full, "/profile", json!("attested"), "unexpected_member"),
        (
            &full,
            "/stored/context_entries/1",
            full.pointer(entry).unwrap().clone(),
            "duplicate_entry",
        ),
        (&full, "/seal/hash_version", json!(3), "unknown_version"),
        (&full, "/seal/capture_posture", json!("some"), "malformed"),
        (&full, &format!("{entry}/erasure_state"), json!("gone"), "malformed"),
        (&full, &format!("{entry}/erasure_state"), json!("tombstoned"), "missing_tombstone"),
        (&full, &format!("{entry}/episode_id"), other_id.clone(), "foreign_entry"),
        (&full, "/stored/segments/0/parent_node_id", other_id.clone(), "foreign_segment"),
        (&full, "/seal/sealed_at", json!("2001-01-01T00:00:00+00:00"), "sealed_before_closed"),
        (&full, "/codicils", json!([]), "missing_tombstone"),
        (&full, "/audit/0/agent_id", json!("other"), "broken_audit_chain"),
    ] {
        let mut document = document.clone();
        *document.pointer_mut(pointer).unwrap() = value;
        sandbox.write("changed.json", document.to_string());
        assert!(sandbox.failures("changed.json").iter().any(|failed| failed == code), "{pointer}");
    }

    sandbox.write(
        "changed.json",
        full.to_string().replace(r#""title":null"#, r#""title":null,"extra":{"a":1,"\u0061":2}"#),
    );
    assert_eq!(sandbox.failures("changed.json"), ["duplicate_key"]);

    let mut without_codicils: Value = full.clone();
    without_codicils.as_object_mut().unwrap().remove("codicils");
    sandbox.write("changed.json", without_codicils.to_string());
    assert!(has(&sandbox.json("verify changed.json")["warnings"], "erasure_unwitnessed"));
    sandbox.write("changed.json", without_codicils.to_string().replace("tombstoned", "present"));
    assert_eq!(sandbox.failures("changed.json"), ["missing_codicil"]);
}
