//! Backups, and catching up with the log.

use std::fs;

use ctxseal_store::*;

use crate::{
    fixture::*,
    privacy::{LONG_AGO, about, labelled},
};

fn stores<const N: usize>() -> [Folder; N] {
    [(); N].map(|()| Folder::for_a_store())
}

fn folders<const N: usize>() -> [Folder; N] {
    [(); N].map(|()| Folder::new())
}

fn export(store: &mut Store, log: &Folder) {
    let checkpoint = store.log_checkpoint().unwrap();
    store.export_log(&checkpoint, log.path()).unwrap();
}

fn restore(backup: &Folder, log: &Folder, into: &Folder) -> Result<Restored, Error> {
    Store::restore(backup.path(), into.location(), RestoredLog::Exported(log.path()))
}

#[test]
fn a_restore_redoes_every_kind_of_erasure_and_carries_the_log_on() {
    let ([live, new], [backup, log]) = (stores(), folders());
    let mut store = Store::init(live.location()).unwrap();
    let [whole, by_id, sealed_later, untouched] = ["person-a", "person-b", "person-c", "person-d"]
        .map(|name| about(&mut store, name, LONG_AGO));
    let root = store.seal(whole, Posture::None).unwrap().episode_root_hash;
    store.place_hold("case-1", &labelled("subject=person-a"), "legal").unwrap();
    assert!(store.backup(backup.path()).unwrap().log_key_included);
    let backed_up = backup.bytes();

    store.release_hold("case-1", "legal").unwrap();
    store.erase_episodes(&labelled("subject=person-a"), &erasure()).unwrap();
    let turns = store.conversation(by_id).unwrap();
    store.erase(&[turns[0].id, turns[1].id], &erasure()).unwrap();
    store.erase(&[turns[2].id], &erasure()).unwrap();
    let begun_later = about(&mut store, "person-e", LONG_AGO);
    for episode in [sealed_later, begun_later] {
        store.seal(episode, Posture::None).unwrap();
    }
    store.configure(Setting::LogOrigin, Some("example.com/log"), "desk").unwrap();
    export(&mut store, &log);

    let restored = restore(&backup, &log, &new).unwrap();
    let mut lost = [sealed_later, begun_later];
    lost.sort();
    assert_eq!(
        (&restored.lost_episodes[..], restored.holds_released),
        (&lost[..], vec!["case-1".into()])
    );
    assert!(backup.holds("person-a") && !new.holds("person-a") && backup.bytes() == backed_up);
    let mut again = Store::open_existing(new.location()).unwrap();
    let left = again.search(&Query::new("person-b"), &Selector::default()).unwrap();
    assert_eq!(
        (left.entries.len() + left.messages.len() + left.sources.len(), left.labels.len()),
        (0, 1)
    );
    assert_eq!(texts(&again, untouched), texts(&store, untouched));
    assert_eq!(again.export(whole, Profile::Full).unwrap().check().intact_root(), Some(root.0));

    assert_eq!(again.seal(sealed_later, Posture::None).unwrap_err().code(), "sealed");
    assert_eq!(again.message(sealed_later, "agent", "more").unwrap_err().code(), "sealed");
    again.seal(untouched, Posture::None).unwrap();
    let report = again.check_since(&store.log_checkpoint().unwrap()).unwrap();
    assert_eq!((report.failures, &report.lost_episodes[..]), (vec![], &lost[..]));
    export(&mut again, &log);

    let rolled_back = Store::open_existing(backup.path()).unwrap();
    let report = rolled_back.check_since(&store.log_checkpoint().unwrap()).unwrap();
    assert_eq!(report.failures[0].code, "log_cut_short");
}

#[test]
fn a_restore_that_cannot_catch_up_leaves_no_store() {
    let ([live, new], [backup, fork, log]) = (stores(), folders());
    let mut store = Store::init(live.location()).unwrap();
    store.backup(fork.path()).unwrap();
    let mut forked = Store::open_existing(fork.path()).unwrap();
    for store in [&mut store, &mut forked] {
        let episode = about(store, "person-a", LONG_AGO);
        store.seal(episode, Posture::None).unwrap();
    }
    store.backup(backup.path()).unwrap();
    let refused = |log: &Folder, why| {
        assert!(restore(&backup, log, &new).unwrap_err().to_string().contains(why));
        assert!(matches!(Store::open_existing(new.location()), Err(Error::NoStore(_))));
        assert!(!new.holds("person-a"));
    };

    refused(&log, "log export");
    export(&mut forked, &log);
    refused(&log, "different histories");
    let (foreign, mut other) = (Folder::new(), open());
    export(&mut other.1, &foreign);
    refused(&foreign, "not the log of the store");
    let ours = Folder::new();
    export(&mut store, &ours);
    fs::remove_dir_all(ours.path().join("tile/entries")).unwrap();
    refused(&ours, "tile/entries");

    assert_eq!(store.backup(backup.path()).unwrap_err().code(), "folder_in_use");
    let over_the_store = Store::restore(backup.path(), live.location(), RestoredLog::New);
    assert_eq!(over_the_store.unwrap_err().code(), "folder_in_use");
}

