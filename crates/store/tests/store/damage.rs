//! What `check` finds after another program has edited the database.

use ctxseal_store::*;

use crate::fixture::*;

/// Requires each edit, made to an episode with a kept and an erased entry and message, to be found.
fn finds(sealed: bool, edits: &[(&str, &str)]) {
    let (original, mut store, episode) = open_sqlite();
    store.provide(episode, given(), "kept").unwrap();
    store.message(episode, "agent", "kept").unwrap();
    let erased = [
        store.provide(episode, given(), "x").unwrap(),
        store.message(episode, "agent", "x").unwrap(),
    ];
    store.erase(&erased, &erasure()).unwrap();
    if sealed {
        store.seal(episode, Posture::None).unwrap();
    }
    assert_sound(&store);
    drop(store);
    for (edit, code) in edits {
        let folder = Folder::new();
        std::fs::copy(original.database(), folder.database()).unwrap();
        folder.sql().execute_batch(edit).unwrap();
        let found = failures(&Store::open_existing(folder.path()).unwrap());
        assert!(found.contains(code), "{edit}: {found:?}");
    }
}

const SEALED_EARLIER: &str = "UPDATE episodes SET seal = json_set(seal,
    '$.sealed_at', '2020-01-01T00:00:00.000Z', '$.closed_at', '2020-01-01T00:00:00.000Z')
    WHERE seal NOT NULL";
const CLOSED_EARLIER: &str = "UPDATE episodes
    SET seal = json_set(seal, '$.closed_at', '2020-01-01T00:00:00.000Z') WHERE seal NOT NULL";

#[test]
fn check_compares_what_no_root_binds_with_the_audit_chain() {
    finds(
        true,
        &[
            ("UPDATE episodes SET authored_by = 'other'", "audit_disagrees"),
            ("UPDATE episodes SET opened_at = opened_at - 1", "audit_disagrees"),
            (
                "UPDATE erasures SET erased_by = 'other' WHERE track = 'segments'",
                "unchained_codicil",
            ),
        ],
    );
}

#[test]
fn check_finds_a_seal_that_was_dated_earlier() {
    for is_sealed_earlier in [true, false] {
        let (folder, mut store, episode) = open();
        let mut seal = store.seal(episode, Posture::None).unwrap();
        seal.closed_at = "2020-01-01T00:00:00Z".parse().ok();
        if is_sealed_earlier {
            seal.sealed_at = seal.closed_at.unwrap();
        }
        let db = ctxseal_db::Db::open(&folder.location()).unwrap();
        let transaction = db.begin_write(&|| ()).unwrap();
        db.update_episode(db.episode_keys().unwrap()[0], |row| row.seal = Some(seal.into()))
            .unwrap();
        transaction.commit().unwrap();
        assert!(failures(&store).contains(&"audit_disagrees"));
    }
}

#[test]
fn check_does_so_for_the_records_of_schema_1_too() {
    let opened_later = "UPDATE episodes SET opened_at = opened_at + 86400000";
    for edit in
        ["UPDATE episodes SET authored_by = 'other'", opened_later, SEALED_EARLIER, CLOSED_EARLIER]
    {
        let folder = Folder::of_schema_1();
        folder.sql().execute_batch(edit).unwrap();
        assert!(
            failures(&Store::open_existing(folder.path()).unwrap()).contains(&"audit_disagrees"),
            "{edit}"
        );
    }
}

#[test]
fn check_covers_the_messages_and_erasures_of_an_open_episode() {
    finds(
        false,
        &[
            ("UPDATE contents SET bytes = x'4b455054' WHERE id = 2", "damaged"),
            ("UPDATE segments SET author = 'other'", "damaged"),
            ("UPDATE segments SET written_at = 0", "damaged"),
            ("UPDATE segments SET text_hash = NULL WHERE NOT erased", "damaged"),
            ("UPDATE segments SET erased = 1", "damaged"),
            ("UPDATE contents SET bytes = x'78' WHERE id = 4", "stray_bytes"),
            ("INSERT INTO titles (bytes) VALUES (x'78')", "stray_bytes"),
            ("INSERT INTO labels (episode, bytes) VALUES (99, x'613d62')", "stray_bytes"),
            ("UPDATE erasures SET request_id = 'other' WHERE track = 'entries'", "audit_disagrees"),
            (
                "UPDATE erasures SET request_id = 'other' WHERE track = 'segments'",
                "audit_disagrees",
            ),
        ],
    );
}

#[test]
fn check_finds_an_edit_to_what_retention_and_selectors_go_by() {
    for sealed in [true, false] {
        let edits = [
            "UPDATE episodes SET first_turn_at = 0",
            "UPDATE episodes SET first_turn_at = first_turn_at + 1",
            "UPDATE episodes SET first_turn_at = NULL",
            "UPDATE entries SET aged_from = 0 WHERE NOT erased",
            "UPDATE segments SET aged_from = 0 WHERE NOT erased",
            "UPDATE entries SET provided_at = provided_at + 1 WHERE erased",
            "UPDATE entries SET provided_to = 'other' WHERE NOT erased",
        ];
        finds(sealed, &edits.map(|edit| (edit, "audit_disagrees")));
    }
}

#[test]
fn check_finds_a_label_that_was_changed_added_or_removed() {
    for edit in [
        "UPDATE labels SET bytes = CAST('subject=b' AS BLOB) WHERE id = 1",
        "UPDATE labels SET bytes = zeroblob(length(bytes)) WHERE id = 1",
        "UPDATE labels SET episode = (SELECT sum(id) FROM episodes) - episode",
        "INSERT INTO labels (episode, bytes) SELECT min(id), CAST('ticket=1' AS BLOB) FROM episodes",
    ] {
        let (folder, mut store, one) = open_sqlite();
        let other = store.begin("agent").unwrap();
        store.label(one, &["subject=a".parse().unwrap()], &[]).unwrap();
        store.label(other, &["subject=c".parse().unwrap()], &[]).unwrap();
        assert_sound(&store);
        folder.edit(edit);
        assert!(failures(&store).contains(&"damaged"), "{edit}");
    }

    let (folder, mut store, episode) = open();
    store.label(episode, &["subject=a".parse().unwrap()], &[]).unwrap();
    folder.edit("DELETE FROM labels");
    assert!(failures(&store).contains(&"damaged"));
}

#[test]
fn check_finds_an_episode_that_was_moved_into_or_out_of_a_conversation() {
    for edit in [
        "UPDATE episodes SET conversation = NULL",
        "UPDATE episodes SET conversation = id WHERE conversation IS NOT NULL",
        "UPDATE episodes SET conversation = (SELECT max(id) FROM episodes) WHERE conversation IS NULL",
    ] {
        let (folder, mut store, _) = open();
        for text in ["one", "two"] {
            let mut call = astp_context::Call::new("agent");
            call.labels.session = Some("s1".into());
            let question = astp_context::Given::text(astp_context::Role::User, text);
            call.history.push(astp_context::Part::Given(question));
            call.replies.push(astp_context::Reply::text(text));
            let episode = store.record_call(call).unwrap().episode_id.unwrap();
            store.seal(episode, Posture::DeclaredOnly).unwrap();
        }
        assert_sound(&store);
        folder.edit(edit);
        assert!(failures(&store).contains(&"audit_disagrees"), "{edit}");
    }
}
