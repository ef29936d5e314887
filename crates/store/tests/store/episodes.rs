//! Recording, sealing, proving and erasing through the library.

use std::{fs, time::Duration};

use ctxseal_store::{
    astp_context::{Verifiability, Violation},
    *,
};

use crate::fixture::*;

#[test]
fn g1_a_sealed_episode_takes_no_write() {
    let (_folder, mut store, episode) = open();
    store.seal(episode, Posture::None).unwrap();
    assert!(matches!(store.provide(episode, given(), "late"), Err(Error::Sealed(_))));
    assert!(matches!(store.message(episode, "agent", "late"), Err(Error::Sealed(_))));
    assert!(matches!(
        store.record(episode, |recorder| recorder.message(&signal("late"))),
        Err(Error::Sealed(_))
    ));
    assert!(matches!(store.seal(episode, Posture::None), Err(Error::Sealed(_))));
}

#[test]
fn an_entry_is_bound_to_its_recipients_next_spine_segment() {
    let (_folder, mut store, episode) = open();
    store.message(episode, "agent", "before").unwrap();
    store.provide(episode, given(), "first").unwrap();
    store.message(episode, "other", "not the recipient").unwrap();
    store.record(episode, |recorder| recorder.message(&note("agent", "not in the spine"))).unwrap();
    store.message(episode, "agent", "after").unwrap();
    store.provide(episode, given(), "last").unwrap();
    assert_eq!(store.seal(episode, Posture::AllExternal).unwrap().leaf_count, 3);
    let positions = store
        .entries(episode)
        .unwrap()
        .into_iter()
        .map(|entry| entry.provided_before_sequence_index);
    assert_eq!(Vec::from_iter(positions), [Some(3), None]);
}

#[test]
fn an_empty_spine_is_closed_by_the_recorder_who_receives_nothing() {
    let (_folder, mut store, episode) = open();
    let entry = store.provide(episode, given(), "").unwrap();
    assert!(matches!(
        store.provide(episode, Provision::new(EntryType::External, RECORDER), ""),
        Err(Error::BadName(_))
    ));
    store.seal(episode, Posture::AllExternal).unwrap();
    assert_eq!(store.segments(episode).unwrap()[0].content_hash, encoding::sha3(CLOSING_SEGMENT));
    assert_eq!(
        store.prove(entry, Disclosure::Content).unwrap().entry.provided_before_sequence_index,
        None
    );
}

#[test]
fn a_nanosecond_time_is_reduced_once_then_hashed_and_stored() {
    let (_folder, mut store, episode) = open();
    let mut provision = given();
    provision.provided_at = Some("2026-03-01T00:00:00.123456789Z".parse().unwrap());
    let entry = store.provide(episode, provision, "x").unwrap();
    store.seal(episode, Posture::None).unwrap();
    assert_eq!(
        store.prove(entry, Disclosure::Commitment).unwrap().entry.provided_at.to_string(),
        "2026-03-01T00:00:00.123Z"
    );
}

#[test]
fn a_gap_is_repaired_by_a_new_entry_whose_proof_names_only_its_hash() {
    let (_folder, mut store, episode) = open();
    let gap = store
        .record(episode, |recorder| recorder.provide(&Prepared::incomplete(given())?))
        .unwrap();
    let resolving = |target| {
        let mut provision = given();
        provision.resolves = Some(target);
        provision
    };
    let repair = store.provide(episode, resolving(gap), "found").unwrap();
    assert!(matches!(
        store.provide(episode, resolving(repair), "x"),
        Err(Error::Violation(Violation::BadResolution(_)))
    ));
    store.seal(episode, Posture::AllExternal).unwrap();
    let proof = |entry| store.prove(entry, Disclosure::Commitment).unwrap();
    assert_eq!(proof(repair).resolves_entry_hash, Some(proof(gap).proof.entry_hash));
}

#[test]
fn content_of_several_chunks_is_streamed_searched_and_erased() {
    let (folder, mut store, episode) = open();
    for length in [0, 1 << 20, (2 << 20) + 5] {
        let mut content = vec![b'.'; length];
        if length > 1 << 20 {
            content[(1 << 20) - 4..][..9].copy_from_slice(b"straddles");
            content[2 << 20..].copy_from_slice(b"tail!");
        }
        let streamed = store
            .record(episode, |recorder| {
                recorder.provide_stream(given(), length as u64, &content[..])
            })
            .unwrap();
        for entry in [streamed, store.provide(episode, given(), content.clone()).unwrap()] {
            let mut copy = Vec::new();
            store.copy_content(entry, &mut copy).unwrap();
            assert!(copy == content);
        }
    }
    let found = entries_with(&store, "straddles");
    assert_eq!(found.len(), 2);
    assert!(folder.holds("tail!"));
    store.erase(&found, &erasure()).unwrap();
    assert!(!folder.holds("tail!") && failures(&store).is_empty());
}

#[test]
fn a_batch_whose_error_is_ignored_stores_nothing() {
    let (_folder, mut store, episode) = open();
    let ignoring = store.record(episode, |recorder| {
        Ok(recorder.provide_stream(given(), 99, &b"too short"[..]).is_err())
    });
    assert!(matches!(ignoring, Err(Error::BatchFailed)));
    assert_eq!((store.episode(episode).unwrap().entries, failures(&store)), (0, vec![]));
}

