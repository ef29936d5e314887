//! The stores that 0.1.0 made, by `init` and by a first write, open whole. These fixtures never change.
//!
//! Each has a sealed conversation with an erasure, an open event log, an open log with an unknown item,
//! and what `serve` left when it stopped.

use std::{cell::RefCell, fs, time::Duration};

use ctxseal_db::Db;
use ctxseal_store::{
    astp_context::{Before, Call, Given, InputsHash, Part, Reply, Role, SeenBy},
    *,
};
use serde_json::{Value, json};

use crate::{fixture::*, migration::assert_extends};

const KINDS: [&str; 2] = ["init", "first-write"];

/// The store of this kind in the back end under test, and what 0.1.0 said of it.
fn released(kind: &str) -> (Folder, Value) {
    let folder = Folder::for_a_store();
    let name = format!(
        "0.1.0/{kind}-{}",
        if folder.server_database().is_some() { "postgres" } else { "sqlite" }
    );
    if folder.server_database().is_some() {
        folder.load_dump(&format!("{name}.sql"), &format!("{name}.hex"));
    } else {
        let packed = fs::File::open(fixture(&format!("{name}.db.zst"))).unwrap();
        fs::write(folder.database(), zstd::decode_all(packed).unwrap()).unwrap();
    }
    (folder, serde_json::from_slice(&fs::read(fixture(&format!("{name}.json"))).unwrap()).unwrap())
}

/// Gives the episodes.
#[track_caller]
fn assert_whole(store: &Store, answers: &Value) -> Vec<Uuid> {
    let episodes =
        Vec::from_iter(store.episodes().unwrap().iter().map(|summary| summary.episode_id));
    let report = store.check().unwrap();
    assert_eq!(report.failures, []);
    for count in ["episodes", "entries", "messages", "contents_rehashed", "ledger_entries"] {
        assert_eq!(json!(report)[count], answers["check"][count], "{count}");
    }
    assert_extends(&json!(store.export(episodes[0], Profile::Full).unwrap()), &answers["export"]);
    for &episode in &episodes {
        assert_eq!(json!(texts(store, episode)), answers["texts"][episode.to_string()]);
    }
    assert_eq!(store.labels(episodes[0]).unwrap()["ticket"], "4711");
    episodes
}

#[test]
fn a_store_of_either_kind_opens_whole_and_goes_on() {
    for kind in KINDS {
        let (folder, answers) = released(kind);
        let mut store = Store::open_existing(folder.location()).unwrap();
        let [_, events, unknown_item, served, ..] = assert_whole(&store, &answers)[..] else {
            panic!()
        };

        assert!(store.idle_episodes(Duration::from_secs(3600), 10).unwrap().contains(&served));
        assert_eq!(
            store.seal(unknown_item, Posture::AllExternal).unwrap_err().code(),
            "unknown_items"
        );
        let parked = store.batch(|batch| {
            batch.take_waiting(&[Waiting::name_of(&format!("{:032x}{:016x}", 2, 1))])
        });
        let session = Label::new("session", "live-2").unwrap();
        let has_its_session = |call: &Waiting| {
            String::from_utf8_lossy(&call.bytes).contains("live-2")
                && call.labels.contains(&session)
        };
        assert_eq!(parked.unwrap().iter().any(has_its_session), store.is_shared());

        // The reply is dated before the question that was waiting for it.
        let question = store.conversation(events).unwrap().pop().unwrap().id;
        let mut reply = NewMessage::new("agent", "Second answer.");
        reply.at = "2026-03-03T10:00:07Z".parse().ok();
        let reply = store.record(events, |recorder| recorder.message(&reply)).unwrap();
        assert!(store.turn(reply).unwrap().time_is_recorded);
        store.seal(events, Posture::AllExternal).unwrap();
        let message = store.prove_message(reply, Disclosure::Content).unwrap().message.unwrap();
        assert_eq!(message.before, Before::Inputs(InputsHash::of(&[question])));
        assert!(folder.holds("Second question."));
        store.erase(&[question, reply], &erasure()).unwrap();
        assert!(!folder.holds("Second question."));
        store.begin("agent").unwrap();
        assert_sound(&store);
    }
}

#[test]
fn a_turn_and_its_copy_in_a_later_continuation_are_erased_together() {
    let (folder, answers) = released("init");
    let mut store = Store::open_existing(folder.location()).unwrap();
    let served = assert_whole(&store, &answers)[3];
    let mut call = Call::new("agent");
    call.labels.session = Some("live-1".into());
    call.history.push(Part::Given(Given::text(Role::User, "Is it in stock?")));
    call.history.push(Part::Echo(Reply::text("It is.")));
    call.replies.push(Reply::text("Anything else?"));
    let continuation = store.record_call(call).unwrap().episode_id.unwrap();

    let [old, new] = [served, continuation].map(|episode| store.conversation(episode).unwrap());
    assert_eq!(store.erase(&[old[0].id], &erasure()).unwrap().copies, [new[0].id]);
    assert_eq!(store.erase(&[new[1].id], &erasure()).unwrap().copies, [old[1].id]);
    assert_sound(&store);
}

