//! The three protocols together, and witnesses.

use serde_json::{Value, json};

use crate::{
    sandbox::{ADDRESS, ERASE, Sandbox, has, text},
    server::Server,
};

fn entries(sandbox: &Sandbox, recorded: &Value) -> Value {
    sandbox.json(format!("show {}", text(&recorded["episodes"][0]["episode_id"])))["context_entries"].take()
}

#[test]
fn from_our_server_to_an_auditor_who_holds_only_a_proof_and_a_public_key() {
    let [owner, notary, auditor] = [(); 3].map(|()| Sandbox::new());
    let send = |from: &Sandbox, file, to: &Sandbox| to.write(file, from.read(file));
    Server::start(&owner).capture(&owner);
    let recorded = owner.json(
        "record transcript/call-full.json --key transcript/issuer-key.json --seal all_external",
    );
    assert_eq!(recorded["summary"]["verified"], json!({"attested result": 1}));
    let entry = &entries(&owner, &recorded)[0];
    assert_eq!(
        (&entry["entry_type"], &entry["source_version_hash"]),
        (&json!("retrieval"), &Value::Null)
    );
    let (episode, entry) = (text(&entry["episode_id"]), text(&entry["entry_id"]));

    owner.ok(format!("export {episode} --profile attested -o seal.json"));
    send(&owner, "seal.json", &notary);
    notary.ok("keygen notary.pem");
    notary.ok("witness seal.json --key notary.pem --as notary -o seal.json");
    send(&notary, "seal.json", &owner);
    assert_eq!(owner.json("witness seal.json --import")["added"], 1);
    assert_eq!(owner.json("witness seal.json --import")["added"], 0);

    owner.ok(format!("prove {entry} --reveal -o revealed.json"));
    assert!(owner.store_holds("Example Lane"));
    owner.ok(format!("{ERASE} {entry}"));
    assert!(!owner.store_holds("Example Lane"));
    owner.ok(format!("prove {entry} -o erased.json"));
    owner.ok(format!("export {episode} -o record.json"));
    owner.ok("check");

    send(&notary, "notary.pem.pub", &auditor);
    for (file, check) in [
        ("revealed.json", "content_hash"),
        ("erased.json", "erasure_witnessed"),
        ("record.json", "erasure_witnessed"),
    ] {
        send(&owner, file, &auditor);
        let verdict = auditor.json(format!("verify {file} --key notary.pem.pub"));
        assert!(verdict["trusted"] == true && has(&verdict["checks"], check), "{verdict}");
        assert_eq!(auditor.json(format!("verify {file}"))["trusted"], false);
    }
    assert!(!auditor.path(".ctxseal").exists() && !notary.path(".ctxseal").exists());
}

#[test]
fn only_a_valid_witness_of_this_root_under_a_key_given_is_trusted() {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.ok("keygen a.pem");
    sandbox.ok("keygen b.pem");
    sandbox.ok(format!("prove {ADDRESS} -o none.json"));
    sandbox.ok("witness none.json --key a.pem --as A -o one.json");
    sandbox.ok("witness one.json --key a.pem --as B -o same-key.json");
    sandbox.ok("witness same-key.json --key b.pem --as A --role auditor -o two.json");
    let both = "--key a.pem.pub --key b.pem.pub --witnesses 2";
    assert_eq!(sandbox.failures("none.json --key a.pem.pub"), ["unsigned"]);
    assert_eq!(sandbox.failures("one.json --key b.pem.pub"), ["unknown_signer"]);
    assert_eq!(sandbox.failures(format!("same-key.json {both}")), ["too_few_witnesses"]);
    assert_eq!(sandbox.failures("two.json --key a.pem.pub --witnesses 2"), ["too_few_witnesses"]);
    assert_eq!(sandbox.json(format!("verify two.json {both}"))["trusted"], true);

    sandbox.write("renamed.json", sandbox.read("one.json").replace(r#""A""#, r#""C""#));
    assert_eq!(sandbox.failures("renamed.json --key a.pem.pub"), ["bad_signature"]);
    sandbox.refuses(1, "witness renamed.json --key b.pem --as B", "nothing was signed");
    sandbox.refuses(1, "witness none.json --key a.pem --as refund-agent", "G-12");

    // Whoever holds a store seals another history under the same id.
    sandbox.ok(format!("--store other record refund.jsonl --episode {episode} --seal none"));
    let mut forged = sandbox.json(format!("--store other export {episode}"));
    forged["witnesses"] =
        serde_json::from_str::<Value>(&sandbox.read("one.json")).unwrap()["witnesses"].take();
    sandbox.write("forged.json", forged.to_string());
    assert_eq!(sandbox.failures("forged.json --key a.pem.pub"), ["foreign_witness"]);
    sandbox.refuses(1, "--store other witness one.json --import", "another episode or root");
}

#[test]
fn an_attested_result_that_fails_its_key_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("keygen issuer.pem");
    sandbox.ok("keygen other.pem");
    let mut result =
        sandbox.json("attested sign account.json --source crm --issuer i --key issuer.pem");
    sandbox.write("result.json", result.to_string());
    let bound = entries(
        &sandbox,
        &sandbox.json("record result.json --key issuer.pem.pub --bind-source-version"),
    );
    let attestation = result["_meta"]["ctxseal/attested-context"].take();
    assert_eq!(
        format!("sha256:{}", text(&bound[0]["source_version_hash"])),
        attestation["bundle_hash"]
    );

    result.as_object_mut().unwrap().remove("_meta");
    sandbox.write("stripped.json", result.to_string());
    sandbox.write("changed.json", sandbox.read("result.json").replace("Kettles", "Pans"));
    sandbox.refuses(1, "record result.json --key other.pem.pub", "signature does not verify");
    sandbox.refuses(1, "record stripped.json --key issuer.pem.pub", "no attestation");
    sandbox.refuses(1, "record changed.json --bind-source-version", "does not recompute");
    sandbox.refuses(
        1,
        "record result.json --bind-source-version --classification low_entropy_personal",
        "confirm a guess",
    );
    assert_eq!(
        sandbox.json("record changed.json")["summary"]["recorded"],
        json!({"tool_output": 1})
    );
}

#[test]
fn envelopes_are_always_checked_and_bound_only_on_request() {
    let sandbox = Sandbox::new();
    let (records, root) =
        (sandbox.read("records.jsonl"), sandbox.json("arp root records.jsonl")["root"].take());
    sandbox.write("twice.jsonl", records.repeat(2));
    for (flag, version) in [("", Value::Null), ("--bind-source-version", root)] {
        let entries = entries(&sandbox, &sandbox.json(format!("record twice.jsonl {flag}")));
        let versions =
            entries.as_array().unwrap().iter().map(|entry| &entry["source_version_hash"]);
        assert_eq!(Vec::from_iter(versions), [&version; 6]);
        assert!(entries[1]["entry_type"] == "retrieval" && entries[1]["source_ref"] == "notes:2");
    }
    sandbox.write("changed.jsonl", records.replace("Be brief", "Be rude"));
    sandbox.refuses(1, "record changed.jsonl", "line 3: the ARP envelope notes:3 is refused");
}
