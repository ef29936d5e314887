//! Time stamps, with `openssl ts` as the authority on loopback.

use std::{
    fs,
    process::Command,
    sync::{Arc, atomic::Ordering::SeqCst},
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use scratch_authority::{Authority, NAME, Served as Stamping};
use serde_json::{Value, json};

use crate::{
    cosigning::Witness,
    sandbox::{ADDRESS, ERASE, Sandbox, has, text},
    served::{Served, conversation, post},
    server::agent,
};

impl Sandbox {
    /// Starts an authority, has the store use it, and copies its root to `root.pem`.
    pub(crate) fn use_an_authority(&self) -> Arc<Stamping> {
        let stamping = Authority::create().serve();
        self.write("root.pem", fs::read(stamping.authority.root()).unwrap());
        self.ok(format!("config timestamp_authority {}", stamping.url));
        stamping
    }

    /// The sizes of the checkpoints whose stamps or cosignatures a command's document carries.
    pub(crate) fn stamped_sizes(&self, command: impl AsRef<str>) -> Vec<u64> {
        let document: Value = serde_json::from_str(&self.ok(command)).unwrap();
        let stamps = document["log"]["stamps"].as_array().into_iter().flatten();
        stamps
            .map(|dated| text(&dated["checkpoint"]).lines().nth(1).unwrap().parse().unwrap())
            .collect()
    }

    /// Whether the report on `file` is green for a reader who has `root.pem`.
    fn is_green(&self, status: i32, file: &str) -> bool {
        self.exits(status, format!("report {file} --time-root root.pem")).0.contains(GREEN)
    }
}

const GREEN: &str = "verdict independent";

#[test]
fn one_setting_takes_a_page_from_amber_to_green() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let write_page = || sandbox.exits(0, format!("evidence --episode {episode} -o page.html")).1;
    assert!(
        write_page().contains("ctxseal config timestamp_authority digicert && ctxseal log stamp")
    );
    sandbox.refuses(2, "log stamp", "config timestamp_authority");
    let stamping = sandbox.use_an_authority();
    assert!(!sandbox.is_green(0, "page.html"));
    assert!(write_page().contains("  ctxseal log stamp"));

    let stamped = sandbox.json("log stamp");
    assert!(!write_page().contains("log stamp") && sandbox.is_green(0, "page.html"));
    let verdict = sandbox.json("verify page.html --time-root root.pem");
    assert_eq!(verdict["existed_by"]["time"], stamped["time"]);
    assert_eq!(
        (&verdict["existed_by"]["authority"], &verdict["trusted"]),
        (&json!(NAME), &json!(false))
    );
    let says = sandbox.ok("verify page.html --time-root root.pem");
    assert!(says.contains(
        "after the last turn. The times of its replies are those at which they were recorded."
    ));
    let without_the_root = sandbox.json("verify page.html");
    assert!(without_the_root["existed_by"].is_null());
    assert!(has(&without_the_root["not_checked"], "unknown_time_root"));
    assert!(!sandbox.ok("report page.html").contains(GREEN));
    sandbox.refuses(2, "verify page.html --time-root refund.jsonl", "root certificate");

    // Nothing but a hash and a nonce left, and only once.
    assert_eq!(sandbox.json("log stamp")["is_new"], false);
    assert_eq!(Vec::from_iter(stamping.requests.lock().unwrap().iter().map(Vec::len)), [69]);
}

#[test]
fn openssl_accepts_an_exported_stamp_by_the_steps_in_the_docs() {
    let (sandbox, ..) = Sandbox::sealed();
    let _stamping = sandbox.use_an_authority();
    sandbox.ok("log stamp");
    let steps = include_str!("../../../../docs/time.md").rsplit("```").nth(1).unwrap();
    let steps = steps.strip_prefix("sh\n").unwrap().replace("ctxseal ", "\"$0\" ");
    assert!(steps.contains("openssl ts -verify") && !steps.contains("timestamp_authority"));
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &steps, env!("CARGO_BIN_EXE_ctxseal")]);
    let output = bash.current_dir(sandbox.path("")).env_remove("CTXSEAL_STORE").output().unwrap();
    assert!(
        output.status.success() && output.stdout.ends_with(b"Verification: OK\n"),
        "{output:?}"
    );
}

