//! Choosing episodes.

pub(crate) mod times;

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, Waiting};
use encoding::nfc;
use serde::{Deserialize, Serialize};

use crate::{Error, Label, Period, Result};

/// The episodes for which all of its conditions hold. The default has none, and so chooses all.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Selector {
    /// It is one of these, each of which must exist.
    pub episodes: Vec<Uuid>,
    /// It has all of these.
    pub labels: Vec<Label>,
    /// This agent began it, was given something in it, or wrote in it.
    pub agent: Option<String>,
    /// Its [time](crate::EpisodeSummary::time) is in or after this period.
    pub since: Option<Period>,
    /// Its time is in or before this period.
    pub until: Option<Period>,
    /// It is not sealed.
    pub open: bool,
}

impl Selector {
    /// Whether it has no condition.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn require_a_condition(&self) -> Result<()> {
        let advice = "say which episodes, with --episode, --label, --agent, --since or --until";
        if self.is_empty() { Err(Error::BadValue(advice)) } else { Ok(()) }
    }

    /// The episodes that have the right id and labels, oldest first.
    pub(crate) fn candidates(&self, db: &Db) -> Result<Vec<EpisodeKey>> {
        let mut lists = Vec::new();
        if !self.episodes.is_empty() {
            let named = self.episodes.iter().map(|&id| Ok(EpisodeRow::get(db, id)?.key));
            let mut named = named.collect::<Result<Vec<_>>>()?;
            named.sort_unstable();
            named.dedup();
            lists.push(named);
        }
        for label in &self.labels {
            lists.push(db.episodes_labelled(label)?);
        }
        if self.open && lists.is_empty() {
            lists.push(db.unsealed_episodes()?);
        }
        let Some(mut keys) = lists.pop() else { return db.episode_keys() };
        keys.retain(|key| lists.iter().all(|list| list.binary_search(key).is_ok()));
        Ok(keys)
    }

    /// Whether it names an episode, a label or an agent.
    pub(crate) fn has_names(&self) -> bool {
        !self.episodes.is_empty() || !self.labels.is_empty() || self.agent.is_some()
    }

    /// Whether it chooses this episode.
    pub(crate) fn covers(&self, db: &Db, row: &EpisodeRow) -> Result<bool> {
        let labels = if self.labels.is_empty() { Vec::new() } else { db.labels(row.key)? };
        Ok((self.episodes.is_empty() || self.episodes.contains(&row.episode_id))
            && self.labels.iter().all(|label| labels.contains(label))
            && self.admits(db, row)?)
    }

    /// Whether it would choose a new episode with these labels.
    pub(crate) fn would_cover(&self, labels: &[Label], agent: &str, time: Timestamp) -> bool {
        self.episodes.is_empty()
            && self.labels.iter().all(|label| labels.contains(label))
            && self.agent.as_deref().is_none_or(|wanted| nfc(wanted) == nfc(agent))
            && self.spans(time)
    }

    /// Whether it chooses a waiting call, which has labels and a time but no episode or agent yet.
    pub(crate) fn covers_waiting(&self, call: &Waiting) -> bool {
        self.would_cover(&call.labels, "", call.arrived_at)
    }

    fn spans(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since.first <= time)
            && self.until.is_none_or(|until| time <= until.last)
    }

    /// Whether the conditions other than id and labels hold.
    pub(crate) fn admits(&self, db: &Db, row: &EpisodeRow) -> Result<bool> {
        let holds = self.spans(row.time()) && (!self.open || row.status().admits_content());
        let Some(agent) = self.agent.as_deref().filter(|_| holds).map(nfc) else {
            return Ok(holds);
        };
        Ok(nfc(&row.authored_by) == agent
            || db.agents(row.key)?.iter().any(|name| nfc(name) == agent))
    }

    /// A candidate, if the other conditions hold too.
    pub(crate) fn admitted(&self, db: &Db, key: EpisodeKey) -> Result<Option<EpisodeRow>> {
        let Some(row) = db.episode_at(key)? else { return Ok(None) };
        Ok(self.admits(db, &row)?.then_some(row))
    }

    /// The chosen episodes, oldest first, read one at a time.
    pub(crate) fn rows(&self, db: &Db) -> Result<impl Iterator<Item = Result<EpisodeRow>>> {
        Ok(self.candidates(db)?.into_iter().filter_map(|key| self.admitted(db, key).transpose()))
    }
}
