//! ARP records and snapshots.

use serde_json::json;

use crate::sandbox::{Sandbox, text};

#[test]
fn a_snapshot_has_one_root_in_any_layout_and_proves_each_record() {
    let sandbox = Sandbox::new();
    let records: Vec<serde_json::Value> = sandbox
        .read("records.jsonl")
        .lines()
        .rev()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    sandbox.write("array.json", format!("{:#}", json!(records)));
    let snapshot = sandbox.json("arp root records.jsonl");
    assert_eq!((&sandbox.json("arp root array.json"), &snapshot["count"]), (&snapshot, &json!(3)));
    assert_eq!(sandbox.json("arp check array.json")["hashes_recomputed"], 3);

    sandbox.ok("arp prove records.jsonl notes:3 -o proof.json");
    assert_eq!(
        sandbox.json(format!("verify proof.json --root {}", text(&snapshot["root"])))["trusted"],
        true
    );
    sandbox.write("one.json", records[0].to_string());
    assert_eq!(
        sandbox.json("arp hash one.json")["sha256"],
        records[0]["provenance"]["content_sha256"]
    );
    assert_eq!(sandbox.json("verify one.json")["trusted"], false);
    assert_eq!(
        sandbox.json(format!("verify one.json --root {}", sandbox.ok("arp root one.json").trim()))
            ["trusted"],
        true
    );
    assert_eq!(
        sandbox.failures(format!("one.json --root {}", text(&snapshot["root"]))),
        ["root_mismatch"]
    );
    assert_eq!(
        sandbox.json("arp diff records.jsonl one.json")["removed"],
        json!(["notes:1", "notes:2"])
    );
}

#[test]
fn a_fault_is_named_by_its_line_and_ref() {
    let sandbox = Sandbox::new();
    let sample = sandbox.read("records.jsonl");
    for (from, to, status, message) in [
        ("30 days", "90 days", 1, "line 2, ref notes:2: `content_sha256` is stated as"),
        ("notes:3", "notes:1", 1, "line 3"),
        ("training", "a|b", 1, "line 3, ref notes:3: `privacy` holds"),
        ("\"T2\"", "2", 2, "line 3, ref notes:3: at /trust_tier"),
    ] {
        sandbox.write("changed.jsonl", sample.replace(from, to));
        sandbox.refuses(status, "arp root changed.jsonl", message);
        assert!(sandbox.exits(1, "arp check changed.jsonl").0.contains(message));
    }
    sandbox.write("long.json", r#"{"structured": {"n": 9007199254740993}}"#);
    assert!(sandbox.exits(0, "arp hash long.json").1.contains("rounded"));
}
