//! What the server's files hold, and what the keys still open.

use std::{fs, path::Path, sync::mpsc, thread, time::Duration};

use aho_corasick::AhoCorasick;
use ctxseal_store::{EntryType, Label, Posture, Provision, Store, Uuid};

use super::Site;
use crate::{
    sandbox::{ERASE, has},
    served::{Served, conversation, post},
};

/// Which of `values` are in a file under `folder`, as they are or in hexadecimal.
fn found_under(folder: &Path, values: &[Vec<u8>]) -> Vec<String> {
    let hex = |value: &Vec<u8>| {
        Vec::from_iter(value.iter().flat_map(|byte| format!("{byte:02x}").into_bytes()))
    };
    let forms = Vec::from_iter(values.iter().flat_map(|value| [value.clone(), hex(value)]));
    let (searcher, mut paths, mut found) =
        (AhoCorasick::new(&forms).unwrap(), vec![folder.to_owned()], vec![]);
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(files) => paths.extend(files.map(|file| file.unwrap().path())),
            // The server may have removed it since.
            Err(_) => found.extend(
                searcher
                    .find_iter(&fs::read(path).unwrap_or_default())
                    .map(|found| found.pattern()),
            ),
        }
    }
    found.sort();
    found.dedup();
    found.into_iter().map(|index| String::from_utf8_lossy(&forms[index]).into()).collect()
}

