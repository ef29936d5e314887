//! What an erasure would destroy and what it would leave, worked out before anything is touched.

use std::collections::BTreeMap;

use astp_context::Uuid;
use ctxseal_db::{Db, EntryRow, EpisodeRow, Track, each_entry};
use serde::Serialize;

use crate::{
    Erasure, FoundLabel, Label, RECORDER, Result, Selector,
    erase::holds::{self, Holds},
    read::ids::Located,
};

/// What an erasure changed, and what it left. What was erased before is not listed as erased again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// The entries whose content, salt and title were destroyed.
    pub erased: Vec<Uuid>,
    /// The messages whose text and salt were destroyed.
    pub messages: Vec<Uuid>,
    /// The entries whose `source_ref` was destroyed.
    pub sources_forgotten: Vec<Uuid>,
    /// The labels that were destroyed.
    pub labels: Vec<FoundLabel>,
    /// The episodes in which any of that was.
    pub episodes: Vec<Uuid>,
    /// The declared gaps, which have no content to destroy.
    pub gaps_skipped: Vec<Uuid>,
    /// The entries that keep their `source_ref`, which may be personal.
    pub sources_kept: Vec<Uuid>,
    /// The episodes that keep their labels, which may be personal.
    pub labels_kept: Vec<Uuid>,
    /// The entries, segments and signals with a sealed, unsalted hash, which confirms a guess.
    pub unsalted_hashes: Vec<Uuid>,
    /// The episodes that lose their labels while open, so that no label reaches their later turns.
    pub still_open: Vec<Uuid>,
    /// The episodes that were passed over because of a hold.
    pub held: Vec<Uuid>,
}

/// What to erase.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Turns(&'a [Uuid]),
    Episodes(&'a Selector),
}

/// The part of an erasure that lies in one episode.
pub(crate) struct Plan {
    pub episode: EpisodeRow,
    pub turns: Vec<Located>,
    /// Whether the episode's labels go too, and every source.
    pub is_whole: bool,
    pub forgets_sources: bool,
    pub labels: Vec<Label>,
}

impl Plan {
    /// For some turns of an episode.
    pub(crate) fn of_turns(
        db: &Db,
        episode: EpisodeRow,
        turns: Vec<Located>,
        forgets_sources: bool,
    ) -> Result<Self> {
        let labels = db.labels(episode.key)?;
        Ok(Self { episode, turns, is_whole: false, forgets_sources, labels })
    }

    /// For all that can be erased in an episode.
    pub(crate) fn of_episode(db: &Db, episode: EpisodeRow) -> Result<Self> {
        let mut turns = Vec::new();
        each_entry(db, episode.key, 0, |row| {
            turns.push(Located::Entry(row));
            Ok(())
        })?;
        for track in [Track::Segments, Track::Signals] {
            let nodes = episode.nodes(db, track)?.into_iter().filter(|row| row.author != RECORDER);
            turns.extend(nodes.map(Located::Node));
        }
        Ok(Self { is_whole: true, ..Self::of_turns(db, episode, turns, true)? })
    }

    /// Whether it would destroy anything.
    pub(crate) fn has_work(&self) -> bool {
        let has_work = |turn: &Located| match turn {
            Located::Node(row) => row.text_hash.is_some() && !row.erased,
            Located::Entry(row) => {
                row.has_content_to_erase() || self.forgets_sources && row.has_source_to_forget()
            }
        };
        self.is_whole && !self.labels.is_empty() || self.turns.iter().any(has_work)
    }

    /// Adds what it destroys and what it leaves to `all`.
    pub(crate) fn describe(&self, all: &mut Erased) {
        // Callers tell a repeated erasure by an outcome that equals the default.
        if !self.is_whole && !self.has_work() && self.turns.iter().all(Located::is_erased) {
            return;
        }
        let episode_id = self.episode.episode_id;
        all.episodes.extend(self.has_work().then_some(episode_id));
        for turn in &self.turns {
            match turn {
                Located::Node(row) if row.erased => {}
                Located::Node(row) if row.text_hash.is_some() => all.messages.push(row.node_id),
                Located::Node(row) => all.unsalted_hashes.push(row.node_id),
                Located::Entry(row) => self.describe_entry(row, all),
            }
        }
        if self.is_whole {
            let found = |label: &Label| FoundLabel { episode_id, key: label.key().into() };
            all.labels.extend(self.labels.iter().map(found));
            let may_grow = !self.labels.is_empty() && self.episode.status().admits_content();
            all.still_open.extend(may_grow.then_some(episode_id));
        } else if !self.labels.is_empty() {
            all.labels_kept.push(episode_id);
        }
    }

    fn describe_entry(&self, row: &EntryRow, all: &mut Erased) {
        let is_gap = row.content_hash.is_none();
        for (holds, list) in [
            (row.has_content_to_erase(), &mut all.erased),
            (is_gap, &mut all.gaps_skipped),
            (row.has_source_to_forget() && self.forgets_sources, &mut all.sources_forgotten),
            (row.has_source_to_forget() && !self.forgets_sources, &mut all.sources_kept),
            (!is_gap && !row.salted || row.source_version_hash.is_some(), &mut all.unsalted_hashes),
        ] {
            list.extend(holds.then_some(row.entry_id));
        }
    }
}

impl Target<'_> {
    /// Has `apply` see the plan of each episode that has something to destroy, unless a hold forbids it.
    pub(super) fn walk(
        self,
        db: &Db,
        erasure: &Erasure,
        mut apply: impl FnMut(Plan) -> Result<()>,
    ) -> Result<Erased> {
        let (holds, mut all) = (Holds::of(db)?, Erased::default());
        let mut visit = |plan: Plan| {
            let has_work = plan.has_work();
            let held_by = if has_work { holds.on(db, &plan.episode)? } else { Vec::new() };
            if erasure.skip_held && !held_by.is_empty() {
                all.held.push(plan.episode.episode_id);
                return Ok(());
            }
            holds::refuse(&plan.episode, held_by)?;
            plan.describe(&mut all);
            if has_work { apply(plan) } else { Ok(()) }
        };
        match self {
            Self::Episodes(selector) => {
                selector
                    .rows(db)?
                    .try_for_each(|episode| visit(Plan::of_episode(db, episode?.locked(db)?)?))?;
            }
            Self::Turns(ids) => {
                let mut by_episode = BTreeMap::<_, BTreeMap<_, _>>::new();
                for &id in ids {
                    let found = Located::find(db, id)?;
                    if let Located::Node(row) = &found {
                        // Asked for by its id, a plain hash is refused: it cannot be erased.
                        row.message()?;
                    }
                    let (track, place) = found.place();
                    by_episode.entry(place.episode).or_default().insert((track, place), found);
                }
                for (key, turns) in by_episode {
                    let (episode, turns) =
                        (EpisodeRow::at(db, key)?.locked(db)?, turns.into_values().collect());
                    visit(Plan::of_turns(db, episode, turns, erasure.forget_source)?)?;
                }
            }
        }
        Ok(all)
    }
}
