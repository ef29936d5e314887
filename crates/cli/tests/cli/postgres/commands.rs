//! The commands give the same answers on either back end.

use std::fs;

use scratch_postgres::Database;
use serde_json::json;

use super::{Site, verified_log_size};
use crate::sandbox::{ADDRESS, ERASE, Sandbox, text};

/// Leaves a row in every table.
fn fill(sandbox: &Sandbox) -> [String; 2] {
    sandbox.ok("init");
    let [first, second] = ["refund.jsonl", "support.jsonl --label ticket=4711"].map(|file| {
        text(&sandbox.json(format!("record {file} --seal declared_only"))["episodes"][0]["episode_id"])
    });
    for command in [
        "record conversation.json --label subject=c-7".into(),
        "config retention 180d".into(),
        format!("link add {second} {first} --type CONTINUES_FROM"),
        format!("group add refunds {first} --role PRIMARY"),
        "hold add case-1 --label subject=c-7".into(),
        format!("export {first} --profile attested -o seal.json"),
        "keygen notary.pem".into(),
        "witness seal.json --key notary.pem --as notary -o witnessed.json".into(),
        "witness witnessed.json --import".into(),
        format!("sign {first} --key notary.pem"),
        format!("{ERASE} {ADDRESS}"),
    ] {
        sandbox.ok(command);
    }
    [first, second]
}

