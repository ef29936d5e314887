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
    store.erase(&[turns[0].id, turns[1].id], &erasure().forget_source(true)).unwrap();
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
    assert!(!new.holds("person-a") && backup.bytes() == backed_up);
    let mut again = Store::open_existing(new.location()).unwrap();
    let left = again.search(&Query::new("person-b"), &Selector::default()).unwrap();
    assert_eq!(
        (left.entries.len() + left.messages.len() + left.sources.len(), left.labels.len()),
        (0, 1)
    );
    assert_eq!(texts(&again, untouched), texts(&store, untouched));
    assert_eq!(again.export(whole, Profile::Full).unwrap().check().intact_root(), Some(root.0));

    assert_eq!(again.seal(sealed_later, Posture::None).unwrap_err().code(), "sealed");
    assert_eq!(again.write(sealed_later, "agent", "more").unwrap_err().code(), "sealed");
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
