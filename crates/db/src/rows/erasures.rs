//! Tombstones.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
};

use astp_context::{EntryHash, MessageTombstone, Tombstone};
use encoding::{Timestamp, Uuid};

use crate::{Db, EpisodeKey, ErasureRow, Error, NodeRow, Place, Result, Track, sql::Sql};

impl ErasureRow {
    /// The erasure of a row that is marked as erased.
    pub fn get(db: &Db, track: Track, place: Place) -> Result<Self> {
        let missing = || Error::Damaged("an erased entry or message has no erasure record".into());
        let clauses = "WHERE episode = ?1 AND track = ?2 AND position = ?3";
        db.select(clauses, &[&place.episode, &track, &place.position])?.pop().ok_or_else(missing)
    }

    /// The tombstone of an entry.
    pub fn of_entry(&self, episode_id: Uuid, entry_id: Uuid, entry_hash: EntryHash) -> Tombstone {
        Tombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            entry_id,
            entry_hash,
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }

    /// The tombstone of a message.
    pub fn of_message(&self, episode_id: Uuid, message: &NodeRow) -> MessageTombstone {
        MessageTombstone {
            tombstone_id: self.tombstone_id,
            episode_id,
            message_id: message.node_id,
            message_hash: message.content_hash.into(),
            erased_at: self.erased_at,
            erasure_authority: self.authority.clone(),
            erasure_request_id: self.request_id.clone(),
            erased_by: self.erased_by.clone(),
        }
    }
}

impl Db {
    /// The master key whose destruction makes final what this transaction has destroyed in `episode`.
    pub fn erased_under(&self, episode: EpisodeKey) -> Result<Option<i64>> {
        self.driver.erased_under(episode)
    }

    /// Adds an erasure.
    pub fn insert_erasure(&self, erasure: &ErasureRow) -> Result<()> {
        self.note_change(erasure.place.episode)?;
        self.insert(erasure)
    }

    /// Stores an erasure in place of what it was.
    pub fn update_erasure(&self, erasure: &ErasureRow) -> Result<()> {
        self.note_change(erasure.place.episode)?;
        self.upsert(erasure, "episode, track, position")
    }

    /// Those of one episode, by track and then by position.
    pub fn erasures(&self, episode: EpisodeKey) -> Result<Vec<ErasureRow>> {
        if let Some(turns) = self.cached().turns(episode) {
            return Ok(turns.erasures.clone());
        }
        self.select("WHERE episode = ?1 ORDER BY track, position", &[&episode])
    }

    /// Whether a key exists under which the database's old files hold what is erased now.
    pub fn has_master_key(&self) -> Result<bool> {
        Ok(self.driver.oldest_master()? < i64::MAX)
    }

    /// Tells of any erasure whether old files could still yield its values.
    pub fn pending_erasures(&self) -> Result<impl Fn(&ErasureRow) -> bool> {
        // Of an erasure that is unfinished, it is not known which rows it had.
        let all = self.has_unfinished_erasure()?;
        let oldest = self.driver.oldest_master()?;
        Ok(move |erasure: &ErasureRow| all || erasure.master >= Some(oldest))
    }

    /// Those at these positions of one track.
    pub fn erasures_within(
        &self,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<ErasureRow>> {
        let clauses = "WHERE episode = ?1 AND track = ?2 AND position >= ?3 AND position < ?4";
        self.select(clauses, &[&episode, &track, &positions.start, &positions.end])
    }

    /// The episodes with an erasure whose request is wanted.
    pub fn episodes_erased_under(
        &self,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<BTreeSet<EpisodeKey>> {
        let mut episodes = BTreeSet::new();
        self.each("SELECT episode, request_id FROM erasures", &[], |row| {
            if is_wanted(&row.get::<String>(1)?) {
                episodes.insert(row.get(0)?);
            }
            Ok(())
        })?;
        Ok(episodes)
    }

    /// Where the log has the latest tombstone of each of an episode's erased turns.
    pub fn tombstone_positions(&self, episode_id: Uuid) -> Result<HashMap<Uuid, u64>> {
        let of = |table| {
            format!(
                "SELECT erased_id, position FROM {table}
                 WHERE episode_id = ?1 AND erased_id IS NOT NULL AND hash IS NOT NULL"
            )
        };
        let mut positions = HashMap::new();
        let sql = format!("{} UNION ALL {}", of("log_leaves"), of("log_queue"));
        self.each(&sql, &[&episode_id], |row| {
            let latest = positions.entry(row.get(0)?).or_insert(0);
            *latest = u64::max(*latest, row.get(1)?);
            Ok(())
        })?;
        Ok(positions)
    }

    /// The episodes that were begun by `time`, or that have a turn which ages from then or earlier and may
    /// have something left to erase. Oldest first.
    pub fn episodes_aged_by(&self, time: Timestamp) -> Result<Vec<EpisodeKey>> {
        let sql = "SELECT id FROM episodes WHERE opened_at <= ?1
            UNION SELECT episode FROM entries
                 WHERE coalesce(aged_from, provided_at) <= ?1 AND (NOT erased OR source IS NOT NULL)
            UNION SELECT episode FROM segments WHERE coalesce(aged_from, written_at) <= ?1 AND NOT erased
            UNION SELECT episode FROM signals WHERE coalesce(aged_from, written_at) <= ?1 AND NOT erased
            ORDER BY 1";
        self.column(sql, &[&time])
    }
}
