//! Taking in content of any length, a chunk at a time.

use std::{
    fs::File,
    io::{Read, Take},
    sync::{Arc, mpsc},
    thread,
};

use astp_context::{Committer, Violation};
use rusqlite::Connection;

use crate::{
    Result,
    secrets::{CHUNK, CONTENTS},
};

/// How many chunks are stored between two nudges to the disk.
const CHUNKS_A_FLUSH: usize = 16;

/// Hashes `content`, and stores it if there is somewhere to. Returns its first row.
///
/// Hashing, storing and writing to the disk each take about as long, so the three overlap.
pub(crate) fn absorb(
    mut content: Take<impl Read>,
    committer: &mut Committer,
    keep_in: Option<&Connection>,
) -> Result<Option<i64>> {
    thread::scope(|scope| {
        let (to_hash, chunks) = mpsc::sync_channel::<Arc<Vec<u8>>>(4);
        scope.spawn(|| chunks.into_iter().for_each(|chunk| committer.update(&chunk)));
        let (mut first_row, mut flush) = (None, None::<thread::ScopedJoinHandle<_>>);
        for number in 1.. {
            let mut chunk = Vec::with_capacity(content.limit().min(CHUNK as u64) as usize);
            content.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)?;
            let chunk = Arc::new(chunk);
            to_hash.send(chunk.clone()).or(Err(Violation::ContentLength))?;
            if let Some(db) = keep_in.filter(|_| first_row.is_none() || !chunk.is_empty()) {
                first_row.get_or_insert(CONTENTS.append(db, &chunk)?);
                if number % CHUNKS_A_FLUSH == 0
                    && flush.as_ref().is_none_or(|own| own.is_finished())
                    && let Some(path) = db.path()
                {
                    // Only a head start: the commit syncs the log itself. SQLite holds no lock on
                    // that file, so closing it here drops none.
                    let log = format!("{path}-wal");
                    flush = Some(scope.spawn(move || File::open(log)?.sync_data()));
                }
            }
            if chunk.len() < CHUNK {
                break;
            }
        }
        Ok(first_row)
    })
}
