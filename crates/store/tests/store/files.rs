//! The database file: cut short, read-only, or rebuilt by another program.

use std::{collections::HashSet, fs};

use ctxseal_store::*;

use crate::fixture::*;

#[test]
fn a_database_that_was_cut_short_is_damaged_and_never_made_new() {
    let (folder, mut store, episode) = open_sqlite();
    store.provide(episode, given(), "x".repeat(100_000)).unwrap();
    drop(store);
    let whole = fs::read(folder.database()).unwrap();
    for length in [0, 1, 100, 4096, 16_384, whole.len() / 2, whole.len() - 16_384] {
        fs::write(folder.database(), &whole[..length]).unwrap();
        for opened in [Store::open_existing(folder.path()), Store::open(folder.path())] {
            let codes = opened.map_or_else(|error| vec![error.code()], |store| failures(&store));
            assert!(codes.contains(&"damaged"), "{length}: {codes:?}");
        }
        assert!(fs::read(folder.database()).unwrap() == whole[..length]);
    }
}

#[test]
fn a_new_store_ignores_the_log_of_a_deleted_one() {
    let (old, _still_open, _) = open_sqlite();
    let folder = Folder::new();
    for leftover in ["ctxseal.db-wal", "ctxseal.db.new"] {
        fs::copy(old.path().join("ctxseal.db-wal"), folder.path().join(leftover)).unwrap();
    }
    let store = Store::open(folder.path()).unwrap();
    assert_eq!(store.episodes().unwrap(), []);
    assert_sound(&store);
}

#[test]
fn a_store_of_either_schema_is_read_without_being_changed() {
    for is_migrated in [false, true] {
        let parent = Folder::of_schema_1();
        let folder = parent.path().join("odd ?#% name");
        fs::create_dir(&folder).unwrap();
        fs::rename(parent.database(), folder.join("ctxseal.db")).unwrap();
        if is_migrated {
            Store::open_existing(&folder).unwrap();
        }
        let before = fs::read(folder.join("ctxseal.db")).unwrap();

        let mut store = Store::open_read_only(&folder).unwrap();
        let sealed = store.episodes().unwrap()[0].episode_id;
        assert_eq!(store.check().unwrap().contents_rehashed, 3);
        assert_sound(&store);
        assert!(store.export(sealed, Profile::Full).unwrap().check().intact_root().is_some());
        let kettle = entries_with(&store, "My kettle")[0];
        assert_eq!(store.begin("agent").unwrap_err().code(), "read_only");
        assert_eq!(store.erase(&[kettle], &erasure()).unwrap_err().code(), "read_only");
        assert_eq!(store.compact().unwrap_err().code(), "read_only");
        // Migration makes the key of the log, and any writer the lock file.
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1 + 2 * usize::from(is_migrated));
        assert!(fs::read(folder.join("ctxseal.db")).unwrap() == before);
    }
}

#[test]
fn a_reader_that_cannot_write_sees_what_is_still_in_the_log() {
    let (folder, _writer, episode) = open_sqlite();
    assert_eq!(
        Store::open_read_only(folder.path()).unwrap().episodes().unwrap()[0].episode_id,
        episode
    );
}

/// Writes entries and labels that each hold a marker of their own, `<0042>`.
fn fill(store: &mut Store) -> Vec<(Uuid, Uuid)> {
    let fill = |batch: &Batch| {
        let episodes =
            (0..30).map(|_| batch.begin("agent", None)).collect::<Result<Vec<_>, _>>()?;
        let write = |n: usize| {
            let episode = episodes[n / 20];
            let marker = format!("<{n:04}>");
            let mut provision = given();
            (provision.source_ref, provision.title) =
                (Some(marker.repeat(9).into()), Some(marker.repeat(9).into()));
            batch.label(episode, &[Label::new(&n.to_string(), &marker.repeat(9))?], &[])?;
            let entry = Prepared::captured(provision, marker.repeat(1 + n % 40))?;
            Ok((episode, batch.recorder(episode)?.provide(&entry)?))
        };
        (0..600).map(write).collect::<Result<_, Error>>()
    };
    store.batch(fill).unwrap()
}

/// Erases all but every tenth marker, and counts the erased ones that are left in the files.
fn erase_most(folder: &Folder, store: &mut Store, written: &[(Uuid, Uuid)]) -> usize {
    let going = || written.iter().enumerate().filter(|(n, _)| n % 10 != 0);
    store
        .batch(|batch| going().try_for_each(|(n, ids)| batch.label(ids.0, &[], &[&n.to_string()])))
        .unwrap();
    store.erase(&Vec::from_iter(going().map(|(_, ids)| ids.1)), &erasure()).unwrap();
    assert_sound(store);

    let bytes = folder.bytes();
    let markers = memchr::memmem::find_iter(&bytes, "<0").filter_map(|at| {
        str::from_utf8(bytes.get(at + 1..at + 6)?).ok()?.strip_suffix('>')?.parse::<usize>().ok()
    });
    let (kept, left): (HashSet<usize>, _) = markers.partition(|n| n % 10 == 0);
    assert_eq!(kept.len(), 60);
    left.len()
}

#[test]
fn erasure_leaves_nothing_after_another_programs_vacuum() {
    let (folder, mut store, _) = open_sqlite();
    let written = fill(&mut store);
    let other = folder.sql();
    other.execute_batch("PRAGMA secure_delete = OFF; VACUUM").unwrap();
    let [copy, control] = [Folder::new(), Folder::new()];
    for into in [&copy, &control] {
        other.execute("VACUUM INTO ?", [into.database().to_str()]).unwrap();
    }
    assert_eq!(erase_most(&folder, &mut store, &written), 0);
    let left_in =
        |folder: &Folder| erase_most(folder, &mut Store::open(folder.path()).unwrap(), &written);
    assert_eq!(left_in(&copy), 0);

    let pass_as_clean = "UPDATE state SET clean_cookie = (SELECT * FROM pragma_schema_version)";
    control.sql().execute_batch(pass_as_clean).unwrap();
    assert!(left_in(&control) > 0);
}

#[test]
fn compaction_gives_space_back_and_later_erasure_still_leaves_nothing() {
    let (folder, mut store, episode) = open_sqlite();
    let large = store.provide(episode, given(), noise(1 << 19)).unwrap();
    let zeros = store.provide(episode, given(), [0; 9]).unwrap();
    let written = fill(&mut store);
    store.erase(&[large], &erasure()).unwrap();
    let size = || folder.database().metadata().unwrap().len();
    let before = size();
    store.compact().unwrap();
    assert!(size() <= before - (1 << 19) + 16_384, "{before} to {}", size());
    assert_eq!(store.content(zeros).unwrap().unwrap(), [0; 9]);

    let cookie =
        || folder.sql().query_one("PRAGMA schema_version", [], |row| row.get::<_, i64>(0)).unwrap();
    let rebuilt = cookie();
    assert_eq!(erase_most(&folder, &mut store, &written), 0);
    assert_eq!(cookie(), rebuilt, "a clean file is not rebuilt again");
}
