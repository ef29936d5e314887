//! Several hosts on one store.

use std::{
    collections::VecDeque,
    process::Stdio,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use ctxseal_store::{Error, Posture, Selector};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{Site, verified_log_size};
use crate::served::{Served, assert_holds_each_once, conversation, post};

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    assert!((0..30_000).any(|_| {
        thread::sleep(Duration::from_millis(10));
        holds()
    }));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn hosts_that_start_together_make_one_store_and_one_log() {
    let Site { sandbox, .. } = &Site::new(&[]);
    let start = |()| {
        let mut command = sandbox.command("record conversation.json --seal declared_only");
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    assert!([(); 8].map(start).iter_mut().all(|host| host.wait().unwrap().success()));
    assert_eq!(verified_log_size(sandbox), 8);
    sandbox.ok("check");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn hosts_that_record_one_conversation_at_once_make_one_episode() {
    const EPISODE: &str = "7d2f1c3e-5a4b-4c6d-8e9f-0a1b2c3d4e5f";
    for options in [String::new(), format!("--episode {EPISODE}")] {
        let site = Site::new(&[]);
        let store = site.store();
        site.sandbox.write("spans.json", &conversation(0)[0].1);
        // No host can write until all have begun, and one has found that the call is new.
        let barrier = "DO $$ BEGIN
            LOCK ctxseal.episodes IN SHARE MODE;
            WHILE (SELECT count(*) FROM pg_locks WHERE NOT granted) < 4 LOOP PERFORM pg_sleep(0.01); END LOOP;
        END $$";
        let held =
            "SELECT count(*) FROM pg_locks WHERE mode = 'ShareLock' AND locktype = 'relation'";
        thread::scope(|scope| {
            scope.spawn(|| site.database.sql(barrier).unwrap());
            wait_until(|| site.database.sql(held).unwrap() == "1");
            for _ in 0..4 {
                scope.spawn(|| site.sandbox.ok(format!("record spans.json {options}")));
            }
        });
        let episodes = store.episodes().unwrap();
        assert_eq!(episodes.len(), 1);
        assert_eq!(store.conversation(episodes[0].episode_id).unwrap().len(), 2);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_conversation_whose_seal_a_restore_lost_is_not_taken_for_abandoned() {
    let site = Site::new(&[]);
    let (sandbox, served) = (&site.sandbox, Served::start(site.sandbox.command("serve")));
    assert_eq!(post(&served.url, &conversation(0)[0], ""), 200);
    served.stop();
    sandbox.ok("backup copy");
    let episode = site.store().episodes().unwrap()[0].episode_id;
    site.store().seal(episode, Posture::None).unwrap();
    sandbox.ok("log export log");
    site.database.sql("DROP SCHEMA ctxseal CASCADE").unwrap();
    sandbox.ok("restore copy --log log");

    assert!(site.store().idle_episodes(Duration::ZERO, 10).unwrap().is_empty());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_does_not_wait_for_one_in_another_episode() {
    let site = Site::new(&[]);
    let (mut one, mut other) = (site.store(), site.store());
    let [first, second] = [(); 2].map(|()| one.begin("agent").unwrap());
    let nested = one.batch(|batch| {
        batch.recorder(first)?.message(&ctxseal_store::NewMessage::new("agent", "one"))?;
        batch.seal(first, Posture::None)?;
        other.message(second, "agent", "other")?;
        other.begin("agent")?;
        other.seal(second, Posture::None)
    });
    nested.unwrap();
    assert_eq!(verified_log_size(&site.sandbox), 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn writers_of_one_episode_take_turns_and_one_seals_it() {
    let site = Site::new(&[]);
    let episode = site.store().begin("agent").unwrap();
    let (written, sealed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let host = || {
        let mut store = site.store();
        let outcomes = (0..25).map(|_| (&written, store.message(episode, "agent", "x").map(drop)));
        let mut outcomes = Vec::from_iter(outcomes);
        outcomes.push((&sealed, store.seal(episode, Posture::None).map(drop)));
        for (count, outcome) in outcomes {
            assert!(matches!(outcome, Ok(()) | Err(Error::Sealed(_))), "{outcome:?}");
            count.fetch_add(outcome.is_ok().into(), SeqCst);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(host))));
    assert_eq!(site.store().conversation(episode).unwrap().len(), written.into_inner());
    assert_eq!((sealed.into_inner(), verified_log_size(&site.sandbox)), (1, 1));
    site.sandbox.ok("check");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn requests_that_reach_two_hosts_at_once_are_recorded_once() {
    let site = Site::new(&[]);
    let hosts = [(); 2].map(|()| Served::start(site.sandbox.command("serve")));
    for request in (0..40).flat_map(conversation) {
        thread::scope(|scope| {
            for host in &hosts {
                scope.spawn(|| wait_until(|| post(&host.url, &request, "") == 200));
            }
        });
    }
    assert_holds_each_once(&site.store(), 40);
    site.sandbox.ok("check");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_hosts_and_the_server_are_killed_and_each_conversation_is_whole_and_sealed_once() {
    const CONVERSATIONS: usize = 1000;
    let (site, mut rng) = (Site::new(&[]), StdRng::seed_from_u64(5432));
    let start = |command| Served::start(site.sandbox.command(command));
    let hosts = [(); 3].map(|()| Mutex::new(start("serve")));
    // Every other conversation of events is sealed by its request, so that the log grows meanwhile.
    let requests = |n| {
        let seal = if n % 8 == 3 { "&seal" } else { "" };
        VecDeque::from_iter(conversation(n).into_iter().map(|(route, body)| (route + seal, body)))
    };
    let unfinished = Mutex::new(VecDeque::from_iter((0..CONVERSATIONS).map(requests)));
    let total: usize = unfinished.lock().unwrap().iter().map(VecDeque::len).sum();
    let (acknowledged, failed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let sender = |seed| {
        let mut rng = StdRng::seed_from_u64(seed);
        let next = || unfinished.lock().unwrap().pop_front();
        while let Some(mut requests) = next() {
            let Some(request) = requests.pop_front() else { continue };
            wait_until(|| {
                let url = hosts[rng.random_range(0..3)].lock().unwrap().url.clone();
                let status = post(&url, &request, "");
                assert!([0, 200, 503].contains(&status), "{status}");
                if status == 200 { &acknowledged } else { &failed }.fetch_add(1, SeqCst);
                status == 200
            });
            let mut unfinished = unfinished.lock().unwrap();
            let place = rng.random_range(0..=unfinished.len().min(100));
            unfinished.insert(place, requests);
        }
    };
    let mut kill = |round: usize, command| match round % 6 {
        0 => site.server.kill().and_then(|()| site.server.start()).unwrap(),
        _ => {
            let next = start(command);
            *hosts[rng.random_range(0..3)].lock().unwrap() = next;
        }
    };
    thread::scope(|scope| {
        (0..8).for_each(|seed| drop(scope.spawn(move || sender(seed))));
        for round in 1..=48 {
            wait_until(|| acknowledged.load(SeqCst) >= round * total / 50);
            kill(round, "serve");
        }
    });
    assert!(failed.into_inner() >= 24, "the kills met no load");

    // Hosts that never saw these conversations find them idle, and are killed while they seal.
    let (store, mut open) = (site.store(), Selector::default());
    open.open = true;
    hosts.iter().for_each(|host| *host.lock().unwrap() = start("serve --idle 100ms"));
    let count = |sql| site.database.sql(sql).unwrap().parse::<usize>().unwrap();
    for round in 1..=7 {
        wait_until(|| count("SELECT count(seal) FROM ctxseal.episodes") >= 125 + 100 * round);
        kill(round, "serve --idle 100ms");
    }
    wait_until(|| store.select(&open).next().is_none());
    assert_holds_each_once(&store, CONVERSATIONS);
    site.sandbox.ok("check");
    assert_eq!(verified_log_size(&site.sandbox), CONVERSATIONS as u64);
}
