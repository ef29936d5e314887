//! Settings, and the audit of their changes.

use ctxseal_store::*;

use crate::fixture::*;

#[test]
fn there_is_one_kind_of_store_however_it_was_made() {
    let by_init = Folder::for_a_store();
    drop(Store::init(by_init.location()).unwrap());
    let by_a_write = open().0;
    by_a_write.edit("INSERT INTO settings (name, value) SELECT 'strict', 'false'");
    for folder in [by_init, by_a_write, Folder::of_schema_1(), Folder::of_schema_2()] {
        assert_eq!(Store::init(folder.location()).unwrap_err().code(), "store_exists");
        let mut store = Store::open(folder.location()).unwrap();
        let guessable = store.batch(|batch| batch.begin("agent", Some(Uuid::nil())));
        assert_eq!(guessable.unwrap_err().code(), "guessable_id");
        assert_sound(&store);
    }
}

#[test]
fn each_change_is_audited_and_an_unaudited_one_is_found() {
    let (folder, mut store, _) = open();
    let before = store.check().unwrap().audit_records;
    for (setting, typed, shown) in [
        (Setting::Retention, " paused ", "paused"),
        (Setting::Retention, "paused", "paused"),
        (Setting::Retention, "180 days", "180d"),
        (Setting::Retention, "90min", "1h 30m"),
        (Setting::MinCounterSignatures, "2", "2"),
        (Setting::WorkspaceId, "support", "support"),
    ] {
        store.configure(setting, Some(typed), "ops").unwrap();
        assert_eq!(store.settings().unwrap().get(setting).unwrap(), shown);
    }
    store.configure(Setting::Retention, None, "ops").unwrap();
    assert_eq!(store.settings().unwrap().retention, None);
    assert_eq!(store.check().unwrap().audit_records, before + 6);
    assert_sound(&store);

    folder.edit("DELETE FROM settings WHERE name = 'workspace_id'");
    assert_eq!(failures(&store), ["audit_disagrees"]);
}

#[test]
fn a_value_that_cannot_be_read_or_has_two_readings_is_refused() {
    let (_folder, mut store, _) = open();
    for (setting, value) in [
        (Setting::Retention, "180"),
        (Setting::Retention, "6m"),
        (Setting::Retention, "6M"),
        (Setting::MinCounterSignatures, "-1"),
    ] {
        assert_eq!(store.configure(setting, Some(value), "ops").unwrap_err().code(), "bad_value");
    }
    assert_eq!(store.settings().unwrap(), Settings::default());
}
