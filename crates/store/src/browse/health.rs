//! Whether a store is recording what it should.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use astp_context::{Role, Text, Timestamp, Uuid};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow};

use crate::{Result, Store};

const DAYS: u64 = 30;
const DAY_MILLIS: u64 = 86_400_000;
/// How many of the newest episodes are looked into.
const SAMPLE: usize = 10_000;

/// Figures about a store's recent episodes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Health {
    /// The start of each of the last 30 UTC days, oldest first, and how many episodes began on it.
    pub days: Vec<(Timestamp, u64)>,
    /// How many episodes the fields below are about: the newest, up to 10,000.
    pub examined: usize,
    /// Those with no `session` label. Those with erasures are left out, since their labels may have gone.
    pub without_session: usize,
    /// Likewise for `subject`.
    pub without_subject: usize,
    /// Their unfilled gaps, by cause, commonest first.
    pub gaps: Vec<GapCause>,
}

/// The gaps that have one role and one title.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GapCause {
    /// What is missing.
    pub role: Option<Role>,
    /// Why, in the words of whatever recorded it.
    pub title: Option<Text>,
    /// How many they are.
    pub count: u64,
    /// The episode and the id of a recent one.
    pub example: (Uuid, Uuid),
}

fn days(db: &Db, now: Timestamp) -> Result<Vec<(Timestamp, u64)>> {
    let first_day = (now.millis() / DAY_MILLIS + 1).saturating_sub(DAYS);
    let first = Timestamp::from_millis(first_day * DAY_MILLIS).unwrap_or(now);
    let counts = BTreeMap::from_iter(db.episodes_by_day(first)?);
    let mut days = Vec::new();
    for number in 0..DAYS {
        let start = first.saturating_add(Duration::from_millis(number * DAY_MILLIS));
        days.push((start, counts.get(&number).copied().unwrap_or(0)));
    }
    Ok(days)
}

fn health(db: &Db, now: Timestamp) -> Result<Health> {
    let newest = db.episodes_before((i64::MAX, EpisodeKey(i64::MAX)), SAMPLE)?;
    let keys = Vec::from_iter(newest.into_iter().map(|(_, key)| key));
    let mut health = Health { days: days(db, now)?, examined: keys.len(), ..Health::default() };
    let mut causes = BTreeMap::new();
    for keys in keys.chunks(250) {
        let erased = db.episodes_with_erasures(keys)?;
        for (key, labels) in keys.iter().zip(db.labels_of(keys)?) {
            let lacks =
                |name| !erased.contains(key) && labels.iter().all(|label| label.key() != name);
            health.without_session += usize::from(lacks("session"));
            health.without_subject += usize::from(lacks("subject"));
        }
        for gap in db.unfilled_gaps(keys)? {
            let title = gap.kept().title(db)?;
            let example = (EpisodeRow::at(db, gap.place.episode)?.episode_id, gap.entry_id);
            let cause = causes.entry((gap.role, title.clone()));
            cause.or_insert(GapCause { role: gap.role, title, count: 0, example }).count += 1;
        }
    }
    health.gaps = causes.into_values().collect();
    health.gaps.sort_by_key(|cause| Reverse(cause.count));
    Ok(health)
}

impl Store {
    /// Figures about the recent episodes, with days counted back from `now`.
    pub fn health(&self, now: Timestamp) -> Result<Health> {
        self.read(|db| health(db, now))
    }
}
