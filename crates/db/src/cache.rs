//! What one transaction knows of its episodes, so that it need not ask the database again.
//!
//! A transaction that writes locks an episode before it holds it here, so nobody else can change it.

use std::{collections::HashMap, ops::Range};

use encoding::{Timestamp, Uuid};

use crate::{
    Db, EntryRow, EpisodeKey, EpisodeRow, ErasureRow, Error, Label, LedgerRow, NodeRow, Result,
    sql::{List, Params, Sql},
};

/// Past this many episodes all are let go, and read again if need be. Their locks stay.
const MOST_EPISODES: usize = 2048;
/// The most turns that are held, of one episode and of all.
pub(crate) const MOST_TURNS_EACH: u64 = 1024;
pub(crate) const MOST_TURNS: u64 = 16 * 1024;

#[derive(Default)]
pub(crate) struct Cache {
    episodes: HashMap<EpisodeKey, Held>,
    keys: HashMap<Uuid, EpisodeKey>,
    /// The episodes whose rows or ledgers are still to be written.
    changed: Vec<EpisodeKey>,
    turns_held: u64,
    /// Keys for new episodes.
    pub reserved: Range<i64>,
    /// The latest audit time of the episodes that were locked.
    pub latest_time: Option<Timestamp>,
    pub settings: Option<Vec<(String, String)>>,
}

pub(crate) struct Held {
    pub row: EpisodeRow,
    pub labels: Option<Vec<Label>>,
    /// All of its turns, if they are few and known.
    pub turns: Option<Turns>,
    /// The end of its ledger, which is still to be written.
    pub operations: Vec<LedgerRow>,
    is_changed: bool,
}

#[derive(Default)]
pub(crate) struct Turns {
    pub entries: Vec<EntryRow>,
    pub nodes: Vec<NodeRow>,
    pub erasures: Vec<ErasureRow>,
}

impl Cache {
    pub(crate) fn held(&mut self, key: EpisodeKey) -> Option<&mut Held> {
        self.episodes.get_mut(&key)
    }

    pub(crate) fn key_of(&self, episode_id: Uuid) -> Option<EpisodeKey> {
        self.keys.get(&episode_id).copied()
    }

    pub(crate) fn turns(&mut self, key: EpisodeKey) -> Option<&mut Turns> {
        self.held(key)?.turns.as_mut()
    }

    /// Makes room for `count` more turns.
    pub(crate) fn expect_turns(&mut self, count: u64) {
        if self.turns_held + count > MOST_TURNS {
            self.turns_held = 0;
            for held in self.episodes.values_mut() {
                held.turns = None;
            }
        }
        self.turns_held += count;
    }

    pub(crate) fn hold(&mut self, row: EpisodeRow) -> &mut Held {
        self.keys.insert(row.episode_id, row.key);
        self.latest_time = self.latest_time.max(row.audit_at);
        let key = row.key;
        let new =
            Held { row, labels: None, turns: None, operations: Vec::new(), is_changed: false };
        self.episodes.entry(key).or_insert(new)
    }
}

impl Db {
    /// The cache. Outside a transaction it may be stale, and so is emptied first.
    pub(crate) fn cached(&self) -> std::cell::RefMut<'_, Cache> {
        if self.access.get().is_none() {
            self.cache.take();
        }
        self.cache.borrow_mut()
    }

    /// Reads and holds the episodes that meet `condition`, oldest first. A transaction that writes
    /// locks them in that order.
    pub(crate) fn hold_where(&self, condition: &str, params: &Params) -> Result<Vec<EpisodeRow>> {
        self.make_room()?;
        let lock = if self.is_writing() && self.is_shared() { "FOR UPDATE" } else { "" };
        let mut rows: Vec<EpisodeRow> =
            self.select(&format!("WHERE {condition} ORDER BY id {lock}"), params)?;
        rows.sort_by_key(|row| row.key);
        rows.dedup_by_key(|row| row.key);
        for row in &rows {
            self.driver.note_key(row);
            self.cache.borrow_mut().hold(row.clone());
        }
        Ok(rows)
    }

    /// Holds those of these episodes that exist, in one statement at most.
    pub(crate) fn hold_all(&self, keys: &[EpisodeKey]) -> Result<()> {
        if keys.iter().all(|&key| self.cached().held(key).is_some()) {
            return Ok(());
        }
        self.hold_where("id = ANY (?1)", &[&List(keys)]).map(drop)
    }

    /// Lets `look` see an episode, which is read first if need be.
    pub(crate) fn with_held<T>(
        &self,
        key: EpisodeKey,
        look: impl FnOnce(&mut Held) -> T,
    ) -> Result<T> {
        self.hold_all(&[key])?;
        self.cache.borrow_mut().held(key).map(look).ok_or_else(no_episode)
    }

    /// As [`Self::with_held`], for a change that is to be stored.
    pub(crate) fn change_held<T>(
        &self,
        key: EpisodeKey,
        change: impl FnOnce(&mut Held) -> T,
    ) -> Result<T> {
        let (was_changed, value) = self
            .with_held(key, |held| (std::mem::replace(&mut held.is_changed, true), change(held)))?;
        if !was_changed {
            self.cache.borrow_mut().changed.push(key);
        }
        Ok(value)
    }

    pub(crate) fn make_room(&self) -> Result<()> {
        if self.cached().episodes.len() >= MOST_EPISODES {
            self.write_back()?;
            self.driver.forget_keys();
            let mut cache = self.cache.borrow_mut();
            cache.episodes.clear();
            cache.keys.clear();
            cache.turns_held = 0;
        }
        Ok(())
    }

    /// Hands the driver the rows and ledgers that have changed.
    pub(crate) fn write_back(&self) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        for key in std::mem::take(&mut cache.changed) {
            let held = cache.held(key).ok_or_else(no_episode)?;
            held.is_changed = false;
            self.upsert(&held.row, "id")?;
            self.insert_run(&std::mem::take(&mut held.operations))?;
        }
        Ok(())
    }
}

pub(crate) fn no_episode() -> Error {
    Error::Damaged("a turn or a stored value belongs to no episode".into())
}
