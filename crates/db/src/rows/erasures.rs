//! Tombstones.

use std::collections::HashSet;

use astp_context::{EntryHash, MessageTombstone, Tombstone};
use encoding::{Digest, Timestamp, Uuid};

use super::{EpisodeKey, NodeRow, Place, Track};
use crate::{
    Db, Error, Result,
    sql::{Insert, Param, Sql, Table, table},
};

/// A tombstone, less what the erased entry or message says itself.
#[derive(Debug, Clone)]
pub struct ErasureRow {
    /// Where the erased turn is in its track.
    pub place: Place,
    /// That track.
    pub track: Track,
    /// The latest tombstone.
    pub tombstone_id: Uuid,
    /// For an entry that got a tombstone while its episode was open, the hash on that one.
    pub entry_hash: Option<Digest>,
    /// That tombstone, if the seal moved the hash and so added another.
    pub earlier_tombstone_id: Option<Uuid>,
    /// When.
    pub erased_at: Timestamp,
    /// The obligation invoked.
    pub authority: String,
    /// The request's identifier.
    pub request_id: String,
    /// Who erased it.
    pub erased_by: String,
}

table!(ErasureRow in "erasures" at place {
    track, tombstone_id, entry_hash, earlier_tombstone_id, erased_at, authority, request_id, erased_by,
});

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
    /// Adds an erasure, after its values were destroyed.
    pub fn insert_erasure(&self, erasure: &ErasureRow) -> Result<()> {
        static COLUMNS: std::sync::LazyLock<String> =
            std::sync::LazyLock::new(|| format!("{}, master", ErasureRow::COLUMNS));
        self.note_change(erasure.place.episode)?;
        let master = self.driver.erased_under(erasure.place.episode)?;
        let mut values = erasure.values();
        values.push(master.value());
        self.add(Insert { table: ErasureRow::NAME, replace_by: None, columns: &COLUMNS }, values)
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

    /// The erasures whose values old files could still yield.
    pub fn pending_erasures(&self) -> Result<HashSet<(Track, Place)>> {
        // Of an erasure that is unfinished, it is not known which rows it had.
        let all = self.has_unfinished_erasure()?;
        let sql = "SELECT track, episode, position FROM erasures WHERE ?1 OR master >= ?2";
        let pending = self.all(sql, &[&all, &self.driver.oldest_master()?], |row| {
            Ok((row.get(0)?, Place { episode: row.get(1)?, position: row.get(2)? }))
        })?;
        Ok(pending.into_iter().collect())
    }

    /// Those of the whole store that are wanted, in no order.
    pub fn erasures_where(
        &self,
        is_wanted: &dyn Fn(&ErasureRow) -> bool,
    ) -> Result<Vec<ErasureRow>> {
        let mut wanted = Vec::new();
        self.each(&format!("SELECT {} FROM erasures", ErasureRow::COLUMNS), &[], |row| {
            let erasure = ErasureRow::read(row)?;
            if is_wanted(&erasure) {
                wanted.push(erasure);
            }
            Ok(())
        })?;
        Ok(wanted)
    }
}
