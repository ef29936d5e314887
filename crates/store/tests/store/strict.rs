//! What ASTP forbids a writer, and erasure's two rules (G-41, G-43).

use std::cell::RefCell;

use astp_context::Codicil;
use ctxseal_store::*;
use encoding::sha3;

use crate::fixture::*;

thread_local!(static NOTICES: RefCell<Vec<Notice>> = RefCell::default());

fn listening() -> (Folder, Store, Uuid) {
    let (folder, mut store, episode) = open();
    store.on_notice(|notice| NOTICES.with_borrow_mut(|all| all.push(notice)));
    (folder, store, episode)
}

#[track_caller]
fn assert_forbidden<T>(code: &str, write: impl Fn(&mut Store, Uuid) -> Result<T, Error>) {
    let (_folder, mut strict, episode) = listening();
    assert_eq!(write(&mut strict, episode).err().map(|error| error.code()), Some(code));
    assert_sound(&strict);
}

fn provision(change: impl FnOnce(&mut Provision)) -> Provision {
    let mut provision = given();
    change(&mut provision);
    provision
}

#[test]
fn an_id_must_be_random() {
    let version_5 = "886313e1-3b8a-5372-9b90-0c9aee199e5d".parse().ok();
    assert_forbidden("guessable_id", |store, _| {
        store.batch(|batch| batch.begin("a", Some(Uuid::nil())))
    });
    assert_forbidden("guessable_id", |store, episode| {
        store.provide(episode, provision(|given| given.entry_id = version_5), "x")
    });
}

#[test]
fn an_external_source_has_no_version() {
    assert_forbidden("unversioned_source", |store, episode| {
        store.provide(episode, provision(|given| given.source_version_hash = Some(sha3("v1"))), "x")
    });
}

#[test]
fn g_42_unsalted_content_needs_a_classification() {
    let mut plain = provision(|given| given.salted = false);
    assert_forbidden("unclassified", |store, episode| store.provide(episode, plain.clone(), "x"));
    plain.pii_classification = Some(Classification::NotPersonal);
    let (_folder, mut store, episode) = listening();
    store.provide(episode, plain, "x").unwrap();
}

/// Writes entries (`e`) and segments (`s`) at these seconds, in one transaction or in one each.
fn dated(
    store: &mut Store,
    episode: Uuid,
    turns: &[(char, u8)],
    together: bool,
) -> Result<(), Error> {
    let write = |recorder: &mut Recorder, &(kind, second): &(char, u8)| {
        let time = format!("2026-03-03T10:00:{second:02}Z");
        let mut message = NewMessage::new("agent", "x");
        message.at = time.parse().ok();
        match kind {
            'e' => recorder.provide(&Prepared::captured(given_at(&time), "x")?).map(drop),
            _ => recorder.message(&message).map(drop),
        }
    };
    turns.chunks(if together { turns.len() } else { 1 }).try_for_each(|turns| {
        store.record(episode, |recorder| turns.iter().try_for_each(|turn| write(recorder, turn)))
    })
}

#[test]
fn a_time_that_contradicts_the_order_gives_way_to_that_of_recording() {
    for together in [true, false] {
        for (turns, dropped) in [
            (&[('s', 5), ('e', 4)][..], Some(1)),
            (&[('s', 1), ('e', 6), ('e', 2), ('s', 5), ('e', 3)], Some(3)),
            (&[('e', 6), ('s', 5)], Some(1)),
            (&[('e', 2), ('e', 1), ('s', 2), ('e', 2), ('s', 3)], None),
        ] {
            let (_folder, mut store, episode) = listening();
            dated(&mut store, episode, turns, together).unwrap();
            let stored = store.conversation(episode).unwrap();
            let recorded = (0..turns.len()).filter(|&index| stored[index].time_is_recorded);
            assert_eq!(Vec::from_iter(recorded), Vec::from_iter(dropped));
            assert_eq!(NOTICES.take(), Vec::from_iter(dropped.map(|_| Notice::TimeDropped)));
            assert_sound(&store);
        }
    }
}

#[test]
fn g_41_forgetting_a_gaps_source_changes_no_field_of_its_entry() {
    let (folder, mut store, episode) = open();
    let gap = Prepared::incomplete(provision(|gap| gap.source_ref = Some("ada.example".into())));
    let gap = store.record(episode, |recorder| recorder.provide(&gap?)).unwrap();
    store.seal(episode, Posture::None).unwrap();
    let exported =
        |store: &Store| store.export(episode, Profile::Full).unwrap().sealed_entries()[0].clone();
    let mut before = exported(&store);
    assert!(folder.holds("ada.example"));
    store.erase(&[gap], &erasure()).unwrap();
    assert!(!folder.holds("ada.example"));
    assert_eq!(before.side.title.take().as_deref(), Some("ada.example"));
    assert_eq!(exported(&store), before);
}

#[test]
fn g_43_an_open_episode_gets_a_tombstone_at_once_and_another_if_the_seal_moves_its_hash() {
    let (_folder, mut store, episode) = open();
    let bound = store.provide(episode, given(), "x").unwrap();
    store.message(episode, "agent", "one").unwrap();
    let unbound = store.provide(episode, given(), "y").unwrap();
    store.erase(&[bound, unbound], &erasure()).unwrap();
    let ledger = store.history(episode).unwrap().ledger;
    let at_once = ledger.iter().filter(|entry| entry.operation == "CODICIL_APPEND");
    let at_once = Vec::from_iter(at_once.map(|entry| entry.node_id));
    assert_sound(&store);

    store.message(episode, "agent", "two").unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert_sound(&store);
    let mut export = store.export(episode, Profile::Full).unwrap();
    let tombstones = export.codicils.iter().flatten().filter_map(Codicil::tombstone);
    let tombstones =
        tombstones.map(|tombstone| (tombstone.entry_id, at_once.contains(&tombstone.tombstone_id)));
    assert_eq!(Vec::from_iter(tombstones), [(unbound, true), (bound, true), (unbound, false)]);
    export.codicils.as_mut().unwrap().pop();
    assert!(export.check().intact_root().is_none());
}