#[test]
fn a_foreign_token_a_wrong_signer_and_a_back_dated_record_are_not_green() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let stamping = sandbox.use_an_authority();
    sandbox.ok("log stamp");
    let honest: Value = serde_json::from_str(&sandbox.ok(format!("export {episode}"))).unwrap();
    let checkpoint = text(&honest["log"]["stamps"][0]["checkpoint"]);
    let signed = format!("{}\n", checkpoint.split_once("\n\n").unwrap().0);
    let now = text(&sandbox.json("log stamp")["time"])[..19].replace(['-', ':', 'T'], "");
    for (token, cause) in [
        (stamping.authority.stamp_as("stamps", &now, signed.as_bytes()), None),
        (stamping.authority.stamp(signed.replace("\n1\n", "\n2\n").as_bytes()), Some("other data")),
        (
            stamping.authority.stamp_as("web_server", &now, signed.as_bytes()),
            Some("allow it to stamp"),
        ),
    ] {
        let mut proof = honest.clone();
        proof["log"]["stamps"][0]["token"] = BASE64_STANDARD.encode(token).into();
        sandbox.write("proof.json", proof.to_string());
        let status = i32::from(cause.is_some());
        let (verdict, _) = sandbox.exits(status, "verify proof.json --time-root root.pem");
        assert!(verdict.contains(cause.unwrap_or("Unchanged since")), "{verdict}");
        assert_eq!(sandbox.is_green(status, "proof.json"), cause.is_none());
    }

    let turn = json!({
        "kind": "segment", "author": "agent", "text": "Refunded.", "timestamp": "2024-10-03T10:00:00Z",
    });
    sandbox.write("old.jsonl", turn.to_string());
    let old = text(&sandbox.json("record old.jsonl --seal none")["episodes"][0]["episode_id"]);
    sandbox.ok("log stamp");
    sandbox.ok(format!("export {old} -o old.json"));
    assert!(!sandbox.is_green(0, "old.json"));
    assert!(
        sandbox.ok("verify old.json --time-root root.pem").contains("could have been changed for")
    );
}

/// Stamps reach proofs, receipts and the log's export, and outlast a backup and a restore.
pub(crate) fn stamps_are_kept_everywhere(sandbox: &Sandbox) {
    let first = text(&sandbox.json("record refund.jsonl --seal none")["episodes"][0]["episode_id"]);
    let _stamping = sandbox.use_an_authority();
    sandbox.ok("log stamp");
    sandbox.ok("backup backup");
    sandbox.ok("log export log");
    let second = sandbox.seal_more(300);
    assert_eq!(sandbox.stamped_sizes(format!("export {second}")), [0; 0]);
    sandbox.ok("log stamp");
    sandbox.ok("log export log");
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    let size = sandbox.json("log stamp")["size"].as_u64().unwrap();

    for command in [format!("export {first}"), format!("prove {ADDRESS}")] {
        assert_eq!(sandbox.stamped_sizes(&command), [1]);
        sandbox.write("proof.json", sandbox.ok(command));
        let verdict = sandbox.ok("verify proof.json --time-root root.pem");
        assert!(verdict.contains("erased later") && !verdict.contains("Unchanged"), "{verdict}");
    }
    assert_eq!(sandbox.stamped_sizes(format!("export {second}")), [301]);
    sandbox.ok("erasures --request dsr-7 -o receipt.json");
    assert_eq!(
        sandbox.json("verify receipt.json --time-root root.pem")["existed_by"]["authority"],
        NAME
    );

    sandbox.trust_the_recorder();
    sandbox.ok("log export log");
    let audit = "log verify log --policy policy --time-root root.pem";
    let days = sandbox.json(audit)["days"].take();
    let sealed = days.as_object().unwrap().values().map(|day| day["sealed"].as_u64().unwrap());
    assert_eq!(sealed.sum::<u64>(), 301);
    assert!(
        !sandbox.ok(audit).contains(&first)
            && sandbox.ok(format!("{audit} --ids")).contains(&first)
    );
    assert_eq!(sandbox.json(format!("{audit} --until 2024-12-31"))["sealed"], json!([]));
    assert_eq!(sandbox.json("log verify log --policy policy")["undated"]["sealed"], 301);
    sandbox.refuses(2, format!("{audit} --since 2026-10-01"), "--from");

    sandbox.ok("--store restored restore backup --log log");
    assert_eq!(sandbox.stamped_sizes(format!("--store restored export {first}")), [1]);
    let last = sandbox.json("--store restored log stamp");
    assert!(last["size"].as_u64().unwrap() >= size);
    sandbox.ok("--store restored log export again");
    assert!(sandbox.read("again/stamps/1.jsonl").starts_with(&sandbox.read("log/stamps/1.jsonl")));
    sandbox.ok("check");
}

