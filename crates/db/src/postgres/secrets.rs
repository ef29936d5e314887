//! The erasable values of turns, each encrypted under its episode's key.

use std::collections::HashMap;

use super::{
    Postgres,
    cipher::Key,
    rotation::Rewrapped,
    work::{Fetched, Place},
};
use crate::{
    CHUNK, EpisodeKey, Handle, Result, Secret,
    formats::unreadable,
    sql::{Sql, Statements, Table, Value, table},
};

/// Values are mostly read in order, so the short ones among the next few are fetched too.
const NEXT_FEW: u64 = 64;
const SHORT: u64 = 16 << 10;

struct SecretRow {
    episode: EpisodeKey,
    handle: Handle,
    chunk: usize,
    sealed: Vec<u8>,
}
table!(SecretRow in "secrets" { episode, handle, chunk, sealed });

/// What the cipher binds a value to. The key is the episode's alone, so this need not name that.
fn binding(handle: Handle, chunk: usize) -> Vec<u8> {
    [*b"secrets\0", handle.0.to_be_bytes(), (chunk as u64).to_be_bytes()].concat()
}

fn by_place(rows: Vec<SecretRow>) -> HashMap<Place, Vec<u8>> {
    rows.into_iter().map(|row| ((row.episode, row.handle, row.chunk), row.sealed)).collect()
}

impl Postgres {
    pub(super) fn add_secret(&self, key: &Key, place: Place, bytes: &[u8]) -> Result<()> {
        let (episode, handle, chunk) = place;
        let sealed = key.seal(&binding(handle, chunk), bytes)?;
        self.insert(&SecretRow { episode, handle, chunk, sealed })
    }

    pub(super) fn read_secret(&self, place: Place) -> Result<Option<Vec<u8>>> {
        let (episode, handle, chunk) = place;
        let key = self.key_of(episode)?;
        let find = || {
            let fetched = &self.work.borrow().fetched;
            let sealed = fetched.ahead.get(&place).or(fetched.next_few.get(&place))?;
            Some(key.open(&binding(handle, chunk), sealed))
        };
        if let Some(bytes) = find() {
            return bytes.map(Some);
        }
        // A turn's content is kept before its salt, and is often read after it.
        let sql = format!(
            "SELECT * FROM (
                 SELECT {} FROM secrets
                 WHERE episode = ?1 AND handle BETWEEN ?2::bigint - 4 AND ?2::bigint + {NEXT_FEW}
             ) AS near WHERE handle = ?2 AND chunk = ?3 OR length(sealed) <= {SHORT}",
            SecretRow::COLUMNS
        );
        let rows = self.all(&sql, &[&episode, &handle, &chunk], SecretRow::read)?;
        self.work.borrow_mut().fetched.next_few = by_place(rows);
        find().transpose()
    }

    pub(super) fn fetch_ahead(&self, secrets: &[Secret]) -> Result<()> {
        if secrets.is_empty() {
            return Ok(());
        }
        // Values that were kept one after another take one look-up in the index.
        let mut places =
            Vec::from_iter(secrets.iter().map(|secret| (secret.episode, secret.handle.0)));
        places.sort_unstable();
        let runs = Vec::from_iter(places.chunk_by(|one, next| *next == (one.0, one.1 + 1)));
        let list = |part: fn(&[(EpisodeKey, i64)]) -> i64| {
            Value::List(runs.iter().map(|run| Value::Integer(part(run))).collect())
        };
        let sql = format!(
            "SELECT {} FROM unnest(?1::bigint[], ?2::bigint[], ?3::bigint[]) AS run (owner, low, high), LATERAL (
                 SELECT * FROM secrets WHERE episode = owner AND handle BETWEEN low AND high AND chunk = 0
                 ORDER BY handle
             ) AS found",
            SecretRow::COLUMNS
        );
        let mut rows = Vec::new();
        let params =
            [list(|run| run[0].0.0), list(|run| run[0].1), list(|run| run[run.len() - 1].1)];
        self.run(&sql, &params, &mut |row| SecretRow::read(row).map(|row| rows.push(row)))?;
        self.work.borrow_mut().fetched.ahead = by_place(rows);
        Ok(())
    }

    /// Notes that an episode is about to lose a value.
    pub(super) fn note_loss(&self, episode: EpisodeKey) {
        let mut work = self.work.borrow_mut();
        work.fetched = Fetched::default();
        work.to_rekey.insert(episode);
    }

    /// Moves what is left of an episode under a new key, so that no present key opens what it lost.
    pub(super) fn rekey(&self, episode: EpisodeKey) -> Result<()> {
        let keyring = self.keyring()?;
        let sql = "SELECT episode_id, master, sealed FROM episodes WHERE id = ?1 FOR UPDATE";
        let mut found =
            self.all(sql, &[&episode], |row| Ok((row.get(0)?, keyring.episode_key(row)?)))?;
        // It may have been begun by an attempt that was undone.
        let Some((episode_id, old)) = found.pop() else { return Ok(()) };
        let new = Key::random()?;
        let mut after = (-1, 0);
        loop {
            const AT_ONCE: usize = 32;
            let sql = "DELETE FROM secrets WHERE ctid = ANY (ARRAY (
                           SELECT ctid FROM secrets WHERE episode = ?1 AND (handle, chunk) > (?2, ?3)
                           ORDER BY handle, chunk LIMIT ?4
                       )) RETURNING episode, handle, chunk, sealed";
            let rows = self.all(sql, &[&episode, &after.0, &after.1, &AT_ONCE], SecretRow::read)?;
            for SecretRow { handle, chunk, sealed, .. } in &rows {
                let bytes = old.open(&binding(*handle, *chunk), sealed)?;
                self.add_secret(&new, (episode, *handle, *chunk), &bytes)?;
                after = after.max((handle.0, *chunk));
            }
            if rows.len() < AT_ONCE {
                return self.rewrap(&[Rewrapped { episode, episode_id, old, new }]);
            }
        }
    }

    pub(super) fn count_strays(&self) -> Result<Vec<(&'static str, u64)>> {
        let chunks = format!("greatest(1, (content_length + {CHUNK} - 1) / {CHUNK})");
        let held = |table: &str, more: &str| {
            format!(
                "SELECT episode, part.* FROM {table},
                 LATERAL (VALUES (content, {chunks}), (salt, 1){more}) AS part (handle, chunks)"
            )
        };
        let held = [
            held("entries", ", (source, 1), (title, 1)"),
            held("segments", ""),
            held("signals", ""),
            "SELECT episode, fingerprints, 1 FROM calls".into(),
        ];
        let sql = format!(
            "SELECT (SELECT count(*) FROM (
                         SELECT episode, handle, chunk FROM secrets
                         EXCEPT SELECT episode, handle, generate_series(0, chunks - 1) FROM ({}) AS held
                     ) AS strays),
                    (SELECT count(*) FROM labels WHERE NOT EXISTS (SELECT FROM episodes WHERE id = episode))",
            held.join(" UNION ALL ")
        );
        let mut counts =
            self.all(&sql, &[], |row| Ok(vec![("secrets", row.get(0)?), ("labels", row.get(1)?)]))?;
        counts.pop().ok_or_else(unreadable)
    }
}
