//! Applying the `retention` setting, for a service that must not keep its writer for long.

use std::time::{Duration, Instant};

use ctxseal_db::{Db, EpisodeRow};

use super::{outcome::Erased, plan::Plan, request::Erasure};
use crate::{Age, Error, RECORDER, Result, Selector, Store, Uuid};

/// How many episodes are erased in one transaction.
const EPISODES_AT_ONCE: usize = 200;
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

/// Erases what has outlived the store's `retention` setting, a little at each [`Self::step`].
///
/// It looks for such episodes every hour and compacts the store at most once a day, or more often
/// where the retention itself is short.
#[derive(Debug, Default)]
pub struct Retention {
    /// The episodes still to erase, youngest first.
    due: Vec<Uuid>,
    looked: Option<Instant>,
    compacted: Option<Instant>,
}

impl Retention {
    /// Does the next piece of work, if there is one. Call it every second or so.
    pub fn step(&mut self, store: &mut Store, now: Instant) -> Result<Erased> {
        let Some(age) = store.settings()?.retention else {
            *self = Self::default();
            return Ok(Erased::default());
        };
        let is_time = |last: Option<Instant>, pause| last.is_none_or(|last| now - last >= pause);
        if self.due.is_empty() && is_time(self.looked, HOUR.min(age.duration() / 10)) {
            self.looked = Some(now);
            self.due = store.read(|db| with_something_due(db, age))?;
            self.due.reverse();
        }
        if self.due.is_empty() {
            if is_time(self.compacted, DAY.min(age.duration()))
                && store.db.has_space_to_give_back()?
            {
                self.compacted = Some(now);
                store.compact()?;
            }
            return Ok(Erased::default());
        }

        let episodes = self.due.split_off(self.due.len().saturating_sub(EPISODES_AT_ONCE));
        let erasure = Erasure::under("retention").request(&format!("retention-{age}")).by(RECORDER);
        let erasure = erasure.older_than(age).timeout(Duration::from_millis(200));
        store.erase_episodes(&Selector { episodes, ..Selector::default() }, &erasure)
    }
}

impl Store {
    /// The `retention` setting, or why nothing can be erased by it.
    pub fn retention(&self) -> Result<Age> {
        let settings = self.settings()?;
        if settings.retention_paused {
            return Err(Error::RetentionPaused);
        }
        settings
            .retention
            .ok_or(Error::BadValue("no retention is set; try `config retention 180d`"))
    }
}

fn with_something_due(db: &Db, age: Age) -> Result<Vec<Uuid>> {
    let cutoff = age.before_now()?;
    let mut episodes = Vec::new();
    for key in db.episodes_aged_by(cutoff)? {
        let plan = Plan::of_episode(db, EpisodeRow::at(db, key)?)?.up_to(cutoff);
        if plan.has_work() {
            episodes.push(plan.episode.episode_id);
        }
    }
    Ok(episodes)
}
