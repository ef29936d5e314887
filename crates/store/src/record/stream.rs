//! Taking in content of any length, a chunk at a time.

use std::{
    fs::File,
    io::{Read, Take},
    sync::{Arc, mpsc},
    thread,
};

use astp_context::{Committer, Violation};
use ctxseal_db::{CHUNK, Db, EpisodeKey, Secret, Shelf, compress};

use crate::Result;

/// How many chunks are stored between two nudges to the disk.
const CHUNKS_A_FLUSH: usize = 16;

/// Hashes `content`, and stores it if there is somewhere to. Returns where it lies.
///
/// Hashing, storing and writing to the disk each take about as long, so the three overlap.
pub(crate) fn absorb(
    mut content: Take<impl Read>,
    committer: &mut Committer,
    keep_in: Option<(&Db, EpisodeKey)>,
) -> Result<Option<Secret>> {
    thread::scope(|scope| {
        let (to_hash, chunks) = mpsc::sync_channel::<Arc<Vec<u8>>>(4);
        scope.spawn(|| {
            for chunk in chunks {
                committer.update(&chunk);
            }
        });
        let mut kept = None;
        let mut flush = None::<thread::ScopedJoinHandle<_>>;
        for number in 0.. {
            let mut chunk = Vec::with_capacity(content.limit().min(CHUNK as u64) as usize);
            content.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)?;
            let chunk = Arc::new(chunk);
            to_hash.send(chunk.clone()).or(Err(Violation::ContentLength))?;
            if let Some((db, episode)) = keep_in {
                match kept {
                    None => kept = Some(db.keep(episode, Shelf::Content, &compress(&chunk)?)?),
                    Some(_) if chunk.is_empty() => {}
                    Some(secret) => db.keep_chunk(secret, number, &compress(&chunk)?)?,
                }
                if (number + 1) % CHUNKS_A_FLUSH == 0
                    && flush.as_ref().is_none_or(|sync| sync.is_finished())
                    && let Some(file) = db.file_to_sync()
                {
                    // Only a head start: the commit syncs the file itself.
                    flush = Some(scope.spawn(move || File::open(file)?.sync_data()));
                }
            }
            if chunk.len() < CHUNK {
                break;
            }
        }
        Ok(kept)
    })
}
