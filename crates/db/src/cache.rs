//! What one transaction knows of its episodes, so that it need not ask the database again.
//!
//! A transaction that writes locks an episode before it holds it here, so nobody else can change it.

use std::ops::Range;

use encoding::{Timestamp, Uuid};
use hashbrown::HashMap;

use crate::{EntryRow, EpisodeKey, EpisodeRow, ErasureRow, Error, Label, LedgerRow, NodeRow};

/// Past this many episodes all are let go, and read again if need be. Their locks stay.
const MOST_EPISODES: usize = 2048;
/// The most turns that are held, of one episode and of all.
pub(crate) const MOST_TURNS_EACH: u64 = 1024;
pub(crate) const MOST_TURNS: u64 = 16 * 1024;

#[derive(Default)]
pub(crate) struct Cache {
    episodes: HashMap<EpisodeKey, Box<Held>>,
    keys: HashMap<Uuid, EpisodeKey>,
    /// The episodes whose rows or ledgers are still to be written.
    pub changed: Vec<EpisodeKey>,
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
    pub is_changed: bool,
}

#[derive(Default)]
pub(crate) struct Turns {
    pub entries: Vec<EntryRow>,
    pub nodes: Vec<NodeRow>,
    pub erasures: Vec<ErasureRow>,
}

impl Cache {
    pub(crate) fn held(&mut self, key: EpisodeKey) -> Option<&mut Held> {
        self.episodes.get_mut(&key).map(Box::as_mut)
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

    pub(crate) fn is_full(&self) -> bool {
        self.episodes.len() >= MOST_EPISODES
    }

    pub(crate) fn let_go(&mut self) {
        self.episodes.clear();
        self.keys.clear();
        self.turns_held = 0;
    }

    pub(crate) fn hold(&mut self, row: EpisodeRow) -> &mut Held {
        self.keys.insert(row.episode_id, row.key);
        self.latest_time = self.latest_time.max(row.audit_at);
        let key = row.key;
        let new =
            Held { row, labels: None, turns: None, operations: Vec::new(), is_changed: false };
        self.episodes.entry(key).or_insert_with(|| new.into())
    }
}

pub(crate) fn no_episode() -> Error {
    Error::Damaged("a turn or a stored value belongs to no episode".into())
}
