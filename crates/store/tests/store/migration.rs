//! A store of each released schema version opens whole. These fixtures never change.

use std::fs;

use ctxseal_store::*;
use serde_json::{Value, json};

use crate::fixture::*;

/// Requires `new` to be `old` but for added members.
#[track_caller]
pub(crate) fn assert_extends(new: &Value, old: &Value) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().for_each(|(name, old)| assert_extends(new.get(name).expect(name), old));
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_extends(new, old));
        }
        _ => assert_eq!(new, old),
    }
}

fn released(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

fn assert_whole(store: &Store) {
    let report = store.check().unwrap();
    assert_eq!(report.failures, []);
    let counts = json!({
        "episodes": 2, "sealed": 1, "entries": 5, "contents_rehashed": 3,
        "links": 2, "memberships": 2, "declarations": 2,
    });
    assert_extends(&json!(report), &counts);
    let sealed = store.episodes().unwrap()[0].episode_id;
    let mut export = released("schema-1-export.json");
    // A gap's source, which can be erased, is now exported as its title (G-41).
    let entries = export["stored"]["context_entries"].as_array_mut().unwrap();
    let gap = entries.iter_mut().find(|entry| entry["content_hash"].is_null()).unwrap();
    gap["title"] = std::mem::replace(&mut gap["source_ref"], "ctxseal:source".into());
    assert_extends(&json!(store.export(sealed, Profile::Full).unwrap()), &export);
    for proof in released("schema-1-proofs.json").as_array().unwrap() {
        let id = proof["entry"]["entry_id"].as_str().unwrap().parse().unwrap();
        let disclosure =
            if proof["content"].is_null() { Disclosure::Commitment } else { Disclosure::Content };
        assert_extends(&json!(store.prove(id, disclosure).unwrap()), proof);
    }
}

#[test]
fn a_store_of_schema_version_1_opens_whole_and_takes_messages() {
    let folder = Folder::of_schema_1();
    let mut store = Store::open_existing(folder.path()).unwrap();
    assert_whole(&store);
    assert_eq!(entries_with(&store, "My kettle").len(), 1);

    let open = store.episodes().unwrap().remove(1);
    let reply = store.message(open.episode_id, &open.authored_by, "A reply.").unwrap();
    store.seal(open.episode_id, Posture::None).unwrap();
    assert_eq!(store.conversation(open.episode_id).unwrap().last().unwrap().id, reply);
    assert_sound(&store);
}

#[test]
fn a_store_of_schema_version_2_opens_whole_and_goes_on() {
    let folder = Folder::of_schema_2();
    let mut answers = released("schema-2-answers.json");
    let mut store = Store::open_existing(folder.location()).unwrap();
    // The migration adds a record for the hold. The fixture for PostgreSQL has one more, of its restore.
    answers["check"]["audit_records"] = (21 + u64::from(store.is_shared())).into();
    let episodes =
        Vec::from_iter(store.episodes().unwrap().iter().map(|episode| episode.episode_id));
    let [first, second, open] = episodes[..] else { panic!("{episodes:?}") };
    let id = |pointer| answers.pointer(pointer).unwrap().as_str().unwrap().parse().unwrap();
    let turns = |episode| {
        let text = |id| store.content(id).unwrap().map(|text| String::from_utf8(text).unwrap());
        let turns = store.conversation(episode).unwrap().into_iter();
        Vec::from_iter(turns.map(|turn| (turn.title, text(turn.id))))
    };
    let now = json!({
        "exports": ([first, second].map(|episode| store.export(episode, Profile::Full).unwrap())),
        "entry_proof": store.prove(id("/entry_proof/entry/entry_id"), Disclosure::Content).unwrap(),
        "message_proof":
            store.prove_message(id("/message_proof/segment/node_id"), Disclosure::Content).unwrap(),
        "conversations": ([first, second, open].map(turns)),
        "check": store.check().unwrap(),
    });
    assert_extends(&now, &answers);
    assert_eq!(store.labels(first).unwrap()["ticket"], "4711");
    assert_eq!(store.settings().unwrap().retention, "3650d".parse().ok());
    assert_eq!(store.erasures(Some("dsr-7")).unwrap().len(), 2);
    let held = store.conversation(first).unwrap()[0].id;
    assert_eq!(store.erase(&[held], &erasure()).unwrap_err().code(), "held");

    store.message(open, "assistant", "A reply.").unwrap();
    store.seal(open, Posture::None).unwrap();
    let kept = fs::read_to_string(fixture("schema-2.checkpoint")).unwrap().parse().unwrap();
    assert_eq!(store.check_since(&kept).unwrap().failures, []);
}

/// A kill leaves some prefix of the write-ahead log, with the database as it was.
#[test]
fn a_migration_cut_short_at_any_page_loses_nothing() {
    const HEADER: usize = 32;
    const FRAME: usize = 24 + 16_384;
    let source = Folder::of_schema_1();
    let _migrated = Store::open_existing(source.path()).unwrap();
    let log = fs::read(source.path().join("ctxseal.db-wal")).unwrap();
    assert!(log.len() > HEADER + 10 * FRAME);
    for length in (HEADER + FRAME / 2..log.len()).step_by(7 * FRAME / 2).chain([log.len()]) {
        let folder = Folder::of_schema_1();
        fs::write(folder.path().join("ctxseal.db-wal"), &log[..length]).unwrap();
        assert_whole(&Store::open_existing(folder.path()).unwrap());
    }
}

#[test]
fn a_migration_that_fails_part_way_changes_nothing() {
    let folder = Folder::of_schema_1();
    folder.sql().execute_batch("CREATE TABLE settings (in_the_way)").unwrap();
    let before = fs::read(folder.database()).unwrap();
    assert_eq!(Store::open_existing(folder.path()).unwrap_err().code(), "database");
    assert!(fs::read(folder.database()).unwrap() == before);
}

#[test]
fn migration_cleans_a_file_that_was_rebuilt_before_an_erasure() {
    for (is_rebuilt, erased_values) in [(false, 1), (true, 0)] {
        let folder = Folder::of_schema_1();
        if is_rebuilt {
            folder.sql().execute_batch("PRAGMA secure_delete = OFF; VACUUM").unwrap();
        }
        assert_whole(&Store::open_existing(folder.path()).unwrap());
        let zeroed = "SELECT count(*) FROM salts WHERE bytes = zeroblob(32)";
        assert_eq!(folder.sql().query_one(zeroed, [], |row| row.get(0)), Ok(erased_values));
    }
}

#[test]
fn migration_logs_earlier_seals_and_erasures_as_of_now() {
    let folder = Folder::of_schema_1();
    let start = std::time::SystemTime::now();
    let mut unmigrated = Store::open_read_only(folder.path()).unwrap();
    let sealed = unmigrated.episodes().unwrap()[0].episode_id;
    // Its log is only in memory, so it must not be signed.
    assert!(unmigrated.export(sealed, Profile::Full).unwrap().log.is_none());
    assert!(unmigrated.log_checkpoint().is_err() && !folder.path().join("log.key").exists());

    let export =
        Store::open_existing(folder.path()).unwrap().export(sealed, Profile::Full).unwrap();
    let logged = export.log.unwrap();
    let codicils = export.codicils.unwrap();
    assert!(logged.seal.unwrap().anchor.anchored_at >= start.try_into().unwrap());
    assert_eq!(
        (logged.erasures.len(), Some(logged.erasures[0].leaf())),
        (codicils.len(), codicils[0].leaf())
    );
}

#[test]
fn migration_logs_seals_in_the_order_that_they_were_made() {
    let folder = Folder::of_schema_1();
    let seal_the_second_first = "UPDATE episodes SET seal = (
        SELECT json_set(seal, '$.sealed_at', '2020-01-01T00:00:00Z', '$.closed_at', '2020-01-01T00:00:00Z')
        FROM episodes WHERE seal IS NOT NULL) WHERE seal IS NULL";
    folder.sql().execute_batch(seal_the_second_first).unwrap();
    drop(Store::open_existing(folder.path()).unwrap());
    let order =
        "SELECT group_concat(id) FROM (SELECT id FROM log_leaves JOIN episodes USING (episode_id)
        WHERE erased_id IS NULL ORDER BY position)";
    assert_eq!(folder.sql().query_one(order, [], |row| row.get(0)), Ok("2,1".to_owned()));
}
