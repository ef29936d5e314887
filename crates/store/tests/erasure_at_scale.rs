//! After many erasures of mixed sizes, nothing erased is in any file.

use std::{collections::HashSet, fs, path::Path, time::Duration};

use ctxseal_store::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use rusqlite::Connection;

/// Eight bytes that occur nowhere else.
fn marker(kind: char, entry: usize) -> String {
    format!("<{kind}{entry:05}>")
}

/// Which of `wanted` are in the folder's files. It reads copies, since closing a file of the store
/// would drop SQLite's locks on it.
fn on_disk(folder: &Path, wanted: &HashSet<&[u8]>) -> HashSet<Vec<u8>> {
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let bytes = std::process::Command::new("cat").args(files).output().unwrap().stdout;
    let finder = aho_corasick::AhoCorasick::new(wanted).unwrap();
    finder.find_overlapping_iter(&bytes).map(|found| bytes[found.range()].to_vec()).collect()
}

#[test]
fn erasing_3500_of_5000_leaves_no_content_salt_or_source() -> Result<(), Box<dyn std::error::Error>>
{
    let folder = tempfile::tempdir()?;
    let mut rng = StdRng::seed_from_u64(7);
    let mut store = Store::open(&folder)?;
    let mut ids = Vec::new();
    let mut stored_forms = Vec::new();
    for number in 0..10 {
        let episode = store.begin("agent")?;
        store.record(episode, |recorder| {
            for n in ids.len()..ids.len() + 500 {
                let mut provision = Provision::new(EntryType::External, "agent");
                provision.source_ref = Some(marker('s', n).repeat(rng.random_range(1..20)).into());
                let repeats = if n % 1000 == 0 {
                    150_000
                } else {
                    2_f32.powf(rng.random_range(0.0..12.5)) as usize
                };
                // Half of it compresses, so the stored form is neither the text nor short.
                let word = |_| format!("{}{:08x}", marker('c', n), rng.random::<u32>());
                let content = String::from_iter((0..repeats / 2 + 1).map(word));
                let first_chunk = &content.as_bytes()[..content.len().min(ctxseal_db::CHUNK)];
                let stored = ctxseal_db::compress(first_chunk)?;
                // A long value lies in several pages, so each end is a chance to find it.
                stored_forms.push([
                    stored[..stored.len().min(48)].to_vec(),
                    stored[stored.len() - 16..].to_vec(),
                ]);
                ids.push(recorder.provide(&Prepared::captured(provision, content)?)?);
            }
            Ok(())
        })?;
        if number % 2 == 0 {
            store.seal(episode, Posture::None)?;
        }
    }

    let reader = Connection::open(folder.path().join("ctxseal.db"))?;
    let salts: Vec<Vec<u8>> = reader
        .prepare("SELECT bytes FROM salts ORDER BY id")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let secrets = Vec::from_iter((0..5000).map(|n| {
        let [start, end] = stored_forms[n].clone();
        [start, end, marker('s', n).into(), salts[n].clone()]
    }));
    let all: HashSet<_> = secrets.iter().flatten().map(Vec::as_slice).collect();
    let before = on_disk(folder.path(), &all);
    let is_found = |[start, end, source, salt]: &[Vec<u8>; 4]| {
        (before.contains(start) || before.contains(end))
            && before.contains(source)
            && before.contains(salt)
    };
    assert!(secrets.iter().all(is_found));

    let mut order = Vec::from_iter(0..5000);
    order.shuffle(&mut rng);
    let (erased, kept) = order.split_at(3500);
    let erasure = Erasure::under("GDPR-Art17").request("dsr-1").by("desk").timeout(Duration::ZERO);
    for (round, batch) in erased.chunks(125).enumerate() {
        let batch = Vec::from_iter(batch.iter().map(|n| ids[*n]));
        if round % 3 == 0 {
            reader.execute_batch("BEGIN; SELECT count(*) FROM contents")?;
            assert!(matches!(store.erase(&batch, &erasure), Err(Error::ErasureUnfinished(_))));
            reader.execute_batch("COMMIT")?;
        }
        store.erase(&batch, &erasure)?;
    }
    let expected: HashSet<_> = kept.iter().flat_map(|n| secrets[*n].clone()).collect();
    assert!(on_disk(folder.path(), &all) == &expected & &before);
    assert_eq!(store.check()?.failures, []);
    Ok(())
}
