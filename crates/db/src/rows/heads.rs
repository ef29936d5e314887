//! Loading the heads of episodes, and changing them. In a transaction that writes, loading locks.

use encoding::{Timestamp, Uuid};

use crate::{
    Db, EpisodeKey, EpisodeRow, Result,
    cache::Turns,
    sql::{List, Sql},
};

impl Db {
    /// Adds an episode whose id is not used, and gives its key.
    pub fn insert_episode(&self, mut row: EpisodeRow) -> Result<EpisodeKey> {
        self.make_room()?;
        if self.cached().reserved.is_empty() {
            self.cached().reserved = self.driver.reserve_episode_keys()?;
        }
        let key = EpisodeKey(self.cached().reserved.start);
        self.cached().reserved.start += 1;
        row.key = key;
        (row.master, row.sealed) =
            self.driver.new_key(key, row.episode_id)?.map(|key| (key.master, key.sealed)).unzip();
        self.cached().hold(row);
        self.change_held(key, |held| {
            held.labels = Some(Vec::new());
            held.turns = Some(Turns::default());
            key
        })
    }

    /// Changes an episode's row.
    pub fn update_episode(
        &self,
        key: EpisodeKey,
        change: impl FnOnce(&mut EpisodeRow),
    ) -> Result<()> {
        self.change_held(key, |held| change(&mut held.row))
    }

    /// Loads the episode with this id.
    pub fn find_episode(&self, episode_id: Uuid) -> Result<Option<EpisodeRow>> {
        let known = self.cached().key_of(episode_id);
        match known {
            Some(key) => self.with_held(key, |held| Some(held.row.clone())),
            None => Ok(self.find_episodes(&[episode_id])?.pop()),
        }
    }

    /// Loads those of these episodes that exist, oldest first, in one statement at most.
    pub fn find_episodes(&self, episode_ids: &[Uuid]) -> Result<Vec<EpisodeRow>> {
        let known =
            episode_ids.iter().map(|&id| self.cached().key_of(id)).collect::<Option<Vec<_>>>();
        match known {
            Some(keys) => self.episodes_at(&keys),
            None => self.hold_where("episode_id = ANY (?1)", &[&List(episode_ids)]),
        }
    }

    /// As [`Self::find_episodes`], by their keys.
    pub fn episodes_at(&self, keys: &[EpisodeKey]) -> Result<Vec<EpisodeRow>> {
        self.hold_all(keys)?;
        let mut keys = keys.to_vec();
        keys.sort_unstable();
        keys.dedup();
        let mut cache = self.cache.borrow_mut();
        Ok(keys.into_iter().filter_map(|key| Some(cache.held(key)?.row.clone())).collect())
    }

    /// Loads every episode of the conversations that begin with `firsts`, oldest first, in two statements.
    pub fn conversations(&self, firsts: &[EpisodeKey]) -> Result<Vec<EpisodeRow>> {
        if firsts.is_empty() {
            return Ok(Vec::new());
        }
        // Whoever adds an episode holds the first, so the list that follows is whole.
        let mut rows = self.episodes_at(firsts)?;
        rows.extend(self.hold_where("conversation = ANY (?1)", &[&List(firsts)])?);
        rows.sort_by_key(|row| row.key);
        rows.dedup_by_key(|row| row.key);
        Ok(rows)
    }

    /// Reads an episode without locking it.
    pub fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>> {
        if let Some(held) = self.cached().held(key) {
            return Ok(Some(held.row.clone()));
        }
        if self.is_writing() {
            return Ok(self.select("WHERE id = ?1", &[&key])?.pop());
        }
        Ok(self.episodes_at(&[key])?.pop())
    }

    /// The latest audit time of the episodes that this transaction has loaded.
    pub fn latest_time(&self) -> Option<Timestamp> {
        self.cached().latest_time
    }
}
