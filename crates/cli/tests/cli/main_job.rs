//! Record, seal, prove, erase and verify.

use std::fs::File;

use serde_json::json;

use crate::sandbox::{ADDRESS, ERASE, Sandbox, has, text};

#[test]
fn erasure_removes_the_bytes_and_moves_no_root() {
    let (sandbox, episode, root) = Sandbox::sealed();
    assert!(text(&sandbox.json("find Lane")["entries"][0]["entry_id"]).starts_with(ADDRESS));
    sandbox.ok(format!("prove {ADDRESS} --reveal -o before.json"));
    assert!(sandbox.store_holds("Example Lane"));

    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    assert!(!sandbox.store_holds("Example Lane"));
    assert_eq!(sandbox.json("find Lane")["entries"], json!([]));
    sandbox.refuses(1, format!("cat {ADDRESS}"), "was erased");
    sandbox.ok(format!("prove {ADDRESS} -o after.json"));
    sandbox.ok(format!("export {} -o record.json", &episode[..8]));
    for (file, check) in [
        ("before", "content_hash"),
        ("after", "erasure_witnessed"),
        ("record", "erasure_witnessed"),
    ] {
        let verdict = sandbox.json(format!("verify {file}.json --root {}", root.to_uppercase()));
        assert!(verdict["trusted"] == true && has(&verdict["checks"], check), "{verdict}");
    }
    assert_eq!(sandbox.json("check")["ok"], true);
}

#[test]
fn a_proof_discloses_only_what_was_asked_for() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let entries = &sandbox.json(format!("show {episode}"))["context_entries"];
    let plain = sandbox.ok(format!("prove {ADDRESS}"));
    for secret in [
        "orders/1042",
        "\"salt\"",
        "\"content\"",
        &text(&entries[0]["entry_id"]),
        &text(&entries[0]["content_hash"]),
    ] {
        assert!(!plain.contains(secret), "{secret}");
    }
    assert!(sandbox.ok(format!("prove {ADDRESS} --reveal")).contains("orders/1042"));
    let (attested, note) = sandbox.exits(0, format!("export {episode} --profile attested"));
    assert!(!attested.contains(ADDRESS) && !attested.contains("audit") && note.is_empty());
    assert!(sandbox.exits(0, format!("export {episode}")).1.contains("discloses"));
}

#[test]
fn content_opens_a_commitment_only_with_its_salt() {
    let sandbox = Sandbox::new();
    let added = sandbox.json("add refund-policy.md --to agent --no-retain");
    let (episode, entry) = (text(&added["episode_id"]), text(&added["entries"][0]["entry_id"]));
    sandbox.refuses(1, format!("prove {entry}"), "not sealed");
    sandbox.ok(format!("seal {episode} --posture declared-only"));
    assert!(!sandbox.store_holds("Refund a faulty"));
    sandbox.ok(format!("prove {entry} -o plain.json"));
    sandbox.ok(format!("prove {entry} --salt -o salt.json"));
    sandbox.ok(format!("export {episode} -o record.json"));

    let verdict = sandbox.json("verify salt.json --content refund-policy.md --explain");
    assert!(
        has(&verdict["checks"], "content_matches") && has(&verdict["not_checked"], "attested_only")
    );
    assert_eq!(
        (&verdict["trusted"], &verdict["explanation"][0]["name"]),
        (&json!(false), &json!("content_hash"))
    );
    assert_eq!(sandbox.failures("salt.json --content refund.jsonl"), ["content_mismatch"]);
    assert_eq!(sandbox.failures("plain.json --content refund-policy.md"), ["salt_needed"]);
    assert_eq!(sandbox.failures("record.json --content refund-policy.md"), ["salt_needed"]);
    assert_eq!(
        sandbox.failures(format!("record.json --root {}", "0".repeat(64))),
        ["root_mismatch"]
    );
}

#[test]
fn piped_bytes_come_back_unchanged() {
    let sandbox = Sandbox::new();
    let bytes = b"\xef\xbb\xbf\xff\0\r\n";
    sandbox.write("binary", bytes);
    let added = sandbox
        .command("--json add - --to agent")
        .stdin(File::open(sandbox.path("binary")).unwrap())
        .output()
        .unwrap();
    let entry = text(
        &serde_json::from_slice::<serde_json::Value>(&added.stdout).unwrap()["entries"][0]["entry_id"],
    );
    assert_eq!(sandbox.command(format!("cat {entry}")).output().unwrap().stdout, bytes);
}

#[test]
fn bad_input_names_its_place_and_leaves_the_store_as_it_was() {
    let sandbox = Sandbox::new();
    let good = r#"[{"role":"user","content":"Hi"}]"#;
    sandbox.write("bad.jsonl", format!("{good}\n[{{\"role\":\"user\",}}]"));
    sandbox.write("two.jsonl", format!("{good}\n{good}"));
    sandbox.refuses(2, "record bad.jsonl", "bad.jsonl: line 2, at /0: invalid JSON");
    sandbox.refuses(2, "check", "no store");

    let episode =
        text(&sandbox.json("record refund.jsonl --seal none")["episodes"][0]["episode_id"]);
    sandbox.refuses(2, "record two.jsonl bad.jsonl", "bad.jsonl: line 2");
    sandbox.refuses(
        2,
        "record two.jsonl --episode 00000000-0000-4000-8000-000000000001",
        "two.jsonl: line 2: a second conversation",
    );
    sandbox.refuses(1, "record refund.jsonl", "refund.jsonl: line 4: two entries have the id");
    sandbox.refuses(1, format!("add two.jsonl --to agent --episode {episode}"), "G-1");
    sandbox.refuses(
        1,
        "add two.jsonl --to agent --no-salt --classification low_entropy_personal",
        "G-42",
    );
    sandbox.refuses(2, "add two.jsonl missing --to agent", "missing: No such file");
    sandbox.refuses(2, format!("{ERASE} {ADDRESS} ffffffffffff"), "no entry or message has the id");
}

#[test]
fn verify_prints_a_line_for_each_file_and_exits_with_the_worst() {
    let (sandbox, episode, _) = Sandbox::sealed();
    sandbox.ok(format!("export {episode} -o record.json"));
    let (lines, _) = sandbox.exits(2, "--json verify record.json refund-policy.md record.json");
    assert_eq!(
        Vec::from_iter(lines.lines().map(|line| line.contains("\"ok\":true"))),
        [true, false, true]
    );
}