/// An episode with `name` in each erasable value, and those values.
fn about(store: &mut Store, name: &str) -> (Uuid, Vec<Vec<u8>>) {
    let [content, source, title, message, label] =
        ["content", "source", "title", "message", "label"].map(|kind| format!("{kind}-of-{name}"));
    let (episode, mut provision) =
        (store.begin("agent").unwrap(), Provision::new(EntryType::External, "agent"));
    (provision.source_ref, provision.title) =
        (Some(source.as_str().into()), Some(title.as_str().into()));
    store.provide(episode, provision, content.as_str()).unwrap();
    store.message(episode, "agent", &message).unwrap();
    store.label(episode, &[Label::new("subject", &label).unwrap()], &[]).unwrap();
    (episode, [content, source, title, message, label].map(Vec::from).into())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_erasable_value_is_ever_in_the_servers_files_or_statement_log() {
    let site = Site::new(&["log_statement = all", "wal_keep_size = 1GB"]);
    let (sandbox, mut store) = (&site.sandbox, site.store());
    let (episode, mut values) = about(&mut store, "jane");
    values.extend(about(&mut store, "john").1);
    store.seal(episode, Posture::None).unwrap();
    let turns = store.conversation(episode).unwrap();
    let entry = store.prove(turns[0].id, ctxseal_store::Disclosure::Salt).unwrap();
    let message = store.prove_message(turns[1].id, ctxseal_store::Disclosure::Salt).unwrap();
    values.extend([entry.salt, message.salt].map(|salt| salt.unwrap().expose().to_vec()));
    // This call has no answer yet, so it is parked.
    let (served, n) = (Served::start(sandbox.command("serve")), 1_234_566);
    for request in [&conversation(n)[0], &conversation(n + 1)[0], &conversation(n + 2)[0]] {
        assert_eq!(post(&served.url, request, ""), 200);
    }
    served.stop();
    values.extend([format!("{n}.0"), format!("s{}", n + 1), format!("{}.1", n + 2)].map(Vec::from));
    for command in [
        "hold add case-1 --label subject=label-of-john",
        "find content-of-jane",
        "evidence --label subject=label-of-jane -o page.html",
        &format!("{ERASE} --label subject=label-of-jane"),
        "keys rotate",
        "backup copy",
    ] {
        sandbox.ok(command);
    }
    site.database.sql("ANALYZE").unwrap();
    site.server.back_up().unwrap();

    // A request's name is not erasable, and shows that the search sees both rows and statements.
    values.push(b"dsr-7".into());
    assert_eq!(found_under(site.server.folder(), &values), ["dsr-7", "6473722d37"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn once_the_old_key_is_destroyed_an_earlier_base_backup_yields_nothing() {
    let site = Site::new(&[]);
    let (sandbox, mut store) = (&site.sandbox, site.store());
    let [jane, john] = ["jane", "john"].map(|name| about(&mut store, name).0);
    let erased = store.conversation(jane).unwrap()[0].id;
    store.seal(jane, Posture::None).unwrap();
    site.server.back_up().unwrap();
    let is_pending = || {
        sandbox.ok("erasures -o receipt.json");
        let pending = sandbox.json("erasures")["erasures"][0]["pending"] == true;
        assert_eq!(
            has(&sandbox.json("verify receipt.json")["warnings"], "erasure_pending"),
            pending
        );
        assert_eq!(sandbox.ok("report receipt.json -o -").contains("Not final yet"), pending);
        assert!(sandbox.ok("erasures").contains(if pending { "pending" } else { "final" }));
        pending
    };

    assert!(sandbox.exits(0, format!("{ERASE} {erased}")).1.contains("keys rotate"));
    assert_eq!(sandbox.json("keys destroy --yes")["still_pending"], 1);
    assert_eq!(sandbox.json("keys rotate")["rewrapped"], 2);
    assert!(is_pending());
    let old_keys = Vec::from_iter(fs::read_dir(sandbox.path("keys")).unwrap().map(|file| {
        let path = file.unwrap().path();
        (fs::read(&path).unwrap(), path)
    }));
    sandbox.refuses(2, "keys destroy", "--yes");
    assert_eq!(sandbox.json("keys destroy --yes")["made_final"], 1);
    assert!(!is_pending());

    assert_eq!(store.content(erased).unwrap(), None);
    assert!(sandbox.ok(format!("read {jane}")).contains("message-of-jane"));
    assert!(sandbox.ok(format!("read {john}")).contains("content-of-john"));
    assert!(sandbox.ok("list --label subject=label-of-john").contains(&john.to_string()[..8]));
    sandbox.ok("check");

    site.server.go_back().unwrap();
    sandbox.refuses(2, format!("cat {erased}"), "its content is gone");
    // Nor does the present key open the old rows, if it is passed off as theirs.
    let (old_key, old_path) = old_keys.iter().find(|key| !key.1.exists()).unwrap();
    let present = old_path.to_str().unwrap().replace("-1.key", "-2.key");
    fs::copy(present, old_path).unwrap();
    sandbox.refuses(2, format!("cat {erased}"), "is not this store's key");
    // Only the destroyed key stood between that backup and the value.
    fs::write(old_path, old_key).unwrap();
    assert_eq!(sandbox.ok(format!("cat {erased}")), "content-of-jane");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rotation_is_interrupted_and_resumed_while_a_host_writes() {
    let site = Site::new(&[]);
    let (sandbox, mut store) = (&site.sandbox, site.store());
    let (first, _) = about(&mut store, "jane");
    store.batch(|batch| (0..3000).try_for_each(|_| batch.begin("agent", None).map(drop))).unwrap();
    let under = |master| {
        site.database
            .sql(&format!("SELECT count(*) FROM ctxseal.episodes WHERE master = {master}"))
            .unwrap()
    };

    let (stop, stopped) = mpsc::channel::<()>();
    let written = thread::scope(|scope| {
        let writer = scope.spawn(move || {
            let goes_on = |_: &usize| {
                stopped.recv_timeout(Duration::from_millis(20))
                    == Err(mpsc::RecvTimeoutError::Timeout)
            };
            (0..).take_while(goes_on).map(|n| about(&mut store, &format!("guest-{n}"))).count()
        });
        // A row that cannot be changed keeps the rotation from its end.
        let block =
            "ALTER TABLE ctxseal.episodes ADD CONSTRAINT stuck CHECK (master = 1 OR id <> 2000)";
        site.database.sql(block).unwrap();
        sandbox.exits(2, "keys rotate");
        assert!(under(1) != "0" && under(2) != "0");
        assert_eq!(sandbox.json("keys destroy --yes")["destroyed"], serde_json::json!([]));
        assert!(sandbox.ok("list --label subject=label-of-jane").contains(&first.to_string()[..8]));

        site.database.sql("ALTER TABLE ctxseal.episodes DROP CONSTRAINT stuck").unwrap();
        assert_eq!(sandbox.json("keys rotate")["resumed"], true);
        assert_eq!(sandbox.json("keys destroy --yes")["destroyed"], serde_json::json!([1]));
        drop(stop);
        writer.join().unwrap()
    });
    assert!(written > 0 && under(1) == "0");
    assert_eq!(
        sandbox.json("find message-of-guest")["messages"].as_array().unwrap().len(),
        written
    );
    sandbox.ok("check");
}
