//! What one transaction knows, so that it need not ask the server again.
//!
//! A transaction that writes locks an episode's row before it changes anything of that episode, or
//! uses its key. Nobody else can then change what is remembered here.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use astp_core::protocol::audit::Record;
use encoding::{Timestamp, Uuid};

use super::{
    Postgres,
    audit::chain,
    cipher::Key,
    columns::{Columns, Param, column, from_json, unreadable},
    connection::State,
    keyring::Keyring,
    secrets::Window,
    unsent::Unsent,
};
use crate::{
    Error, Result,
    rows::{EntryRow, EpisodeKey, EpisodeRow, NodeRow, Track},
};

/// Past this many episodes all are forgotten, and read again if need be. The server keeps their locks.
const REMEMBERED: usize = 1024;

#[derive(Default)]
pub(super) struct Work {
    pub unsent: Unsent,
    pub keyring: Option<Arc<Keyring>>,
    pub settings: Option<Vec<(String, String)>>,
    /// The latest audit time of the episodes that were locked.
    pub latest_time: Option<Timestamp>,
    /// The episodes that lost a value, and so get a new key at the commit.
    pub to_rekey: BTreeSet<EpisodeKey>,
    /// In a transaction that reads, the episode key that was used last.
    pub last_key: Option<(EpisodeKey, Key)>,
    pub window: Option<Window>,
    /// The episode that was begun last, while it is small and unchanged.
    pub begun: Option<Begun>,
    locked: HashMap<EpisodeKey, Locked>,
    by_id: HashMap<Uuid, EpisodeKey>,
}

/// A locked episode, and where each of its lists ends.
pub(super) struct Locked {
    pub row: EpisodeRow,
    pub key: Key,
    pub tracks: HashMap<Track, u64>,
    pub ledger_length: u64,
    pub next_handle: i64,
    pub last_record: Option<Record>,
}

/// All the turns of an episode, which each message and the seal read back.
pub(super) struct Begun {
    pub episode: EpisodeKey,
    pub entries: Vec<EntryRow>,
    pub nodes: Vec<NodeRow>,
}

impl Locked {
    pub(super) fn length(&self, track: Track) -> u64 {
        self.tracks.get(&track).copied().unwrap_or(0)
    }
}

impl Work {
    /// After part of the transaction was undone, with the locks that it took.
    pub(super) fn forget(&mut self) {
        let Self { latest_time, to_rekey, .. } = std::mem::take(self);
        *self = Self { latest_time, to_rekey, ..Self::default() };
    }

    pub(super) fn remember(&mut self, locked: Locked) {
        if self.locked.len() >= REMEMBERED {
            (self.locked, self.by_id) = Default::default();
        }
        self.by_id.insert(locked.row.episode_id, locked.row.key);
        self.locked.insert(locked.row.key, locked);
    }

    pub(super) fn known(&mut self, episode: EpisodeKey) -> Option<&mut Locked> {
        self.locked.get_mut(&episode)
    }

    pub(super) fn known_by_id(&mut self, episode_id: Uuid) -> Option<&mut Locked> {
        self.locked.get_mut(self.by_id.get(&episode_id)?)
    }

    pub(super) fn begun(&mut self, episode: EpisodeKey) -> Option<&mut Begun> {
        self.begun.as_mut().filter(|begun| begun.episode == episode)
    }
}

pub(super) fn no_episode() -> Error {
    Error::Damaged("a stored value belongs to no episode".into())
}

impl Postgres {
    pub(super) fn is_writing(&self) -> bool {
        self.connection.state.get() == State::Writing
    }

    /// Lets `use_it` see an episode, which is locked first if need be.
    pub(super) fn locked<T>(
        &self,
        episode: EpisodeKey,
        use_it: impl FnOnce(&mut Locked) -> T,
    ) -> Result<T> {
        if self.work.borrow_mut().known(episode).is_none() {
            self.lock_episode("id", &episode)?;
        }
        self.work.borrow_mut().known(episode).map(use_it).ok_or_else(no_episode)
    }

    /// As [`Self::locked`], if there is an episode with this id.
    pub(super) fn locked_by_id<T>(
        &self,
        episode_id: Uuid,
        use_it: impl FnOnce(&mut Locked) -> T,
    ) -> Result<Option<T>> {
        if self.work.borrow_mut().known_by_id(episode_id).is_none() {
            self.lock_episode("episode_id", &episode_id)?;
        }
        Ok(self.work.borrow_mut().known_by_id(episode_id).map(use_it))
    }

    fn lock_episode(&self, by: &str, name: &dyn Param) -> Result<()> {
        let names = EpisodeRow::NAMES;
        let sql =
            format!("SELECT {names}, master, sealed FROM episodes WHERE {by} = $1 FOR UPDATE");
        let keyring = self.keyring()?;
        let read = |row: &_| Ok((EpisodeRow::read(row)?, keyring.episode_key(row)?));
        let Some((row, key)) = self.first(&sql, &[name], read)? else { return Ok(()) };

        // A second statement, since only that sees what the last holder of the lock wrote.
        const ENDS: &str = "SELECT
            (SELECT coalesce(max(position) + 1, 0) FROM entries WHERE episode = $1) AS entries,
            (SELECT coalesce(max(position) + 1, 0) FROM segments WHERE episode = $1) AS segments,
            (SELECT coalesce(max(position) + 1, 0) FROM signals WHERE episode = $1) AS signals,
            (SELECT coalesce(max(position) + 1, 0) FROM ledger WHERE episode = $1) AS ledger,
            (SELECT coalesce(max(handle) + 1, 0) FROM secrets WHERE episode = $1) AS handle,
            (SELECT record FROM audit WHERE chain = $2 ORDER BY sequence DESC LIMIT 1) AS record";
        let params: [&dyn Param; _] = [&row.key, &chain(&row.episode_id.to_string())];
        let ends = self.first(ENDS, &params, |ends| Ok(ends.clone()))?.ok_or_else(unreadable)?;
        let length = |track: &Track| Ok((*track, column(&ends, track.as_str())?));
        let last_record = column::<Option<Vec<u8>>>(&ends, "record")?;
        let last_record = last_record.map(|bytes| from_json::<Record>(&bytes)).transpose()?;

        let mut work = self.work.borrow_mut();
        work.latest_time =
            work.latest_time.max(last_record.as_ref().map(|own| own.wall_clock_time));
        work.remember(Locked {
            row,
            key,
            tracks: Track::ALL.iter().map(length).collect::<Result<_>>()?,
            ledger_length: column(&ends, "ledger")?,
            next_handle: column(&ends, "handle")?,
            last_record,
        });
        Ok(())
    }
}
