//! Looking after the store between commits. Senders wait meanwhile, so each chore does a little at a time.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use encoding::Uuid;

use super::{commit::Committer, seal::seal_open, transaction::is_unavailable};
use crate::{error::Result, store::Retention};

/// How many episodes are sealed in one transaction.
const AT_ONCE: usize = 256;

/// Does a piece of work, and says whether more is due at once.
type Chore = fn(&mut Chores, &mut Committer) -> Result<bool>;

/// Each name follows "could not".
const CHORES: [(&str, Chore); 4] = [
    ("record the calls that waited", Chores::record_overdue),
    ("seal idle conversations", Chores::seal_idle),
    ("apply the retention", Chores::apply_retention),
    ("extend the log", Chores::number_leaves),
];

pub(super) struct Chores {
    due: [Instant; CHORES.len()],
    retention: Retention,
    /// Episodes that could not be sealed. Each is reported once and left open, so that it holds up no other.
    unsealable: HashSet<Uuid>,
}

impl Chores {
    pub(super) fn new() -> Self {
        Self {
            due: [Instant::now(); CHORES.len()],
            retention: Retention::default(),
            unsealable: HashSet::new(),
        }
    }

    /// Runs the chore that is most overdue, if any is, and says how long it is until the next.
    pub(super) fn run_one(&mut self, committer: &mut Committer) -> Duration {
        let pause =
            committer.options.idle.clamp(Duration::from_millis(100), Duration::from_secs(1));
        let index = self.next();
        if self.due[index] <= Instant::now() {
            let (name, chore) = CHORES[index];
            let has_more = chore(self, committer).unwrap_or_else(|error| {
                committer.monitor.failed(name, &error);
                false
            });
            self.due[index] = Instant::now() + if has_more { Duration::ZERO } else { pause };
        }
        self.due[self.next()].saturating_duration_since(Instant::now())
    }

    fn next(&self) -> usize {
        (0..CHORES.len()).min_by_key(|index| self.due[*index]).unwrap_or_default()
    }

    fn record_overdue(&mut self, committer: &mut Committer) -> Result<bool> {
        committer.record_due(Duration::ZERO)
    }

    fn seal_idle(&mut self, committer: &mut Committer) -> Result<bool> {
        let Committer { store, options, monitor, .. } = committer;
        let open = store.live_episode_count()?;
        monitor.metrics.open.set(open as i64);
        let excess = (open as usize).saturating_sub(options.max_conversations);
        let (idle, count) = if excess > 0 {
            (Duration::ZERO, excess.min(AT_ONCE))
        } else {
            (options.idle, AT_ONCE)
        };
        let mut episodes = store.idle_episodes(idle, count + self.unsealable.len())?;
        episodes.retain(|episode_id| !self.unsealable.contains(episode_id));
        episodes.truncate(count);
        if episodes.is_empty() {
            return Ok(false);
        }
        let mut seal = |episodes: &[Uuid]| {
            let sealed = store.batch_retrying(|batch| {
                seal_open(batch, &batch.still_idle(episodes, idle)?, options.posture)
            })?;
            monitor.metrics.sealed.inc_by(sealed as u64);
            Ok(())
        };
        match seal(&episodes) {
            Err(error) if !is_unavailable(&error) => {}
            result => return result.map(|()| episodes.len() == count),
        }
        for &episode_id in &episodes {
            match seal(&[episode_id]) {
                Err(error) if !is_unavailable(&error) => {
                    monitor.failed(&format!("seal episode {episode_id}"), &error);
                    self.unsealable.insert(episode_id);
                }
                result => result?,
            }
        }
        Ok(episodes.len() == count)
    }

    fn apply_retention(&mut self, committer: &mut Committer) -> Result<bool> {
        let erased = self.retention.step(&mut committer.store, Instant::now())?;
        committer.monitor.metrics.expired.inc_by(erased.episodes.len() as u64);
        committer.monitor.metrics.expired_but_held.inc_by(erased.held.len() as u64);
        Ok(false)
    }

    fn number_leaves(&mut self, committer: &mut Committer) -> Result<bool> {
        committer.store.number_leaves()?;
        Ok(false)
    }
}
