//! The part of an erasure that lies in one episode, worked out before anything is touched.

use std::collections::BTreeMap;

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{Db, EntryRow, EpisodeRow, NodeRow};

use crate::{Label, Result, read::ids::Located};

/// How the turns were chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Chosen {
    ById,
    BySelector,
    ByAge,
    /// They were erased before, and sent again.
    Again,
}

pub(crate) struct Plan {
    pub chosen: Chosen,
    pub episode: EpisodeRow,
    pub turns: Vec<Located>,
    /// Whether those are all of its turns, so that its labels go too.
    pub is_whole: bool,
    pub labels: Vec<Label>,
}

pub(super) fn has_content(entry: &EntryRow) -> bool {
    entry.content_hash.is_some() && !entry.erased
}

/// A gap has no content for its title to go with, so that counts as its source.
pub(super) fn has_source(entry: &EntryRow) -> bool {
    entry.source.is_some() || entry.title.is_some() && entry.content_hash.is_none()
}

pub(super) fn has_text(message: &NodeRow) -> bool {
    message.text_hash.is_some() && !message.erased
}

/// Whether any of a turn is left to erase.
pub(super) fn is_erasable(turn: &Located) -> bool {
    match turn {
        Located::Entry(entry) => has_content(entry) || has_source(entry),
        Located::Node(message) => has_text(message),
    }
}

impl Plan {
    /// For some turns of an episode.
    pub(crate) fn of_turns(db: &Db, episode: EpisodeRow, turns: Vec<Located>) -> Result<Self> {
        let labels = db.labels(episode.key)?;
        Ok(Self { chosen: Chosen::ById, episode, turns, is_whole: false, labels })
    }

    /// One for each episode that has any of these turns.
    pub(super) fn for_each_episode(db: &Db, ids: &[Uuid]) -> Result<Vec<Self>> {
        let mut by_episode = BTreeMap::<_, BTreeMap<_, _>>::new();
        for &id in ids {
            let turn = Located::find(db, id)?;
            if let Located::Node(row) = &turn {
                // Asked for by its id, a plain hash is refused: it cannot be erased.
                row.message()?;
            }
            let (track, place) = turn.place();
            by_episode.entry(place.episode).or_default().insert((track, place), turn);
        }
        let mut plans = Vec::new();
        for (key, turns) in by_episode {
            let episode = EpisodeRow::at(db, key)?.locked(db)?;
            plans.push(Self::of_turns(db, episode, turns.into_values().collect())?);
        }
        Ok(plans)
    }

    /// For all that can be erased in an episode.
    pub(crate) fn of_episode(db: &Db, episode: EpisodeRow) -> Result<Self> {
        let mut turns = Located::all(db, episode.key)?;
        turns.retain(|turn| !turn.is_closing());
        let plan = Self::of_turns(db, episode, turns)?;
        Ok(Self { chosen: Chosen::BySelector, is_whole: true, ..plan })
    }

    /// The same, less the turns that age from after `cutoff`.
    pub(super) fn up_to(mut self, cutoff: Timestamp) -> Self {
        self.chosen = Chosen::ByAge;
        let count = self.turns.len();
        self.turns.retain(|turn| ages_from(turn, &self.episode) <= cutoff);
        self.is_whole &=
            self.turns.len() == count && (count > 0 || self.episode.opened_at <= cutoff);
        self
    }

    /// Whether it would destroy anything.
    pub(crate) fn has_work(&self) -> bool {
        self.is_whole && !self.labels.is_empty() || self.turns.iter().any(is_erasable)
    }
}

/// When a turn's retention began. A date past its episode's seal is wrong, and gains it no time.
fn ages_from(turn: &Located, episode: &EpisodeRow) -> Timestamp {
    let time = match turn {
        Located::Entry(entry) => entry.aged_from.unwrap_or(entry.provided_at),
        Located::Node(message) => {
            message.aged_from.or(message.written_at).unwrap_or(episode.opened_at)
        }
    };
    episode.seal.as_ref().map_or(time, |seal| time.min(seal.sealed_at))
}