#[test]
fn a_log_with_no_times_does_not_bring_back_what_was_erased_before_the_upgrade() {
    let (folder, _) = released("init");
    let mut store = Store::open_existing(folder.location()).unwrap();
    let mut history = Vec::new();
    let mut episodes = Vec::new();
    for (question, answer) in [
        ("My kettle leaks.", "I am sorry to hear that."),
        ("The erased address.", "Thank you."),
        ("When will it come?", "Tomorrow."),
    ] {
        history.push(Part::Given(Given::text(Role::User, question)));
        let mut call = Call::new("assistant");
        call.seen_by = SeenBy::Log;
        call.labels.session = Some("ticket-1".into());
        call.labels.subject = Some("customer-1".into());
        call.history = history.clone();
        call.replies.push(Reply::text(answer));
        episodes.push(store.record_call(call).unwrap().episode_id);
        history.push(Part::Echo(Reply::text(answer)));
    }

    let [None, None, Some(continuation)] = episodes[..] else { panic!("{episodes:?}") };
    let kept = json!(texts(&store, continuation)).to_string();
    assert!(kept.contains("When will it come?") && !kept.contains("address"), "{kept}");
    assert_sound(&store);
}

#[test]
fn a_call_of_a_log_with_no_ids_that_was_recorded_before_the_upgrade_is_a_repeat() {
    let (folder, _) = released("init");
    let mut store = Store::open_existing(folder.location()).unwrap();
    let served = store.episodes().unwrap()[3].episode_id;
    let written_at = store.conversation(served).unwrap()[1].at;
    for (answer, ended_at, is_repeat) in
        [("It is.", None, true), ("{}", written_at, true), ("It is not.", None, false)]
    {
        let mut call = Call::new("agent");
        call.ended_at = ended_at;
        call.seen_by = SeenBy::Log;
        call.labels.session = Some("live-1".into());
        call.history.push(Part::Given(Given::text(Role::User, "Is it in stock?")));
        call.replies.push(Reply::text(answer));
        assert_eq!(store.record_call(call).unwrap().is_repeat, is_repeat);
    }
}

#[test]
fn a_backup_of_either_kind_is_read_and_restored_without_being_changed() {
    for kind in KINDS {
        let backup = Folder::new();
        let packed = fs::File::open(fixture(&format!("0.1.0/{kind}-sqlite.db.zst"))).unwrap();
        let bytes = zstd::decode_all(packed).unwrap();
        fs::write(backup.database(), &bytes).unwrap();
        let answers = serde_json::from_slice(
            &fs::read(fixture(&format!("0.1.0/{kind}-sqlite.json"))).unwrap(),
        )
        .unwrap();
        assert_whole(&Store::open_read_only(backup.path()).unwrap(), &answers);

        let restored = Folder::for_a_store();
        Store::restore(backup.path(), restored.location(), RestoredLog::New).unwrap();
        assert_whole(&Store::open_existing(restored.location()).unwrap(), &answers);
        assert!(fs::read(backup.database()).unwrap() == bytes);
    }
}

#[test]
fn a_migration_that_is_killed_leaves_the_old_store_whole() {
    thread_local!(static KILL: RefCell<Option<Box<dyn FnOnce()>>> = RefCell::default());
    let (folder, answers) = released("init");
    let folder = std::rc::Rc::new(folder);
    let crashed = std::rc::Rc::new(Folder::new());
    let kill = {
        let folder = folder.clone();
        let crashed = crashed.clone();
        move || match folder.server_database() {
            Some(_) => folder.edit(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                 WHERE application_name = 'ctxseal' AND datname = current_database()",
            ),
            // The files as a kill would leave them.
            None => {
                let mut copy = std::process::Command::new("cp");
                assert!(
                    copy.arg("-r")
                        .arg(folder.path().join("."))
                        .arg(crashed.path())
                        .status()
                        .unwrap()
                        .success()
                );
            }
        }
    };
    KILL.set(Some(Box::new(kill)));
    let opened = Store::open_existing(folder.location().with_progress(|progress| {
        if progress.what == "episodes" {
            assert_eq!(progress.done, progress.total);
            KILL.take().unwrap()();
        }
    }));
    assert!(KILL.take().is_none());
    let left = if opened.is_ok() { &crashed } else { &folder };
    assert!(Db::open(&left.location()).unwrap().is_outdated().unwrap());
    assert_whole(&Store::open_existing(left.location()).unwrap(), &answers);
}
