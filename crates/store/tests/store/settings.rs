//! Settings, and the audit of their changes.

use ctxseal_store::*;

use crate::fixture::*;

#[test]
fn only_init_turns_the_recommended_settings_on() {
    let is_on = |store: Store| store.settings().map(|it| [it.keep_messages, it.strict]).unwrap();
    let (by_a_write, by_init, served) = (open().0, Folder::for_a_store(), Folder::for_a_store());
    assert_eq!(is_on(Store::init(by_init.location()).unwrap()), [true; 2]);
    assert_eq!(is_on(Store::open_or_init(served.location()).unwrap()), [true; 2]);
    for folder in [by_a_write, Folder::of_schema_1()] {
        assert_eq!(Store::init(folder.location()).unwrap_err().code(), "store_exists");
        assert_eq!(
            Store::open_or_init(folder.location()).unwrap().settings().unwrap(),
            Settings::default()
        );
    }
}

#[test]
fn each_change_is_audited_and_an_unaudited_one_is_found() {
    let (folder, mut store, _) = open();
    let before = store.check().unwrap().audit_records;
    for (setting, typed, shown) in [
        (Setting::KeepMessages, " On ", "true"),
        (Setting::KeepMessages, "true", "true"),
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

    folder.edit("DELETE FROM settings WHERE name = 'keep_messages'");
    assert_eq!(failures(&store), ["audit_disagrees"]);
}

#[test]
fn a_value_that_cannot_be_read_or_has_two_readings_is_refused() {
    let (_folder, mut store, _) = open();
    for (setting, value) in [
        (Setting::Strict, "maybe"),
        (Setting::Retention, "180"),
        (Setting::Retention, "6m"),
        (Setting::Retention, "6M"),
        (Setting::MinCounterSignatures, "-1"),
    ] {
        assert_eq!(store.configure(setting, Some(value), "ops").unwrap_err().code(), "bad_value");
    }
    assert_eq!(store.settings().unwrap(), Settings::default());
}
