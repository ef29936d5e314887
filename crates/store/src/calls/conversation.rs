//! Loading conversations: their episodes, and what is new in their journals.

use std::collections::HashMap;

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeKey, EpisodeRow};

use super::{
    history::History,
    journal::{self, Event, Stored, misfit},
};
use crate::{Labels, Result};

/// An episode, and those that continue it.
#[derive(Debug, Default)]
pub(crate) struct Conversation {
    /// Oldest first. Only the last is written to.
    pub episodes: Vec<Episode>,
    pub history: History,
}

#[derive(Debug)]
pub(crate) struct Episode {
    pub key: EpisodeKey,
    pub id: Uuid,
    /// Whether calls may be added. One that 0.1.0 began has no journal to match them with.
    pub takes_calls: bool,
    pub labels: Labels,
    pub labels_were_erased: bool,
    /// How many records of its journal the history has, and the tag of the last.
    pub journal: (u64, Option<u64>),
}

impl Episode {
    pub(super) fn new(key: EpisodeKey, id: Uuid) -> Self {
        Self {
            key,
            id,
            takes_calls: true,
            labels: Labels::new(),
            labels_were_erased: false,
            journal: (0, None),
        }
    }
}

impl Conversation {
    /// The whole conversation that `episode` is part of.
    pub(crate) fn of(db: &Db, episode: &EpisodeRow) -> Result<Self> {
        let first = episode.conversation.unwrap_or(episode.key);
        let mut loaded = HashMap::new();
        load(db, &[first], &mut loaded)?;
        loaded.remove(&first).ok_or_else(misfit)
    }

    pub(super) fn latest(&self) -> &Episode {
        &self.episodes[self.episodes.len() - 1]
    }

    pub(super) fn push(&mut self, episode: Episode) {
        self.episodes.push(episode);
        self.history.begin_episode();
    }

    /// Whether the store's episodes are those known here, and at most the last has grown.
    fn leads_to(&self, rows: &[EpisodeRow]) -> bool {
        let last = self.episodes.len().saturating_sub(1);
        let is_same = |(index, (known, row)): (usize, (&Episode, &EpisodeRow))| {
            let (length, _) = known.journal;
            known.id == row.episode_id
                && (length == row.calls || index == last && length < row.calls)
        };
        self.episodes.len() <= rows.len() && self.episodes.iter().zip(rows).enumerate().all(is_same)
    }

    /// Takes in the records from the last that it has. False if it must be loaded afresh: its last was
    /// rolled back, or an erasure has changed earlier ones.
    fn catch_up(
        &mut self,
        rows: &[EpisodeRow],
        journals: &mut HashMap<EpisodeKey, Vec<Stored>>,
    ) -> Result<bool> {
        let is_fresh = self.episodes.is_empty();
        for (index, row) in rows.iter().enumerate().skip(self.episodes.len().saturating_sub(1)) {
            if index == self.episodes.len() {
                self.push(Episode::new(row.key, row.episode_id));
            }
            let episode = &mut self.episodes[index];
            let mut records = journals.remove(&row.key).unwrap_or_default().into_iter();
            if episode.journal.1.is_some()
                && records.next().map(|stored| stored.record.tag) != episode.journal.1
            {
                return Ok(false);
            }
            for Stored { record, prints, .. } in records {
                if let Event::Erasure(erasure) = &record.event {
                    if !is_fresh {
                        return Ok(false);
                    }
                    episode.labels_were_erased |= erasure.took_labels;
                }
                episode.journal = (episode.journal.0 + 1, Some(record.tag));
                self.history.replay(record, prints).ok_or_else(misfit)?;
            }
            if episode.journal.0 != row.calls {
                return Err(misfit());
            }
        }
        Ok(true)
    }
}

/// Brings the conversations that begin with `firsts` up to date in `cache`, and locks their episodes.
pub(super) fn load(
    db: &Db,
    firsts: &[EpisodeKey],
    cache: &mut HashMap<EpisodeKey, Conversation>,
) -> Result<()> {
    // Whoever adds an episode holds the first, so the list that follows is whole.
    db.episodes_at(firsts)?;
    let rows = db.conversations(firsts)?;
    let keys = Vec::from_iter(rows.iter().map(|row| row.key));
    let mut labels = HashMap::<_, _>::from_iter(keys.iter().copied().zip(db.labels_of(&keys)?));
    let mut behind = HashMap::<_, Vec<_>>::new();
    for row in rows {
        behind.entry(row.conversation.unwrap_or(row.key)).or_default().push(row);
    }
    let mut known =
        HashMap::<_, _>::from_iter(firsts.iter().filter_map(|first| cache.remove_entry(first)));

    while !behind.is_empty() {
        let mut spans = Vec::new();
        for (first, rows) in &behind {
            let conversation = known.entry(*first).or_default();
            if !conversation.leads_to(rows) {
                *conversation = Conversation::default();
            }
            let last = conversation.episodes.len().saturating_sub(1);
            for (index, row) in rows.iter().enumerate().skip(last) {
                let from = conversation
                    .episodes
                    .get(index)
                    .map_or(0, |known| known.journal.0.saturating_sub(1));
                if from < row.calls {
                    spans.push((row.key, from..row.calls));
                }
            }
        }
        let mut journals = journal::read(db, &spans)?;
        for (first, rows) in std::mem::take(&mut behind) {
            let mut conversation = known.remove(&first).unwrap_or_default();
            if !conversation.catch_up(&rows, &mut journals)? {
                behind.insert(first, rows);
                continue;
            }
            for (episode, row) in conversation.episodes.iter_mut().zip(rows) {
                episode.takes_calls = row.status().admits_content() && row.begun_under >= 3;
                let labels = labels.remove(&row.key).unwrap_or_default();
                episode.labels =
                    labels.iter().map(|label| (label.key().into(), label.value().into())).collect();
            }
            cache.insert(first, conversation);
        }
    }
    Ok(())
}