#[test]
fn a_new_log_has_another_origin_and_a_key_kept_elsewhere_stays_there() {
    let ([live, new], [keys, backup]) = (stores(), folders());
    let mut store = Store::init(live.location()).unwrap();
    let key = keys.path().join("log.key");
    store.configure(Setting::LogKey, key.to_str(), "desk").unwrap();
    let episode = about(&mut store, "person-a", LONG_AGO);
    store.seal(episode, Posture::None).unwrap();
    assert!(!store.backup(backup.path()).unwrap().log_key_included && !backup.holds("PRIVATE KEY"));

    assert!(Store::restore(backup.path(), new.location(), RestoredLog::New).unwrap().can_sign);
    let mut again = Store::open_existing(new.location()).unwrap();
    assert_ne!(again.log_key().unwrap().name(), store.log_key().unwrap().name());
    assert_eq!(texts(&again, episode), texts(&store, episode));
    assert_sound(&again);
}

#[test]
fn a_store_of_schema_1_serves_as_a_backup_and_stays_as_it_was() {
    let (old, new) = (Folder::of_schema_1(), Folder::for_a_store());
    let before = old.bytes();
    assert_eq!(Store::restore(old.path(), new.location(), RestoredLog::New).unwrap().episodes, 2);
    assert!(old.bytes() == before);
    assert_sound(&Store::open_existing(new.location()).unwrap());
}

#[test]
fn a_label_that_was_removed_or_replaced_stays_gone_and_the_others_stay() {
    let ([live, new], [backup, log]) = (stores(), folders());
    let mut store = Store::init(live.location()).unwrap();
    let episode = about(&mut store, "person-a", LONG_AGO);
    let labels = ["email=zoe@example.com", "phone=555-0100"].map(|text| text.parse().unwrap());
    store.label(episode, &labels, &[]).unwrap();
    store.seal(episode, Posture::None).unwrap();
    store.backup(backup.path()).unwrap();
    store.label(episode, &["phone=none".parse().unwrap()], &["email"]).unwrap();
    export(&mut store, &log);
    assert_sound(&store);
    assert!(store.export(episode, Profile::Full).unwrap().check().intact_root().is_some());

    assert_eq!(restore(&backup, &log, &new).unwrap().redone.labels.len(), 2);
    for value in ["zoe@example.com", "555-0100"] {
        assert!(backup.holds(value) && !new.holds(value));
    }
    let again = Store::open_existing(new.location()).unwrap();
    assert_eq!(Vec::from_iter(again.labels(episode).unwrap().into_keys()), ["subject"]);
    assert_eq!(texts(&again, episode), texts(&store, episode));
    assert_sound(&again);
}

#[test]
fn after_a_restore_nothing_is_erased_by_age_until_that_is_turned_on() {
    let ([live, with_log, without], [backup, log]) = (stores(), folders());
    let mut store = Store::init(live.location()).unwrap();
    let episode = about(&mut store, "person-a", LONG_AGO);
    store.configure(Setting::Retention, Some("180d"), "desk").unwrap();
    store.place_hold("case-1", &labelled("subject=person-b"), "legal").unwrap();
    store.backup(backup.path()).unwrap();
    store.place_hold("case-2", &labelled("subject=person-a"), "legal").unwrap();
    export(&mut store, &log);

    let by_age = erasure().older_than("30d".parse().unwrap());
    let ways = [
        (with_log, RestoredLog::Exported(log.path()), Some("180d")),
        (without, RestoredLog::New, None),
    ];
    for (new, log, turned_on) in ways {
        let restored = Store::restore(backup.path(), new.location(), log).unwrap();
        assert_eq!(restored.retention, "180d".parse().ok());
        let mut again = Store::open_existing(new.location()).unwrap();
        Retention::default().step(&mut again, std::time::Instant::now()).unwrap();
        let refusal = again.erase_episodes(&Selector::default(), &by_age).unwrap_err();
        assert_eq!(refusal.code(), "retention_paused");
        assert_eq!(texts(&again, episode), texts(&store, episode));
        assert_sound(&again);

        again.configure(Setting::Retention, turned_on, "desk").unwrap();
        assert_eq!(
            again.erase_episodes(&Selector::default(), &by_age).unwrap().episodes,
            [episode]
        );
    }
}

#[test]
fn a_backup_is_refused_inside_the_store_by_any_path() {
    let (folder, mut store, _) = open();
    let outside = Folder::new();
    std::os::unix::fs::symlink(folder.path(), outside.path().join("link")).unwrap();
    for inside in [
        folder.path().join("copy"),
        outside.path().join("link/deep/copy"),
        outside.path().join("absent/../link/copy"),
    ] {
        assert!(store.backup(&inside).unwrap_err().to_string().contains("inside the store"));
        assert!(!inside.exists());
    }
    store.backup(outside.path().join("copy")).unwrap();
}

#[test]
fn a_backup_that_was_killed_as_it_wrote_the_key_can_be_run_again() {
    let (_folder, mut store, _) = open();
    let backup = Folder::new();
    fs::write(backup.path().join("log.key"), "").unwrap();
    assert!(store.backup(backup.path()).unwrap().log_key_included);
    Store::open_existing(backup.path()).unwrap().log_checkpoint().unwrap();
}
