//! Recording, against storing the same bytes as durably with nothing else done to them.

use std::{fs, process::Command};

use anyhow::Result;
use benches::{
    Target::Within,
    compare_memory, compare_wait,
    process::{Lab, Run, content, events, in_turn},
};

const ENTRIES: usize = 100_000;

/// One table and one transaction, with the store's own pages and durability, through to a closed file.
fn bare_sqlite(lab: &Lab, contents: &[String]) -> Result<()> {
    let mut db = rusqlite::Connection::open(lab.path("bare.db"))?;
    db.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA fullfsync = ON; PRAGMA cache_size = 1500; CREATE TABLE contents (bytes BLOB)",
    )?;
    let transaction = db.transaction()?;
    let mut insert = transaction.prepare("INSERT INTO contents VALUES (?)")?;
    contents.iter().try_for_each(|content| insert.execute([content.as_bytes()]).map(drop))?;
    drop(insert);
    Ok(transaction.commit()?)
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let in_a_new_store = |arguments| {
        let run = lab.ctxseal(arguments)?;
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        Ok(run)
    };

    lab.write("log.jsonl", events(ENTRIES))?;
    let contents = Vec::from_iter((0..ENTRIES).map(content));
    let bare = || {
        let run = Run::of(|| bare_sqlite(&lab, &contents))?;
        fs::remove_file(lab.path("bare.db"))?;
        Ok(run)
    };
    let record = || in_a_new_store("record log.jsonl --seal all_external");
    let [ours, bare] = in_turn(9, [&record, &bare])?;
    compare_wait(
        "`record --seal`, 100,000 entries of 300 bytes",
        &ours,
        "one bare SQLite table",
        &bare,
        Within(5.0),
    );

    lab.write("large", (0..400 << 10).map(|n| format!("{n:x>1023}")))?;
    let hash_and_copy = || {
        let script =
            "openssl dgst -sha3-256 large && dd if=large of=copy bs=1M conv=fsync status=none";
        let run = lab.run(Command::new("sh").args(["-c", script]))?;
        fs::remove_file(lab.path("copy"))?;
        Ok(run)
    };
    let [ours, theirs] = in_turn(5, [&|| in_a_new_store("add large --to agent"), &hash_and_copy])?;
    compare_wait(
        "`add` of a 400 MiB file",
        &ours,
        "`openssl dgst -sha3-256` and a synced copy",
        &theirs,
        Within(1.5),
    );
    compare_memory("Its memory", ours.mebibytes, "the limit", 64.0, Within(1.0));
    Ok(())
}
