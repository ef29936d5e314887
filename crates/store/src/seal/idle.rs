//! The open episodes that a service wrote to, and is to seal once they are idle.

use std::time::{Duration, SystemTime};

use astp_context::{Timestamp, Uuid};

use crate::{Batch, Result, Store};

/// None if that was before 1970.
fn ago(time: Duration) -> Option<Timestamp> {
    SystemTime::now().checked_sub(time)?.try_into().ok()
}

impl Batch<'_> {
    /// Locks these episodes, and gives those that are still open and have been idle for so long.
    pub fn still_idle(&self, episode_ids: &[Uuid], idle: Duration) -> Result<Vec<Uuid>> {
        let mut rows = self.db.find_episodes(episode_ids)?;
        rows.retain(|row| {
            row.status().admits_content() && row.active_at.is_some() && row.active_at <= ago(idle)
        });
        Ok(rows.iter().map(|row| row.episode_id).collect())
    }
}

impl Store {
    /// Up to `limit` open episodes that a service last wrote to `idle` ago, longest idle first.
    pub fn idle_episodes(&self, idle: Duration, limit: usize) -> Result<Vec<Uuid>> {
        ago(idle).map_or(Ok(Vec::new()), |time| self.db.idle_episodes(time, limit))
    }

    /// How many open episodes a service has written to.
    pub fn live_episode_count(&self) -> Result<u64> {
        self.db.live_episode_count()
    }
}
