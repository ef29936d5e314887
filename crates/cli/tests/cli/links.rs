//! Links and groups.

use std::{collections::BTreeSet, process::Stdio};

use serde_json::json;

use crate::sandbox::{Sandbox, has, text};

fn episodes<const N: usize>(sandbox: &Sandbox) -> [String; N] {
    std::array::from_fn(|_| text(&sandbox.json("add refund-policy.md --to agent")["episode_id"]))
}

#[test]
fn a_whole_lifecycle_emits_all_twelve_events_and_verifies_offline() {
    let sandbox = Sandbox::new();
    let [a, b, c] = episodes(&sandbox);
    let id = |arguments: String, member: &str| text(&sandbox.json(arguments)[member]);
    let continues = id(format!("link add {a} {b} --type continues-from"), "link_id");
    let informed =
        id(format!("link add {b} {c} --type SUPERSEDES --target-version 1.0.0"), "link_id");
    assert_eq!(
        sandbox.json(format!("link observe {informed} --version 2.0.0"))["health_state"],
        "VALID"
    );
    assert_eq!(
        sandbox.json(format!("link observe {informed} --version 1.1.0"))["health_state"],
        "STALE"
    );
    assert_eq!(sandbox.json(format!("link resume {a}"))["episodes"][1]["episode_id"], c);

    sandbox.ok(format!("link quarantine {informed} --reason doubt --ttl 0s"));
    assert_eq!(sandbox.json(format!("link resume {a}"))["episodes"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(format!("link list {a} --queue")), json!({"links": []}));
    assert_eq!(sandbox.json(format!("link list {b} --queue"))["links"][0]["link_id"], informed);
    assert!(sandbox.ok("link graph").contains("-.->|\"SUPERSEDES (QUARANTINED)\"|"));
    sandbox.ok(format!("seal {b} --posture none"));
    assert_eq!(sandbox.json("link sweep"), json!({"frozen": [continues], "escalated": [informed]}));
    assert_eq!(sandbox.json("link sweep"), json!({"frozen": [], "escalated": []}));
    sandbox.ok(format!("link resolve {informed} --as dissolved"));
    assert_eq!(sandbox.json(format!("link show {informed}"))["proofs"][1]["result"], "COMPLETE");

    let propose = |score| {
        sandbox.json(format!(
            "link propose {b} {a} --type INFORMED_BY --signal shared_artifact:1:{score}"
        ))
    };
    assert_eq!([&propose(0.5)["outcome"], &propose(0.95)["outcome"]], ["rejected", "accepted"]);
    let [first, second] = [0.8, 0.85].map(|score| text(&propose(score)["proposal_id"]));
    assert_eq!(sandbox.json(format!("link accept {first}"))["retroactive"], true);
    sandbox.ok(format!("link reject {second} --reason not_related"));
    sandbox.refuses(1, format!("link accept {second}"), "SG-004");

    sandbox
        .ok(format!("group role {} --role ARCHIVED", id(format!("group add g {b}"), "record_id")));
    // These two groups share the chain key `declaration:x:y:z`.
    for group in ["y:z --system x", "z --system x:y"] {
        for step in ["declare 1.0.0", "bump 1.1.0", "bump 2.0.0"] {
            sandbox.ok(format!("group {}", step.replace(' ', &format!(" {group} "))));
        }
    }
    assert_eq!(
        sandbox.json("group history z --system x:y")["proofs"][1]["change_classification"],
        "BREAKING"
    );

    let mut records = sandbox.json("link export");
    let types: BTreeSet<_> = records["audit"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| text(&record["delta_type"]))
        .collect();
    assert!(
        astp_links::EventType::ALL.iter().all(|event| types.contains(event.as_str())),
        "{types:?}"
    );
    sandbox.write("records.json", records.to_string());
    assert!(has(&sandbox.json("verify records.json")["checks"], "link_health"));
    assert_eq!(sandbox.json("check")["consistency_window_seconds"], 0);
    sandbox.ok(format!("export {b} -o sealed.json"));
    sandbox.ok("verify sealed.json");

    records["links"][1]["health_state"] = json!("VALID");
    sandbox.write("records.json", records.to_string());
    assert_eq!(sandbox.failures("records.json"), ["audit_disagrees"]);
    records["audit"][0]["prior_audit_hash"] = json!("GENESIS");
    sandbox.write("records.json", records.to_string());
    assert_eq!(sandbox.failures("records.json"), ["unsupported_audit_record"]);

    let database = rusqlite::Connection::open(sandbox.path(".ctxseal/ctxseal.db")).unwrap();
    database.execute_batch("UPDATE links SET record = replace(record, 'BROKEN', 'VALID')").unwrap();
    assert!(sandbox.exits(1, "check").0.contains(&informed));
}

#[test]
fn a_refused_operation_writes_nothing_names_its_rule_and_exits_1() {
    let sandbox = Sandbox::new();
    let [a, b] = episodes(&sandbox);
    let link = text(&sandbox.json(format!("link add {a} {b} --type CONTINUES_FROM"))["link_id"]);
    sandbox.ok(format!("group add g {a}"));
    sandbox.ok("group declare g 1.0.0");
    let unknown = "00000000-0000-4000-8000-000000000001";
    for (arguments, rule) in [
        (format!("link add {a} {b} --type BRANCHES_FROM"), "CEL-005"),
        (format!("link add {a} {unknown} --type REFERENCES"), "CEL-006"),
        (format!("link add {a} {a} --type REFERENCES"), "§20 →2"),
        (format!("link add {a} {b} --type REFERENCES --strength 1.5"), "§20 →1"),
        (format!("link resolve {link} --as CONFIRMED"), "LH-001"),
        (format!("link propose {a} {b} --type REFERENCES"), "SG-001"),
        (format!("link reject {unknown} --reason NOT_RELATED"), "SG-004"),
        (format!("group add g {a}"), "MR-003"),
        (format!("group role {unknown} --role ARCHIVED"), "MR-003"),
        ("group declare h 01.0.0".into(), "CD-002"),
        ("group bump g 1.0.0".into(), "CD-003"),
        ("group bump g 2.0.0 --from 1.5.0".into(), "CD-004"),
        ("group bump g 1.0.1 --change add_link_type".into(), "CD-005"),
    ] {
        sandbox.refuses(1, arguments, rule);
    }
}

#[test]
fn two_racing_processes_leave_exactly_one_winner() {
    let sandbox = Sandbox::new();
    let race = |rivals: [String; 2]| {
        let running = rivals.map(|rival| {
            sandbox.command(rival).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        });
        let mut statuses = running.map(|mut rival| rival.wait().unwrap().code());
        statuses.sort_unstable();
        assert_eq!(statuses, [Some(0), Some(1)]);
    };
    for _ in 0..10 {
        let [a, b] = episodes(&sandbox);
        race(
            ["CONTINUES_FROM", "SUPERSEDES"]
                .map(|link_type| format!("link add {a} {b} --type {link_type}")),
        );
        let record = text(&sandbox.json(format!("group add g {a}"))["record_id"]);
        race(["ARCHIVED", "REFERENCE"].map(|role| format!("group role {record} --role {role}")));
    }
    let report = sandbox.json("check");
    assert_eq!([&report["links"], &report["memberships"]], [10, 20]);
}