#[test]
fn stamps_are_kept_everywhere_in_sqlite() {
    stamps_are_kept_everywhere(&Sandbox::new());
}

#[test]
fn a_proof_keeps_the_earliest_quorum_of_the_logs_witnesses() {
    let ((sandbox, episode, _), witness) = (Sandbox::sealed(), Witness::start(1));
    sandbox.require(&[&witness]);
    sandbox.ok("log cosign");
    assert_eq!(sandbox.stamped_sizes(format!("export {episode}")), [0; 0]);
    sandbox.seal_more(2);
    sandbox.ok("log cosign");
    assert_eq!(sandbox.stamped_sizes(format!("export {episode}")), [1]);
    sandbox.ok(format!("export {episode} -o proof.json"));
    sandbox.ok("verify proof.json --policy policy");
}

#[test]
fn a_failing_authority_or_a_bad_setting_changes_nothing() {
    let (sandbox, ..) = Sandbox::sealed();
    for value in ["digicret", "timestamp.example", "ftp://example.com", "https://"] {
        sandbox.refuses(2, format!("config timestamp_authority {value}"), "expected digicert");
    }
    let with_password = "config timestamp_authority https://zoe:secret@tsa.example";
    sandbox.refuses(2, with_password, "CTXSEAL_TIMESTAMP_LOGIN");
    let stamping = sandbox.use_an_authority();
    stamping.is_down.store(true, SeqCst);
    sandbox.refuses(2, "log stamp", "HTTP status 503");
}

#[test]
fn a_damaged_stamp_is_found_by_check_and_leaves_in_no_proof() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let stamping = sandbox.use_an_authority();
    sandbox.ok("log stamp");
    let db = rusqlite::Connection::open(sandbox.path(".ctxseal/ctxseal.db")).unwrap();
    db.execute("UPDATE log_stamps SET token = ?", [stamping.authority.stamp(b"other")]).unwrap();
    drop(db);
    assert!(sandbox.exits(1, "check").0.contains("of other data"));
    assert!(sandbox.exits(1, format!("export {episode}")).1.contains("damaged"));
}

#[test]
fn serve_records_while_the_authority_is_down_and_stamps_once_it_is_back() {
    let (sandbox, episode, _) = Sandbox::sealed();
    let stamping = sandbox.use_an_authority();
    stamping.is_down.store(true, SeqCst);
    let served = Served::start(sandbox.command("serve"));
    let await_age = |is_expected: fn(u64) -> bool| {
        let has_it = |_| {
            thread::sleep(Duration::from_millis(100));
            let mut answer = agent().get(format!("{}/metrics", served.url)).call().unwrap();
            let metrics = answer.body_mut().read_to_string().unwrap();
            let age = metrics
                .lines()
                .find_map(|line| line.strip_prefix("ctxseal_oldest_unstamped_seal_seconds "));
            is_expected(age.unwrap().parse().unwrap())
        };
        assert!((0..1200).any(has_it));
    };
    await_age(|age| age > 0);
    assert_eq!(post(&served.url, &conversation(0)[0], ""), 200);

    stamping.is_down.store(false, SeqCst);
    await_age(|age| age == 0);
    assert_eq!(sandbox.stamped_sizes(format!("export {episode}")), [1]);

    // The next seal waits for a minute to pass.
    let requests = stamping.requests.lock().unwrap().len();
    sandbox.seal_more(1);
    await_age(|age| age > 0);
    assert_eq!(stamping.requests.lock().unwrap().len(), requests);
    assert!(served.stop().contains("HTTP status 503"));
    // Or for the server to stop.
    assert_eq!(sandbox.json("log stamp")["is_new"], false);
}
