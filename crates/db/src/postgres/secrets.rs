//! Erasable values, each encrypted under its episode's key.

use std::time::Duration;

use super::{
    Postgres,
    cipher::Key,
    columns::{Columns, column, columns, unreadable},
    rotation::Rewrapped,
};
use crate::{
    Result,
    rows::{CHUNK, EpisodeKey, Episodes, Handle, Secret, Secrets, Shelf},
};

/// Values are mostly read in order, so the short ones among this many handles are fetched together.
const WINDOW: i64 = 64;
const SHORT: i64 = 16 << 10;

pub(super) struct SecretRow {
    episode: EpisodeKey,
    handle: Handle,
    chunk: u64,
    sealed: Vec<u8>,
}
columns!(SecretRow { episode, handle, chunk, sealed });

pub(super) type Window = Vec<SecretRow>;

impl SecretRow {
    fn new(key: &Key, at: (EpisodeKey, Handle, u64), bytes: &[u8]) -> Result<Self> {
        let (episode, handle, chunk) = at;
        let row = Self { episode, handle, chunk, sealed: Vec::new() };
        Ok(Self { sealed: key.seal(&row.place(), bytes)?, ..row })
    }

    fn at(&self) -> (EpisodeKey, Handle, u64) {
        (self.episode, self.handle, self.chunk)
    }

    /// The key is the episode's alone, so the place need not name that.
    fn place(&self) -> Vec<u8> {
        [b"secrets\0", &self.handle.0.to_be_bytes(), &self.chunk.to_be_bytes()]
            .map(|own| *own)
            .concat()
    }

    fn open(&self, key: &Key) -> Result<Vec<u8>> {
        key.open(&self.place(), &self.sealed)
    }
}

impl Postgres {
    /// Notes that an episode is about to lose a value.
    pub(super) fn note_loss(&self, episode: EpisodeKey) -> Result<()> {
        self.locked(episode, |_| ())?;
        let mut work = self.work.borrow_mut();
        work.window = None;
        work.to_rekey.insert(episode);
        Ok(())
    }

    /// Moves what is left of an episode under a new key, so that no present key opens what it lost.
    pub(super) fn rekey(&self, episode: EpisodeKey) -> Result<()> {
        // It may have been begun by an attempt that was undone.
        let Some(row) = self.episode_at(episode)? else { return Ok(()) };
        let (old, new) = (self.key_of(episode)?, Key::random()?);
        let mut after = (Handle(-1), 0);
        loop {
            let sql = "DELETE FROM secrets WHERE ctid = ANY (ARRAY (
                           SELECT ctid FROM secrets WHERE episode = $1 AND (handle, chunk) > ($2, $3)
                           ORDER BY handle, chunk LIMIT 32
                       )) RETURNING episode, handle, chunk, sealed";
            let renewed = self.all(sql, &[&episode, &after.0, &after.1], |row| {
                let row = SecretRow::read(row)?;
                SecretRow::new(&new, row.at(), &row.open(&old)?)
            })?;
            let Some(last) = renewed.iter().max_by_key(|row| (row.handle.0, row.chunk)) else {
                break;
            };
            after = (last.handle, last.chunk);
            self.insert("secrets", &renewed, "")?;
        }
        self.rewrap(&[Rewrapped { episode, episode_id: row.episode_id, old, new }])
    }
}

impl Secrets for Postgres {
    fn keep(&self, episode: EpisodeKey, shelf: Shelf, bytes: &[u8]) -> Result<Secret> {
        let handle = self.locked(episode, |locked| {
            locked.next_handle += 1;
            Handle(locked.next_handle - 1)
        })?;
        let secret = Secret { episode, shelf, handle };
        self.keep_chunk(secret, 0, bytes).map(|()| secret)
    }

    fn keep_chunk(&self, secret: Secret, number: usize, bytes: &[u8]) -> Result<()> {
        let at = (secret.episode, secret.handle, number as u64);
        let row = SecretRow::new(&self.key_of(secret.episode)?, at, bytes)?;
        self.defer(bytes.len(), |unsent| unsent.secrets.push(row))
    }

    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>> {
        let (key, at) =
            (self.key_of(secret.episode)?, (secret.episode, secret.handle, number as u64));
        let find =
            |window: &Window| window.iter().find(|row| row.at() == at).map(|row| row.open(&key));
        if let Some(bytes) = self.work.borrow().window.as_ref().and_then(find) {
            return bytes.map(Some);
        }
        let from = format!(
            "secrets WHERE episode = $1 AND handle BETWEEN $4 AND $4 + {WINDOW} - 1
             AND (handle = $2 AND chunk = $3 OR length(sealed) <= {SHORT})"
        );
        let first = at.1.0 / WINDOW * WINDOW;
        let window = self.select(&from, &[&at.0, &at.1, &at.2, &first])?;
        find(self.work.borrow_mut().window.insert(window)).transpose()
    }

    fn destroy(&self, secret: Secret, _chunks: usize) -> Result<()> {
        self.note_loss(secret.episode)?;
        let sql = "DELETE FROM secrets WHERE episode = $1 AND handle = $2";
        self.execute(sql, &[&secret.episode, &secret.handle])
    }

    // The commit replaces the episode's key, and there is nothing to finish on the server.

    fn note_erasure(&self) -> Result<()> {
        Ok(())
    }

    fn has_unfinished_erasure(&self) -> Result<bool> {
        Ok(false)
    }

    fn finish_erasures(&self, _patience: Duration) -> Result<()> {
        Ok(())
    }

    // The server's own vacuuming frees the space.

    fn compact(&self, _patience: Duration) -> Result<()> {
        Ok(())
    }

    fn has_space_to_give_back(&self) -> Result<bool> {
        Ok(false)
    }

    fn strays(&self) -> Result<Vec<(&'static str, u64)>> {
        let chunks = format!("greatest(1, (content_length + {CHUNK} - 1) / {CHUNK})");
        let values = format!("VALUES (content, {chunks}), (salt, 1)");
        let held = |table: &str, more: &str| {
            format!(
                "SELECT episode, own.* FROM {table}, LATERAL ({values}{more}) AS own (handle, chunks)"
            )
        };
        let held = [
            held("entries", ", (source, 1), (title, 1)"),
            held("segments", ""),
            held("signals", ""),
        ];
        let sql = format!(
            "SELECT (SELECT count(*) FROM (
                         SELECT episode, handle, chunk FROM secrets
                         EXCEPT SELECT episode, handle, generate_series(0, chunks - 1) FROM ({}) AS held
                     ) AS strays) AS secrets,
                    (SELECT count(*) FROM labels
                     WHERE NOT EXISTS (SELECT FROM episodes WHERE id = episode)) AS labels",
            held.join(" UNION ALL ")
        );
        let counts = |row: &_| {
            ["secrets", "labels"]
                .map(|table| Ok((table, column(row, table)?)))
                .into_iter()
                .collect()
        };
        self.first(&sql, &[], counts)?.ok_or_else(unreadable)
    }
}
