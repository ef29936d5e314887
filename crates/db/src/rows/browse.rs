//! Pages and totals, for people who look through a store.

use std::collections::HashSet;

use encoding::{Timestamp, Uuid};

use crate::{
    Db, EntryRow, EpisodeKey, Result,
    sql::{List, Row, Sql, Table},
};

/// An episode's time, written as the index `episodes_by_time` has it.
const TIME: &str = "coalesce(first_turn_at, opened_at)";
const DAY_MILLIS: u64 = 86_400_000;

/// What was erased under one request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ErasureRequest {
    /// The request's identifier.
    pub request_id: String,
    /// When its last turn was erased.
    pub last_at: Timestamp,
    /// How many turns.
    pub turns: u64,
    /// In how many episodes.
    pub episodes: u64,
    /// How many of the turns old files could still yield.
    pub pending: u64,
}

impl Db {
    /// The times in milliseconds and the keys of up to `limit` episodes that come before `end`, latest first.
    pub fn episodes_before(
        &self,
        end: (i64, EpisodeKey),
        limit: usize,
    ) -> Result<Vec<(i64, EpisodeKey)>> {
        // Two statements, since SQLite would step through all the episodes that share a time.
        let tied = format!(
            "SELECT {TIME}, id FROM episodes WHERE {TIME} = ?1 AND id < ?2 ORDER BY id DESC LIMIT ?3"
        );
        let read = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        let mut found = self.all(&tied, &[&end.0, &end.1, &limit], read)?;
        let earlier = format!(
            "SELECT {TIME}, id FROM episodes WHERE {TIME} < ?1 ORDER BY {TIME} DESC, id DESC LIMIT ?2"
        );
        found.extend(self.all(&earlier, &[&end.0, &(limit - found.len())], read)?);
        Ok(found)
    }

    /// For each day from `first` on that has episodes, how many days after `first` it is, and their count.
    pub fn episodes_by_day(&self, first: Timestamp) -> Result<Vec<(u64, u64)>> {
        let sql = format!(
            "SELECT ({TIME} - ?1) / {DAY_MILLIS}, count(*) FROM episodes WHERE {TIME} >= ?1 GROUP BY 1"
        );
        self.all(&sql, &[&first], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Those of `episodes` in which a turn was erased.
    pub fn episodes_with_erasures(&self, episodes: &[EpisodeKey]) -> Result<Vec<EpisodeKey>> {
        let sql = "SELECT DISTINCT episode FROM erasures WHERE episode = ANY (?1)";
        self.column(sql, &[&List(episodes)])
    }

    /// The gaps of `episodes` that no later entry filled.
    pub fn unfilled_gaps(&self, episodes: &[EpisodeKey]) -> Result<Vec<EntryRow>> {
        let spans = Vec::from_iter(episodes.iter().map(|&key| (key, 0..u64::MAX)));
        let mut gaps = Vec::new();
        let mut filled = HashSet::<Uuid>::new();
        self.each_within(EntryRow::COLUMNS, "entries", &spans, |row| {
            let entry = EntryRow::read(row)?;
            filled.extend(entry.resolves);
            if entry.content_hash.is_none() {
                gaps.push(entry);
            }
            Ok(())
        })?;
        gaps.retain(|gap| !filled.contains(&gap.entry_id));
        Ok(gaps)
    }

    /// Each request under which something was erased, latest first.
    pub fn erasure_requests(&self) -> Result<Vec<ErasureRequest>> {
        let sql = "SELECT request_id, max(erased_at), count(*), count(DISTINCT episode),
                       count(*) FILTER (WHERE ?1 OR master >= ?2)
                   FROM erasures GROUP BY request_id ORDER BY 2 DESC";
        self.all(sql, &[&self.has_unfinished_erasure()?, &self.driver.oldest_master()?], |row| {
            Ok(ErasureRequest {
                request_id: row.get(0)?,
                last_at: row.get(1)?,
                turns: row.get(2)?,
                episodes: row.get(3)?,
                pending: row.get(4)?,
            })
        })
    }
}