#[test]
fn erasing_in_an_open_episode_seals_as_attested_with_a_tombstone() {
    let (folder, mut store, episode) = open();
    let mut provision = given();
    provision.source_ref = Some("secret-source".into());
    let entry = store.provide(episode, provision, "secret-content").unwrap();
    assert_eq!(store.erase(&[entry, entry], &erasure()).unwrap().erased, [entry]);
    assert!(!folder.holds("secret-content") && !folder.holds("secret-source"));
    let root = store.seal(episode, Posture::AllExternal).unwrap().episode_root_hash;

    let export = store.export(episode, Profile::Full).unwrap();
    assert_eq!(export.sealed_entries()[0].capture.verifiability(), Some(Verifiability::Attested));
    assert_eq!(export.codicils.as_ref().unwrap().len(), 1);
    assert_eq!(store.erase(&[entry], &erasure()).unwrap(), Erased::default());
    assert_eq!(store.export(episode, Profile::Full).unwrap(), export);

    assert_eq!(
        store.prove(entry, Disclosure::Commitment).unwrap().check().intact_root(),
        Some(root.0)
    );
    assert!(matches!(store.prove(entry, Disclosure::Salt), Err(Error::NoContent(..))));
}

#[test]
fn erasure_beside_a_reader_is_not_reported_done_and_the_next_open_finishes_it() {
    let (folder, mut store, episode) = open_sqlite();
    let entry = store.provide(episode, given(), "secret-marker").unwrap();
    let reader = folder.sql();
    reader.execute_batch("BEGIN; SELECT count(*) FROM contents").unwrap();
    for _ in 0..2 {
        assert!(matches!(
            store.erase(&[entry], &erasure().timeout(Duration::ZERO)),
            Err(Error::ErasureUnfinished(_))
        ));
    }
    assert!(folder.holds("secret-marker"));
    assert_eq!(failures(&store), ["erasure_unfinished"]);

    reader.execute_batch("COMMIT").unwrap();
    let reopened = Store::open(folder.path()).unwrap();
    assert!(!folder.holds("secret-marker") && failures(&reopened).is_empty());
}

#[test]
fn check_finds_each_kind_of_damage() {
    for (damage, code) in [
        ("UPDATE contents SET bytes = x'00'", "damaged"),
        ("UPDATE entries SET provided_to = 'other'", "hash_mismatch"),
        ("UPDATE entries SET entry_type = 'other'", "damaged"),
        ("DELETE FROM entries", "damaged"),
        ("DELETE FROM entries; UPDATE episodes SET entries = 0", "audit_disagrees"),
        ("UPDATE segments SET id = id + 1", "hash_mismatch"),
        ("UPDATE entries SET erased = 1", "damaged"),
        ("UPDATE episodes SET seal = NULL", "audit_disagrees"),
        ("DELETE FROM episodes", "audit_disagrees"),
        ("DELETE FROM audit WHERE sequence = 2", "broken_audit_chain"),
        ("INSERT INTO salts (bytes) VALUES (x'01')", "stray_bytes"),
    ] {
        let (folder, mut store, episode) = open_sqlite();
        store.provide(episode, given(), "x").unwrap();
        store.seal(episode, Posture::None).unwrap();
        assert!(failures(&store).is_empty());
        folder.sql().execute_batch(damage).unwrap();
        assert!(failures(&store).contains(&code), "{damage}: {:?}", failures(&store));
    }
}

#[test]
fn damaged_content_is_never_sealed_as_verifiable() {
    let (folder, mut store, episode) = open_sqlite();
    store.provide(episode, given(), "x").unwrap();
    folder.sql().execute_batch("UPDATE contents SET bytes = x'79'").unwrap();
    assert!(matches!(store.seal(episode, Posture::None), Err(Error::Damaged(_))));
}

#[test]
fn audit_times_never_run_backwards_even_when_the_clock_does() {
    let (folder, mut store, episode) = open_sqlite();
    folder.sql().execute_batch("UPDATE audit SET written_at = 7258118400000").unwrap();
    store.seal(episode, Posture::None).unwrap();
    let audit = store.export(episode, Profile::Full).unwrap().audit.unwrap();
    assert_eq!(audit.last().unwrap().wall_clock_time.to_string(), "2200-01-01T00:00:00.000Z");
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (folder, store, _) = open_sqlite();
    drop(store);
    folder.sql().pragma_update(None, "user_version", 99).unwrap();
    let bytes = || fs::read(folder.database()).unwrap();
    let before = bytes();
    assert!(matches!(Store::open(folder.path()), Err(Error::NewerSchema(99))));
    assert!(bytes() == before);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_a_store() {
    use std::os::unix::fs::MetadataExt;
    let folder = Folder::new();
    let store = folder.path().join("new");
    let mut opened = Store::open(&store).unwrap();
    opened.begin("agent").unwrap();
    for path in fs::read_dir(&store).unwrap().map(|file| file.unwrap().path()).chain([store]) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}
