//! Calls, and the keys by which a later call finds them.

use std::{ops::Range, sync::Arc};

use encoding::Timestamp;

use crate::{
    Db, EpisodeKey, ErasureNote, Handle, Place, Result, Secret, Shelf,
    kept::stored_chunk,
    sql::{List, Sql, table},
};

/// One call of an episode.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallRow {
    /// Its place among the episode's calls.
    pub place: Place,
    /// What the store keeps of it. It is never erased.
    pub record: Vec<u8>,
    /// The keyed hashes of its turns, which are erasable.
    pub fingerprints: Option<Handle>,
}
table!(CallRow in "calls" at place { record, fingerprints });

impl CallRow {
    /// Where its fingerprints lie.
    pub fn secret(&self) -> Option<Secret> {
        Some(Secret { episode: self.place.episode, shelf: Shelf::Salt, handle: self.fingerprints? })
    }
}

/// A keyed hash that leads to a call. One key may lead to many.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallKey {
    /// The call.
    pub place: Place,
    /// The hash.
    pub key: [u8; 16],
    /// When it is to be removed.
    pub expires_at: Option<Timestamp>,
}
table!(CallKey in "call_keys" at place { key, expires_at });

impl Db {
    /// Adds a call at the end of its episode's.
    pub fn insert_call(&self, call: &CallRow) -> Result<()> {
        self.update_episode(call.place.episode, |row| row.calls = call.place.position + 1)?;
        self.insert(call)
    }

    /// Adds `note` to what an episode's head says of its erasures, and gives the result.
    pub fn note_erased(&self, episode: EpisodeKey, note: &ErasureNote) -> Result<Arc<ErasureNote>> {
        self.change_held(episode, |held| {
            let all = held.row.erasure_note.get_or_insert_default();
            Arc::make_mut(all).merge(note);
            all.clone()
        })
    }

    /// Stores a call in place of what it was.
    pub fn update_call(&self, call: &CallRow) -> Result<()> {
        self.upsert(call, "episode, position")
    }

    /// The fingerprints of each of these calls, in one statement.
    pub fn fingerprints(&self, calls: &[CallRow]) -> Result<Vec<Option<Vec<u8>>>> {
        self.read_values_ahead(&Vec::from_iter(calls.iter().filter_map(CallRow::secret)))?;
        calls
            .iter()
            .map(|call| call.secret().map(|secret| stored_chunk(self, secret, 0)).transpose())
            .collect()
    }

    /// The calls of several episodes, in one statement. Each episode's are in order.
    pub fn calls_within(&self, spans: &[(EpisodeKey, Range<u64>)]) -> Result<Vec<CallRow>> {
        self.select_within("calls", spans)
    }

    /// Adds a key. If it leads to that call already, only `expires_at` changes.
    pub fn insert_call_key(&self, key: &CallKey) -> Result<()> {
        self.upsert(key, "key, episode, position")
    }

    /// The rows of these keys, by key and then by place, in one statement.
    pub fn call_keys(&self, keys: &[[u8; 16]]) -> Result<Vec<CallKey>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        self.select("WHERE key = ANY (?1) ORDER BY key, episode, position", &[&List(keys)])
    }

    /// Removes the rows by which any of these keys leads to any of these episodes.
    pub fn delete_call_keys(&self, keys: &[[u8; 16]], episodes: &[EpisodeKey]) -> Result<()> {
        // The sum keeps SQLite from seeking every pair.
        let sql = "DELETE FROM call_keys WHERE key = ANY (?1) AND episode + 0 = ANY (?2)";
        self.execute(sql, &[&List(keys), &List(episodes)])
    }

    /// Removes the keys that have expired by `now`.
    pub fn sweep_call_keys(&self, now: Timestamp) -> Result<()> {
        self.execute("DELETE FROM call_keys WHERE expires_at <= ?1", &[&now])
    }
}
