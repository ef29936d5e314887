//! The commands of ASTP's Core and trust profiles.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, has, text};

fn episode(sandbox: &Sandbox) -> String {
    text(&sandbox.json("add refund-policy.md --to agent")["episode_id"])
}

#[test]
fn a_seal_waits_for_its_witness_and_is_then_signed_and_ledgered() {
    let sandbox = Sandbox::new();
    for step in ["init", "config min_counter_signatures 1", "keygen notary.pem", "keygen root.pem"]
    {
        sandbox.ok(step);
    }
    let id = episode(&sandbox);
    assert_eq!(sandbox.json(format!("seal {id} --posture none"))["status"], "SEALING");
    assert!(sandbox.ok("list").contains("sealing"));
    sandbox.refuses(1, format!("seal {id} --posture none"), "G-11");
    sandbox.ok(format!("export {id} --profile attested -o seal.json"));
    sandbox.ok("witness seal.json --key notary.pem --as notary -o seal.json");
    assert_eq!(sandbox.json("witness seal.json --import")["status"], "SEALED");

    assert_eq!(sandbox.json(format!("sign {id} --key root.pem"))["key"]["key_version"], 1);
    assert_eq!(sandbox.json(format!("ledger {id}"))["ledger"][6]["operation"], "EPISODE_SEAL");
    assert_eq!(sandbox.json("check")["ledger_entries"], 7);
}

#[test]
fn every_store_refuses_what_astp_forbids() {
    let sandbox = Sandbox::new();
    let add = "add refund-policy.md --to agent --no-salt";
    sandbox.ok("record refund.jsonl");
    sandbox.refuses(1, add, "needs a classification");
}

#[test]
fn a_chain_is_trusted_through_the_log_and_fails_once_changed() {
    let sandbox = Sandbox::new();
    let [a, b] = [episode(&sandbox), episode(&sandbox)];
    sandbox.ok(format!("seal {a} --posture none"));
    sandbox.ok(format!("seal {b} --posture none"));
    sandbox.refuses(1, format!("chain {a} {b}"), "no usable link");
    sandbox.ok(format!("link add {b} {a} --type CONTINUES_FROM"));
    sandbox.ok(format!("chain {a} {b} -o chain.json"));
    sandbox.write("policy", format!("log {}\nquorum none\n", sandbox.ok("log key").trim()));
    let verdict = sandbox.json("verify chain.json --policy policy");
    assert!(verdict["trusted"] == true && has(&verdict["checks"], "chain_root"));
    assert_eq!(verdict["warnings"], json!([]));
    sandbox.ok("keygen notary.pem");
    assert_eq!(sandbox.failures("chain.json --key notary.pem.pub"), ["unsigned"; 2]);

    let (chain, zeros) = (sandbox.read("chain.json"), json!("0".repeat(64)));
    for (pointer, value, code) in [
        ("/chain/chain_root", &zeros, "broken_chain"),
        ("/chain/links/1/inclusion_proof/leaf_hash", &zeros, "broken_chain"),
        ("/episodes/1/cross_reference/link_type", &json!("SUPERSEDES"), "broken_chain"),
        ("/episodes/0/seal/context_manifest_hash", &zeros, "hash_mismatch"),
        ("/chain/links/0/anchor_receipt/commitment_hash", &zeros, "foreign_log_leaf"),
        (
            "/chain/links/0/anchor_receipt/log_timestamp",
            &json!("2020-01-01T00:00:00Z"),
            "foreign_log_leaf",
        ),
        ("/chain/links/0/anchor_receipt", &Value::Null, "foreign_log_leaf"),
    ] {
        let mut changed: Value = serde_json::from_str(&chain).unwrap();
        *changed.pointer_mut(pointer).unwrap() = value.clone();
        sandbox.write("changed.json", changed.to_string());
        assert_eq!(sandbox.failures("changed.json"), [code], "{pointer}");
    }
}

#[test]
fn a_chains_link_must_bind_each_end_that_was_sealed_before_it() {
    let sandbox = Sandbox::new();
    let [a, b] = [episode(&sandbox), episode(&sandbox)];
    sandbox.ok(format!("link add {b} {a} --type CONTINUES_FROM"));
    sandbox.ok(format!("seal {a} --posture none"));
    sandbox.ok(format!("seal {b} --posture none"));
    sandbox.ok(format!("chain {a} {b} -o chain.json"));
    sandbox.ok("verify chain.json");
    for end in 0..2 {
        let mut chain: Value = serde_json::from_str(&sandbox.read("chain.json")).unwrap();
        chain["episodes"][end]["seal"]["sealed_at"] = json!("2020-01-01T00:00:00Z");
        chain["episodes"][end]["seal"]["closed_at"] = json!("2020-01-01T00:00:00Z");
        sandbox.write("changed.json", chain.to_string());
        assert_eq!(sandbox.failures("changed.json"), ["broken_chain"]);
    }
}

#[test]
fn a_count_of_segments_that_the_anchor_contradicts_is_warned_of() {
    let (sandbox, id, _) = Sandbox::sealed();
    let mut proof = sandbox.json(format!("export {id} --profile attested"));
    proof["seal"]["leaf_count"] = json!(77);
    sandbox.write("proof.json", proof.to_string());
    assert!(has(&sandbox.json("verify proof.json")["warnings"], "log_position"));
}
