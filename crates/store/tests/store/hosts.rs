//! Several writers, waits that run out, and what a batch costs in statements.

use std::{
    sync::{
        Barrier,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use ctxseal_db::Db;
use ctxseal_store::{astp_context::Timestamp, *};
use scratch_postgres::{Database, Relay, Server};

use crate::fixture::*;

const SOON: Duration = Duration::from_millis(300);

/// A store behind a relay, if the back end under test is PostgreSQL.
fn relayed() -> Option<(Folder, Relay, Store)> {
    let folder = Folder::for_a_store();
    let relay = Relay::to(folder.server_database()?, Duration::ZERO).unwrap();
    let store = Store::open(Location::from(relay.url()).with_keys(folder.path())).unwrap();
    Some((folder, relay, store))
}

#[test]
fn a_batch_takes_few_statements_however_many_its_episodes() {
    let Some((_folder, relay, mut store)) = relayed() else { return };
    let write = |batch: &Batch, episode| {
        batch.label(episode, &["subject=someone".parse()?], &[])?;
        batch.recorder(episode)?.provide(&entry("A question."))?;
        batch.recorder(episode)?.message(&NewMessage::new("agent", "An answer.")).map(drop)
    };
    let mut costs = |episodes: usize| {
        relay.take_count();
        let begin =
            |batch: &Batch| batch.begin("agent", None).and_then(|id| write(batch, id).map(|()| id));
        let ids: Vec<Uuid> =
            store.batch(|batch| (0..episodes).map(|_| begin(batch)).collect()).unwrap();
        let new = relay.take_count();
        store
            .batch(|batch| {
                batch.load(&ids).and_then(|()| ids.iter().try_for_each(|&id| write(batch, id)))
            })
            .unwrap();
        let old = relay.take_count();
        let all = Vec::from_iter(ids.iter().map(|&id| (id, Posture::AllExternal)));
        store.batch(|batch| batch.seal_all(&all)).unwrap();
        [new, old, relay.take_count()]
    };
    // Rows go in lots that double in size, and a seal reads 256 episodes at a time.
    for (episodes, most_to_seal) in [(2, 30), (125, 30), (1000, 80)] {
        let [new, old, sealing] = costs(episodes);
        assert!(
            new < 20 && old < 20 && sealing < most_to_seal,
            "{episodes}: {new}, {old}, {sealing}"
        );
    }
    assert_sound(&store);
}

#[test]
fn a_deadlock_is_retried() {
    let (folder, mut store, first) = open();
    if !store.is_shared() {
        return;
    }
    let second = store.begin("agent").unwrap();
    let both_hold_one = Barrier::new(2);
    let runs = AtomicUsize::new(0);
    let write = |order: [Uuid; 2]| {
        let mut is_first_run = true;
        Store::open(folder.location()).unwrap().batch_retrying(|batch| {
            runs.fetch_add(1, Relaxed);
            batch.recorder(order[0])?.provide(&entry("one"))?;
            if std::mem::take(&mut is_first_run) {
                both_hold_one.wait();
            }
            batch.recorder(order[1])?.provide(&entry("two"))
        })
    };
    thread::scope(|scope| {
        scope.spawn(|| write([first, second]).unwrap());
        write([second, first]).unwrap();
    });
    assert!(runs.into_inner() > 2);
    assert_eq!([first, second].map(|id| store.episode(id).unwrap().entries), [2, 2]);
    assert_sound(&store);
}

#[test]
fn choosing_episodes_to_seal_passes_over_one_that_is_sealed_meanwhile() {
    let (folder, mut store, first) = open_sqlite();
    let second = store.begin("agent").unwrap();
    let mut selector = Selector::default();
    selector.episodes = vec![first, second];
    let mut other = Store::open(folder.location()).unwrap();
    let (has_chosen, chosen) = std::sync::mpsc::channel();
    other.on_notice(move |_waiting| has_chosen.send(()).unwrap());
    let seals = thread::scope(|scope| {
        let sealing = store.batch(|batch| {
            batch.seal(first, Posture::None)?;
            let sealing = scope.spawn(move || other.seal_chosen(&selector, Posture::None));
            chosen.recv().unwrap();
            Ok::<_, Error>(sealing)
        });
        sealing.unwrap().join().unwrap().unwrap()
    });
    assert!(matches!(seals[..], [(sealed, _)] if sealed == second));
}

#[test]
fn a_wait_for_another_writer_runs_out() {
    let (folder, mut store, episode) = open();
    let mut other = Store::open(folder.location()).unwrap();
    other.set_timeout(SOON).unwrap();
    let blocked =
        store.batch(|batch| batch.load(&[episode]).map(|()| other.message(episode, "agent", "x")));
    let error = blocked.unwrap().unwrap_err();
    assert!(error.is_unavailable() && error.code() == "busy", "{error}");
    other.probe().unwrap();
    other.message(episode, "agent", "x").unwrap();
}

#[test]
fn a_frozen_server_fails_a_write_and_a_probe_until_it_thaws() {
    let Some((_folder, relay, mut store)) = relayed() else { return };
    let episode = store.begin("agent").unwrap();
    store.set_timeout(SOON).unwrap();
    let lost = store.batch(|batch| {
        batch.recorder(episode)?.provide(&entry("lost"))?;
        relay.freeze(true);
        Ok::<_, Error>(())
    });
    assert!(lost.unwrap_err().is_unavailable());
    assert!(store.probe().unwrap_err().is_unavailable());
    relay.freeze(false);
    store.set_timeout(Duration::from_secs(60)).unwrap();
    store.provide(episode, given(), "kept").unwrap();
    assert_eq!(texts(&store, episode), ["kept"]);
    assert_sound(&store);
}

#[test]
fn an_absent_standby_fails_a_probe_and_takes_no_more_connections() {
    let folder = Folder::for_a_store();
    if folder.server_database().is_none() {
        return;
    }
    // Only the store's sessions wait for the standby, once they are told to.
    let settings =
        ["fsync = off", "synchronous_standby_names = 'absent'", "synchronous_commit = local"];
    let server = Server::new(&settings).unwrap();
    let database = Database::on(&server.admin_url()).unwrap();
    let location = Location::from(database.url()).with_keys(folder.path());
    Store::init(&location).unwrap();
    database.sql("ALTER ROLE agent SET synchronous_commit = on").unwrap();

    let mut store = Store::open(&location).unwrap();
    store.set_timeout(SOON).unwrap();
    for _ in 0..3 {
        assert!(store.probe().unwrap_err().is_unavailable());
    }
    let connections = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'ctxseal'";
    assert_eq!(database.sql(connections).unwrap(), "1");
}

fn waiting(call_id: &str, bytes: Vec<u8>, due: &str) -> Waiting {
    let due: Timestamp = due.parse().unwrap();
    let labels = vec!["subject=waiting-person".parse().unwrap()];
    Waiting { name: Waiting::name_of(call_id), labels, bytes, arrived_at: due, due }
}

#[test]
fn a_waiting_call_is_given_once_and_is_then_gone() {
    let (folder, mut store, _) = open();
    let due = waiting("a", b"the due call's text".into(), "2020-01-01T00:00:00Z");
    let later = waiting("b", b"the later call's text".into(), "2099-01-01T00:00:00Z");
    store.batch(|batch| batch.put_waiting(&due).and_then(|()| batch.put_waiting(&later))).unwrap();
    let totals = store.waiting_totals().unwrap();
    assert_eq!((totals.calls, totals.bytes, totals.first_due), (2, 40, Some(due.due)));
    assert!(folder.holds("due call's") && folder.holds("waiting-person"));
    assert_sound(&store);

    assert_eq!(
        store.batch(|batch| batch.take_due_waiting(due.due, 10)).unwrap(),
        std::slice::from_ref(&due)
    );
    assert_eq!(store.batch(|batch| batch.take_waiting(&[due.name, later.name])).unwrap(), [later]);
    assert_sound(&store);
    drop(store);
    assert!(!folder.holds("call's text") && !folder.holds("waiting-person"));
}

#[test]
fn waiting_calls_use_the_same_room_again() {
    let (folder, mut store, _) = open_sqlite();
    let now: Timestamp = "2021-01-01T00:00:00Z".parse().unwrap();
    let mut pages_after = |rounds: std::ops::Range<usize>| -> u64 {
        for round in rounds {
            let calls = (0..20).map(|n| {
                waiting(
                    &format!("{round} {n}"),
                    noise(5000 + 7 * n + round),
                    "2020-01-01T00:00:00Z",
                )
            });
            store
                .batch(|batch| calls.into_iter().try_for_each(|call| batch.put_waiting(&call)))
                .unwrap();
            assert_eq!(store.batch(|batch| batch.take_due_waiting(now, 100)).unwrap().len(), 20);
        }
        folder.sql().query_one("PRAGMA page_count", [], |row| row.get(0)).unwrap()
    };
    assert_eq!(pages_after(0..1), pages_after(1..20));
}

#[test]
fn the_secret_outlasts_rotation_backup_and_restore_and_the_server_never_has_it() {
    let secret = |folder: &Folder| *Db::open(&folder.location()).unwrap().secret().unwrap();
    let (folder, mut store, _) = open();
    let original = secret(&folder);
    assert_ne!(original, secret(&open().0));
    if let Some(database) = folder.server_database() {
        store.rotate_keys().unwrap();
        store.destroy_keys().unwrap();
        let stored = database.sql("SELECT sealed FROM ctxseal.store_secret").unwrap();
        assert!(stored.len() > 64 && !stored.contains(&encoding::Digest(original).to_string()));
    }
    let backup = Folder::new();
    store.backup(backup.path()).unwrap();
    let restored = Folder::for_a_store();
    Store::restore(backup.path(), restored.location(), RestoredLog::New).unwrap();
    assert_eq!([&folder, &backup, &restored].map(secret), [original; 3]);
}
