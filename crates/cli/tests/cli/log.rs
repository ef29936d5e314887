//! The transparency log, as its operator and an auditor use it.

use std::{fs, os::unix::fs::PermissionsExt};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::sandbox::{ADDRESS, ERASE, Sandbox, codes, has, text};

const EPISODE: &str = "00000000-0000-4000-8000-000000000001";

impl Sandbox {
    /// Writes `policy`, which trusts the store's log and needs no witness.
    pub(crate) fn trust_the_recorder(&self) {
        self.write("policy", format!("log {}quorum none\n", self.ok("log key")));
    }

    /// Seals some small episodes, and gives the id of the last.
    pub(crate) fn seal_more(&self, count: usize) -> String {
        self.write("more.jsonl", "[{\"role\":\"user\",\"content\":\"hi\"}]\n".repeat(count));
        text(&self.json("record more.jsonl --seal none")["episodes"][count - 1]["episode_id"])
    }

    pub(crate) fn copy_store(&self, name: &str) {
        fs::create_dir(self.path(name)).unwrap();
        for file in ["ctxseal.db", "log.key"] {
            fs::copy(self.path(".ctxseal").join(file), self.path(name).join(file)).unwrap();
        }
    }

    /// Makes `store` keep its own episodes, sound in themselves, beside the log of `other`.
    fn graft_log(&self, store: &str, other: &str) {
        let db = Connection::open(self.path(store).join("ctxseal.db")).unwrap();
        db.execute("ATTACH ? AS other", [self.path(other).join("ctxseal.db").to_str()]).unwrap();
        db.execute_batch(
            "DELETE FROM log_leaves; INSERT INTO log_leaves SELECT * FROM other.log_leaves",
        )
        .unwrap();
    }

    /// The failures of a command that must fail.
    #[track_caller]
    fn failed(&self, arguments: impl AsRef<str>) -> Value {
        let (stdout, _) = self.exits(1, format!("--json {}", arguments.as_ref()));
        serde_json::from_str::<Value>(&stdout).unwrap()["failures"].take()
    }
}

#[test]
fn an_auditor_follows_the_log_from_one_checkpoint_to_the_next() {
    let (sandbox, first, _) = Sandbox::sealed();
    sandbox.trust_the_recorder();
    sandbox.ok(format!("export {first} -o before.json"));
    // As an editor on Windows would save them.
    for (name, saved) in
        [("kept", sandbox.ok("log checkpoint")), ("policy", sandbox.read("policy"))]
    {
        sandbox.write(name, format!("\u{feff}{}", saved.trim_end().replace('\n', "\r\n")));
    }
    let second = sandbox.seal_more(1);
    let erased = sandbox.json(format!("{ERASE} {ADDRESS}"))["erased"][0].clone();
    sandbox.ok(format!("label {first} ticket=1"));
    sandbox.ok(format!("label {first} --remove ticket"));
    sandbox.ok("log export log");
    sandbox.ok(format!("export {first} -o after.json"));
    sandbox.ok("check --since kept");
    fs::remove_dir_all(sandbox.path(".ctxseal")).unwrap();

    let audit = sandbox.json("log verify log --policy policy --since kept");
    assert_eq!(audit["sealed"], json!([{"index": 1, "episode_id": second}]));
    assert_eq!(audit["erased"], json!([{"index": 2, "episode_id": first, "erased_id": erased}]));
    assert_eq!(audit["forgotten"][0]["episode_id"], first);
    let listing = sandbox.ok("log verify log --policy policy --ids");
    assert!(
        listing.contains(&first)
            && listing.contains(&second)
            && listing.contains("only the recorder vouches")
    );

    let verdict = sandbox.json("verify after.json --policy policy --log log");
    assert!(verdict["trusted"] == true && has(&verdict["checks"], "trusted_erasure"));
    assert_eq!(sandbox.failures("before.json --policy policy --log log"), ["hidden_erasure"]);

    fs::remove_file(sandbox.path("log/tile/entries/000.p/4")).unwrap();
    assert_eq!(codes(&sandbox.failed("log verify log --policy policy")), ["bad_log"]);
    sandbox.refuses(1, "verify after.json --log log", "is missing");
    sandbox.refuses(2, "log verify nowhere --policy policy", "log export");
    sandbox.refuses(2, "log verify log --policy kept", "line 1 of the policy");
}

#[test]
fn check_names_an_episode_that_was_deleted_unsealed_or_resealed() {
    let (sandbox, ..) = Sandbox::sealed();
    sandbox.copy_store("episode_missing");
    sandbox.ok(format!("add account.json --to agent --episode {EPISODE}"));
    sandbox.copy_store("episode_unsealed");
    sandbox.copy_store("episode_resealed");
    sandbox.ok(format!("--store episode_resealed seal {EPISODE} --posture none"));
    sandbox.ok(format!("seal {EPISODE} --posture all_external"));
    for store in ["episode_missing", "episode_unsealed", "episode_resealed"] {
        sandbox.graft_log(store, ".ctxseal");
        let failures = sandbox.failed(format!("--store {store} check"));
        assert_eq!(codes(&failures), [store]);
        assert!(text(&failures[0]["message"]).contains(EPISODE));
    }
    sandbox.refuses(
        1,
        format!("--store episode_unsealed seal {EPISODE} --posture none"),
        "holds a seal",
    );
    sandbox.refuses(1, format!("--store episode_resealed export {EPISODE}"), "not in the log");
}

