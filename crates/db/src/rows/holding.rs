//! Holding episodes in the cache, and writing back what changed.

use std::cell::RefMut;

use crate::{
    Db, EpisodeKey, EpisodeRow, Result,
    cache::{Cache, Held, no_episode},
    sql::{List, Params, Sql},
};

impl Db {
    /// The cache. Outside a transaction it may be stale, and so is emptied first.
    pub(crate) fn cached(&self) -> RefMut<'_, Cache> {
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
        if let Some(held) = self.cached().held(key) {
            return Ok(look(held));
        }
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
        if self.cached().is_full() {
            self.write_back()?;
            self.driver.forget_keys();
            self.cache.borrow_mut().let_go();
        }
        Ok(())
    }

    /// Hands the driver the rows and ledgers that have changed.
    pub(crate) fn write_back(&self) -> Result<()> {
        let changed = std::mem::take(&mut self.cache.borrow_mut().changed);
        changed.into_iter().try_for_each(|key| self.write_head(key))
    }

    /// Writes an episode's head now, and lets go of its turns, since no more is likely to be done with it.
    pub fn put_away(&self, key: EpisodeKey) -> Result<()> {
        self.note_change(key)?;
        self.write_head(key)
    }

    fn write_head(&self, key: EpisodeKey) -> Result<()> {
        let mut cache = self.cache.borrow_mut();
        let held = cache.held(key).ok_or_else(no_episode)?;
        if std::mem::take(&mut held.is_changed) {
            self.upsert(&held.row, "id")?;
            self.insert_run(&std::mem::take(&mut held.operations))?;
        }
        Ok(())
    }
}
