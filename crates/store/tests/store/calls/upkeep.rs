//! The journals and keys that are kept beside the turns.

use super::*;
use crate::fixture::failures;

fn in_sqlite() -> Scratch {
    let folder = Folder::new();
    let mut scratch = Scratch { store: Store::open(folder.location()).unwrap(), folder };
    scratch.record(call(&["U:one"], "1"));
    scratch.record(call(&["U:one", "A:1", "U:two"], "2"));
    scratch
}

#[test]
fn check_finds_a_damaged_journal_in_an_open_episode() {
    for edit in [
        "UPDATE calls SET record = substr(record, 1, 20) WHERE position = 0",
        "UPDATE calls SET record = unhex(hex(record) || '00') WHERE position = 0",
        "UPDATE calls SET record = (SELECT record FROM calls WHERE position = 0)",
        "UPDATE calls SET record = unhex(
             replace(hex(record), (SELECT hex(entry_id) FROM entries), hex(zeroblob(16)))
         )",
        "UPDATE episodes SET calls = 3",
    ] {
        let scratch = in_sqlite();
        assert_sound(&scratch.store);
        scratch.folder.sql().execute_batch(edit).unwrap();
        assert!(failures(&scratch.store).contains(&"damaged"), "{edit}");
    }
}

#[test]
fn an_expired_key_goes_with_any_write_and_into_no_backup() {
    let Scratch { folder, .. } = in_sqlite();
    let expiring = |folder: &Folder| -> u64 {
        folder
            .sql()
            .query_one("SELECT count(expires_at) FROM call_keys", [], |row| row.get(0))
            .unwrap()
    };
    let open = || Store::open(folder.location()).unwrap();
    open().log_key().unwrap();
    assert_eq!(expiring(&folder), 2);
    folder
        .sql()
        .execute_batch("UPDATE call_keys SET expires_at = 1 WHERE expires_at NOT NULL")
        .unwrap();
    let backup = Folder::new();
    open().backup(backup.path()).unwrap();
    assert_eq!(expiring(&backup), 0);
    open().begin("agent").unwrap();
    assert_eq!(expiring(&folder), 0);
}