#[test]
fn check_finds_an_erasure_that_was_hidden_or_invented() {
    let (sandbox, ..) = Sandbox::sealed();
    sandbox.copy_store("hidden_erasure");
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    sandbox.copy_store("unlogged_erasure");
    sandbox.graft_log("unlogged_erasure", "hidden_erasure");
    sandbox.graft_log("hidden_erasure", ".ctxseal");
    for store in ["hidden_erasure", "unlogged_erasure"] {
        assert_eq!(codes(&sandbox.failed(format!("--store {store} check"))), [store]);
    }
}

#[test]
fn a_store_that_was_rolled_back_is_caught_by_what_was_kept_outside_it() {
    let (sandbox, ..) = Sandbox::sealed();
    sandbox.copy_store("old");
    sandbox.seal_more(1);
    sandbox.trust_the_recorder();
    sandbox.write("kept", sandbox.ok("log checkpoint"));
    sandbox.ok("log export log");
    for code in ["log_cut_short", "log_forked"] {
        sandbox.ok("--store old check");
        assert_eq!(codes(&sandbox.failed("--store old check --since kept")), [code]);
        sandbox.ok(format!("--store old log export {code}"));
        assert_eq!(
            codes(&sandbox.failed(format!("log verify {code} --policy policy --since kept"))),
            [code]
        );
        sandbox.refuses(1, "--store old log export log", "rolled back");
        sandbox.ok("--store old record more.jsonl more.jsonl --seal none");
    }
    assert_eq!(sandbox.read("log/checkpoint"), sandbox.read("kept"));

    sandbox.ok("--store other record more.jsonl --seal none");
    assert_eq!(codes(&sandbox.failed("--store other check --since kept")), ["foreign_checkpoint"]);
    sandbox.refuses(1, "--store other log export log", "another log");

    let db = Connection::open(sandbox.path(".ctxseal/ctxseal.db")).unwrap();
    db.execute("UPDATE log_leaves SET nodes = zeroblob(32) WHERE position = 1", []).unwrap();
    assert_eq!(codes(&sandbox.failed("check")), ["log_forked"]);
}

#[test]
fn an_export_adds_only_what_is_new_and_its_checkpoint_last() {
    let (sandbox, ..) = Sandbox::sealed();
    sandbox.trust_the_recorder();
    let written = || sandbox.json("log export log")["tiles_written"].clone();
    assert_eq!([written(), written()], [2, 0]);
    sandbox.seal_more(256);

    // A file in a folder's place stops the export at its last tile.
    sandbox.write("log/tile/1", "");
    sandbox.exits(2, "log export log");
    assert_eq!(sandbox.json("log verify log --policy policy")["size"], 1);
    fs::remove_file(sandbox.path("log/tile/1")).unwrap();
    assert_eq!(written(), 5);
    assert!(!sandbox.path("log/tile/0/000.p").exists());

    sandbox.seal_more(1);
    assert_eq!(written(), 2);
    assert_eq!(sandbox.json("log verify log --policy policy")["size"], 258);
    for private in [".", ".ctxseal"] {
        sandbox.refuses(2, format!("log export {private}"), "must not be published");
    }
}

#[test]
fn the_key_is_private_and_may_be_elsewhere_or_absent() {
    let (sandbox, ..) = Sandbox::sealed();
    let key = sandbox.ok("log key");
    assert_eq!(
        sandbox.path(".ctxseal/log.key").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    fs::rename(sandbox.path(".ctxseal/log.key"), sandbox.path("moved.pem")).unwrap();

    let episode = sandbox.seal_more(1);
    sandbox.refuses(2, "log checkpoint", "cannot sign without its key");
    let (proof, note) = sandbox.exits(0, format!("export {episode}"));
    assert!(!proof.contains("tlog-proof") && note.contains("log.key"), "{note}");
    sandbox.ok("keygen other.pem");
    sandbox.ok("config log_key other.pem");
    sandbox.refuses(2, "log checkpoint", "not this log's key");

    sandbox.ok("config log_key moved.pem");
    assert_eq!((sandbox.ok("log key"), &sandbox.json("log checkpoint")["size"]), (key, &json!(2)));
    assert!(!sandbox.path(".ctxseal/log.key").exists());
    sandbox.refuses(2, "config log_origin a+b", "plus sign");
    sandbox.ok("config log_origin example.com/agents");
    assert!(sandbox.ok("log checkpoint").starts_with("example.com/agents\n2\n"));
}

#[test]
fn a_witness_signs_one_root_of_an_episode() {
    let sandbox = Sandbox::new();
    for store in ["one", "two"] {
        sandbox.ok(format!("--store {store} record refund.jsonl --episode {EPISODE} --seal none"));
        sandbox.ok(format!("--store {store} export {EPISODE} -o {store}.json"));
    }
    let fingerprint = text(&sandbox.json("keygen key.pem")["fingerprint"]);
    let witness = |file| format!("witness {file} --key key.pem --as notary -o witnessed.json");
    for _ in 0..2 {
        assert!(sandbox.exits(0, witness("one.json")).1.contains(&fingerprint));
    }
    let signed = sandbox.read("witnessed.json");
    sandbox.refuses(1, witness("two.json"), "another root");
    assert_eq!(sandbox.read("witnessed.json"), signed);
    for key in ["", "--key key.pem.pub"] {
        assert!(sandbox.ok(format!("verify witnessed.json {key}")).contains(&fingerprint));
    }
    std::fs::rename(sandbox.home().join(".ctxseal-witness"), sandbox.path("moved")).unwrap();
    sandbox.refuses(1, witness("two.json") + " --state moved", "another root");
    let (of_today, of_0_1) = (format!("moved/{EPISODE}.{fingerprint}"), format!("moved/{EPISODE}"));
    std::fs::rename(sandbox.path(&of_today), sandbox.path(&of_0_1)).unwrap();
    sandbox.refuses(1, witness("two.json") + " --state moved", "another root");
}