/// Requires that each command that reads prints the same with the options `store` as without.
fn assert_same_answers(sandbox: &Sandbox, store: &str, [first, second]: &[String; 2]) {
    let commands = [
        "--json list".into(),
        "--json list --label ticket=4711".into(),
        "--json find -i refund".into(),
        "--json hold list".into(),
        "--json config".into(),
        "log checkpoint".into(),
        format!("--json link list {second}"),
        format!("--json read {second}"),
        format!("--json show {first}"),
        format!("--json ledger {first}"),
        format!("export {first}"),
        format!("export {second}"),
        format!("prove {ADDRESS}"),
    ];
    sandbox.ok(format!("{store} check"));
    // A restore pauses it.
    sandbox.ok(format!("{store} config retention 180d"));
    for command in commands {
        assert_eq!(sandbox.ok(format!("{store} {command}")), sandbox.ok(&command), "{command}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn stamps_are_kept_everywhere() {
    crate::stamps::stamps_are_kept_everywhere(&Site::new(&[]).sandbox);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_moves_to_sqlite_with_the_same_roots_and_log() {
    let Site { sandbox, .. } = &Site::new(&[]);
    let episodes = fill(sandbox);
    assert_eq!(verified_log_size(sandbox), 3);
    sandbox.ok("backup copy");
    sandbox.ok("--store moved restore copy --log log");
    assert_same_answers(sandbox, "--store moved", &episodes);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_moves_to_postgresql_with_the_same_roots_and_log() {
    let (site, sandbox) = (Site::new(&[]), &Sandbox::new());
    let (episodes, store) = (fill(sandbox), format!("--store {} --keys keys", site.database.url()));
    assert_eq!(verified_log_size(sandbox), 3);
    sandbox.ok("backup copy");
    sandbox.ok(format!("{store} restore copy --log log"));
    assert_same_answers(sandbox, &store, &episodes);

    // The server never had what was erased before the move.
    assert_eq!(sandbox.json(format!("{store} erasures"))["erasures"][0]["pending"], false);
    sandbox.ok(format!("{store} record conversation.json --seal declared_only"));
    sandbox.ok(format!("{store} log export log"));
    sandbox.ok("log verify log --policy policy.txt");
    sandbox.refuses(2, format!("{store} restore copy --log log"), "store");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_servers_backup_is_recovered_though_its_queue_lacked_an_earlier_leaf() {
    let Site { sandbox, database, server } = &Site::new(&[]);
    let record = |arguments: &str| {
        text(
            &sandbox.json(format!("record {arguments} --seal declared_only"))["episodes"][0]["episode_id"],
        )
    };
    let kept = record("refund.jsonl");
    // Its leaf waits in the queue, behind the place of one that is not committed yet.
    let requeue = "INSERT INTO ctxseal.log_queue OVERRIDING SYSTEM VALUE
                   SELECT 1000, 9223372036854775807, episode_id, erased_id, hash, nodes, anchored_at
                   FROM ctxseal.log_leaves; DELETE FROM ctxseal.log_leaves";
    database.sql(requeue).unwrap();
    server.back_up().unwrap();
    let lost = record("conversation.json");
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    assert_eq!(verified_log_size(sandbox), 3);

    server.go_back().unwrap();
    sandbox.ok("backup copy");
    let empty = Database::on(&server.admin_url()).unwrap();
    for store in ["--store folder".into(), format!("--store {}", empty.url())] {
        let restored = sandbox.json(format!("{store} restore copy --log log"));
        assert_eq!(restored["leaves_caught_up"], 2);
        assert!(text(&restored["redone"]["erased"][0]).starts_with(ADDRESS));
        assert_eq!(restored["lost_episodes"], json!([lost]));
        let checked = sandbox.json(format!("{store} check --since log/checkpoint"));
        assert_eq!(checked["lost_episodes"], json!([lost]));
        sandbox.ok(format!("{store} export {kept} -o proof.json"));
        sandbox.ok("verify proof.json");
    }

    // The first store's key still opens the server's backup.
    let destroy = format!("--store {} keys destroy --yes", empty.url());
    let first =
        format!("master-{}-1.key", database.sql("SELECT store_id FROM ctxseal.state").unwrap());
    assert_eq!(sandbox.json(&destroy)["other_keys"], json!([first]));
    assert!(sandbox.exits(0, destroy).1.contains(&first));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_role_that_may_only_select_reads_while_leaves_are_queued() {
    let Site { sandbox, database, .. } = &Site::new(&[]);
    sandbox.ok("record refund.jsonl --seal declared_only");
    let requeue = "INSERT INTO ctxseal.log_queue (position, episode_id, hash, nodes, anchored_at)
                   SELECT 9223372036854775807, episode_id, hash, nodes, anchored_at
                   FROM ctxseal.log_leaves; DELETE FROM ctxseal.log_leaves";
    database.sql(requeue).unwrap();
    database
        .sql("REVOKE INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ctxseal FROM agent")
        .unwrap();
    assert_eq!(sandbox.json("check")["sealed"], 1);
    for command in ["record conversation.json", "keys rotate", "serve --listen 127.0.0.1:0"] {
        sandbox.refuses(2, command, "a role that may write");
    }
    assert_eq!(fs::read_dir(sandbox.path("keys")).unwrap().count(), 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_missing_stale_or_wrong_key_folder_is_named_as_such() {
    let Site { sandbox, .. } = &Site::new(&[]);
    sandbox.ok("record refund.jsonl");
    let keys = fs::read_dir(sandbox.path("keys")).unwrap().map(|file| file.unwrap().file_name());
    let name =
        keys.filter_map(|name| name.into_string().ok()).find(|name| name.starts_with("master"));
    let (name, folders) = (name.unwrap(), ["empty", "stale", "wrong", "resaved"]);
    folders.iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
    let key = sandbox.read(&format!("keys/{name}"));
    sandbox.write(&format!("stale/{name}"), &key);
    sandbox.write(&format!("wrong/{name}"), "7".repeat(64));
    sandbox.write(&format!("resaved/{name}"), format!("\u{feff}{key}\r\n"));
    assert_eq!(sandbox.ok("--keys resaved list"), sandbox.ok("list"));
    sandbox.refuses(2, "--keys wrong list", "is not this store's key");

    sandbox.ok("keys rotate");
    for command in ["list", "record refund.jsonl", "keys rotate", "keys destroy --yes", "serve"] {
        sandbox.refuses(2, format!("--keys absent {command}"), "is missing");
        sandbox.refuses(2, format!("--keys empty {command}"), "holds no key of this store");
        sandbox.refuses(2, format!("--keys stale {command}"), "is stale");
    }
    assert!(!sandbox.path("absent").exists());
    sandbox.refuses(2, "--store in-sqlite keys rotate", "no store");
    sandbox.ok("check");
}
