//! A store that was written to with the clock far ahead, and a writer that has to wait.

use std::{sync::Mutex, thread, time::Duration};

use ctxseal_store::{astp_context::Timestamp, *};

use crate::fixture::*;

#[test]
fn a_clock_at_2099_is_warned_of_reported_and_reset_on_the_record() {
    static NOTICES: Mutex<Vec<Notice>> = Mutex::new(Vec::new());
    let (folder, mut store, episode) = open_sqlite();
    let future: Timestamp = "2099-01-01T00:00:00Z".parse().unwrap();
    store.on_notice(|notice| NOTICES.lock().unwrap().push(notice));
    assert_eq!(store.reset_clock("ops").unwrap(), None);

    folder.sql().execute("UPDATE audit SET written_at = ?", [future.millis()]).unwrap();
    store.message(episode, "agent", "x").unwrap();
    let sealed_ahead = store.begin("agent").unwrap();
    assert_eq!(store.seal(sealed_ahead, Posture::None).unwrap().sealed_at, future);
    assert_eq!(*NOTICES.lock().unwrap(), [Notice::ClockAhead(future)]);
    assert_eq!(failures(&store), ["clock_ahead"]);

    assert_eq!(store.reset_clock("ops").unwrap(), Some(future));
    assert!(store.seal(episode, Posture::None).unwrap().sealed_at < future);
    let link = astp_links::NewLink::new(episode, astp_links::LinkType::References, sealed_ahead);
    store.add_link(&link, "agent").unwrap();
    for episode in [episode, sealed_ahead] {
        let audit = store.export(episode, Profile::Full).unwrap().audit.unwrap();
        assert!(
            audit
                .iter()
                .any(|record| record.delta_type == "CLOCK_RESET" && record.agent_id == "ops")
        );
    }
    assert_sound(&store);
    assert_eq!(NOTICES.lock().unwrap().len(), 1);
}

#[test]
fn the_write_that_follows_a_migration_is_warned_too() {
    static NOTICES: Mutex<Vec<Notice>> = Mutex::new(Vec::new());
    let folder = Folder::of_schema_1();
    let future: Timestamp = "2099-01-01T00:00:00Z".parse().unwrap();
    let postdate = "UPDATE audit SET record = json_set(record, '$.wall_clock_time', ?)";
    folder.sql().execute(postdate, [future.to_string()]).unwrap();
    let mut store = Store::open(folder.path()).unwrap();
    store.on_notice(|notice| NOTICES.lock().unwrap().push(notice));
    store.begin("agent").unwrap();
    assert_eq!(*NOTICES.lock().unwrap(), [Notice::ClockAhead(future)]);
}

#[test]
fn a_writer_that_waits_says_so_and_then_writes() {
    static NOTICES: Mutex<Vec<Notice>> = Mutex::new(Vec::new());
    let (folder, mut store, episode) = open_sqlite();
    store.on_notice(|notice| NOTICES.lock().unwrap().push(notice));
    let other = folder.sql();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let writer = thread::spawn(move || store.message(episode, "agent", "x"));
    for _ in 0..3000 {
        if NOTICES.lock().unwrap().is_empty() {
            thread::sleep(Duration::from_millis(20));
        }
    }
    other.execute_batch("COMMIT").unwrap();
    writer.join().unwrap().unwrap();
    assert_eq!(*NOTICES.lock().unwrap(), [Notice::Waiting]);
}
