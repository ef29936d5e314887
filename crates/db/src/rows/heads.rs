//! Loading the heads of episodes, and changing them. In a transaction that writes, loading locks.

use std::collections::BTreeMap;

use encoding::{Digest, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use super::{EpisodeKey, EpisodeRow};
use crate::{
    Db, Result,
    cache::Turns,
    from_json,
    sql::{List, Sql, Value, stored_as},
    to_json,
};

/// What a writer must know of an open episode's turns in order to add one without reading any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    /// How many leaves the spine has.
    pub leaf_count: u64,
    /// The roots of the spine's complete subtrees, largest first.
    pub peaks: Vec<Digest>,
    /// Each agent, by its name in NFC.
    pub agents: BTreeMap<Text, AgentEdge>,
}
stored_as!(Edge => |edge| Value::Text(to_json(edge).into()), |value| from_json(value.bytes()?).ok());

/// One agent's last segment in the spine, and what it has been given since.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentEdge {
    /// That segment's time, if the caller gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrote_at: Option<Timestamp>,
    /// The position of the first entry since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_input: Option<u64>,
    /// The latest time that the caller gave to such an entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest_input_at: Option<Timestamp>,
}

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
        Ok(self.find_episodes(&[episode_id])?.pop())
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

    /// Loads every episode of the conversations that begin with `firsts`, oldest first, in one statement.
    pub fn conversations(&self, firsts: &[EpisodeKey]) -> Result<Vec<EpisodeRow>> {
        if firsts.is_empty() {
            return Ok(Vec::new());
        }
        self.hold_where("id = ANY (?1) OR conversation = ANY (?1)", &[&List(firsts)])
    }

    /// Reads an episode without locking it.
    pub fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>> {
        if self.is_writing() && self.cached().held(key).is_none() {
            return Ok(self.select("WHERE id = ?1", &[&key])?.pop());
        }
        Ok(self.episodes_at(&[key])?.pop())
    }

    /// The latest audit time of the episodes that this transaction has loaded.
    pub fn latest_time(&self) -> Option<Timestamp> {
        self.cached().latest_time
    }
}
