//! Loading conversations: their episodes, and what is new in their journals.

use std::sync::Arc;

use astp_context::Uuid;
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, ErasureNote};
use hashbrown::HashMap;

use super::{
    history::History,
    journal::{self, CHAPTER, Stored, misfit},
};
use crate::{Labels, Result};

/// Conversations, by their first episode.
pub(super) type Conversations = HashMap<EpisodeKey, Box<Conversation>>;

/// An episode, and those that continue it.
#[derive(Debug, Default)]
pub(crate) struct Conversation {
    /// Oldest first. Only the last is written to.
    pub episodes: Vec<Episode>,
    pub history: History,
    /// Whether the history lacks the earlier chapters.
    pub is_partial: bool,
    /// Whether all of them were asked for.
    pub needs_all: bool,
}

#[derive(Debug)]
pub(crate) struct Episode {
    pub key: EpisodeKey,
    pub id: Uuid,
    pub is_open: bool,
    /// One that 0.1.0 began has none, and so takes no more calls.
    pub has_journal: bool,
    pub labels: Labels,
    pub erasure: Option<Arc<ErasureNote>>,
    /// How far its journal has been read, and the tag of the last record that was.
    pub length: u64,
    last_tag: Option<i64>,
}

impl Episode {
    pub(super) fn new(key: EpisodeKey, id: Uuid) -> Self {
        let labels = Labels::new();
        Self {
            key,
            id,
            is_open: true,
            has_journal: true,
            labels,
            erasure: None,
            length: 0,
            last_tag: None,
        }
    }

    fn of(row: &EpisodeRow) -> Self {
        Self { erasure: row.erasure_note.clone(), ..Self::new(row.key, row.episode_id) }
    }

    pub(super) fn lost_labels(&self) -> bool {
        self.erasure.as_ref().is_some_and(|erasure| erasure.took_labels)
    }

    fn is_up_to_date(&self, row: &EpisodeRow) -> bool {
        self.length == row.calls && self.last_tag == row.last_call
    }
}

impl Conversation {
    /// All of the conversation that begins with `first`.
    pub(crate) fn whole(db: &Db, first: EpisodeKey) -> Result<Self> {
        let empty = Box::new(Self { needs_all: true, ..Self::default() });
        let mut loaded = load(db, &[first], [(first, empty)].into())?;
        loaded.remove(&first).map(|whole| *whole).ok_or_else(misfit)
    }

    pub(crate) fn latest(&self) -> &Episode {
        &self.episodes[self.episodes.len() - 1]
    }

    /// How many records its journals have.
    pub(super) fn length(&self) -> u64 {
        self.episodes.iter().map(|episode| episode.length).sum()
    }

    /// Whether it holds so much more than its last chapters that it should be loaded afresh.
    pub(super) fn is_overgrown(&self) -> bool {
        !self.needs_all && self.history.calls.len() as u64 > 4 * CHAPTER
    }

    pub(super) fn push(&mut self, episode: Episode) {
        if let Some(erasure) = &episode.erasure {
            self.history.erasure.get_or_insert_default().merge(erasure);
        }
        self.episodes.push(episode);
        self.history.begin_episode();
    }

    /// Counts one more record of the latest episode, which the history has taken in.
    pub(super) fn advance(&mut self, tag: i64) {
        let Some(episode) = self.episodes.last_mut() else { return };
        episode.length += 1;
        episode.last_tag = Some(tag);
        if episode.length.is_multiple_of(CHAPTER) {
            self.history.places.begin_chapter();
        }
    }

    /// Passes over the chapters that come before the last [`CHAPTER`] records.
    fn skip_earlier_chapters(&mut self, rows: &[EpisodeRow]) {
        let mut to_skip = rows.iter().map(|row| row.calls).sum::<u64>().saturating_sub(CHAPTER);
        for row in rows {
            if to_skip < row.calls.max(1) {
                let length = to_skip - to_skip % CHAPTER;
                self.push(Episode { length, ..Episode::of(row) });
                break;
            }
            to_skip -= row.calls;
            self.push(Episode { length: row.calls, last_tag: row.last_call, ..Episode::of(row) });
        }
        self.is_partial = self.length() > 0;
    }

    /// Whether the store's episodes are those known here, with no new erasure, and at most the last has grown.
    fn leads_to(&self, rows: &[EpisodeRow]) -> bool {
        let is_same = |(known, row): (&Episode, &EpisodeRow)| {
            let has_grown = known.key == self.latest().key && known.length < row.calls;
            known.id == row.episode_id
                && known.erasure == row.erasure_note
                && (known.is_up_to_date(row) || has_grown)
        };
        self.episodes.len() <= rows.len() && self.episodes.iter().zip(rows).all(is_same)
    }

    /// Takes in the records from the last that it has. False if that one was rolled back.
    fn catch_up(
        &mut self,
        rows: &[EpisodeRow],
        journals: &mut HashMap<EpisodeKey, Vec<Stored>>,
    ) -> Result<bool> {
        for (index, row) in rows.iter().enumerate().skip(self.episodes.len().saturating_sub(1)) {
            if index == self.episodes.len() {
                self.push(Episode::of(row));
            }
            let mut records = journals.remove(&row.key).unwrap_or_default().into_iter();
            let last_tag = self.latest().last_tag;
            if last_tag.is_some()
                && records.next().is_some_and(|last| Some(last.record.tag) != last_tag)
            {
                return Ok(false);
            }
            for Stored { record, prints, .. } in records {
                let tag = record.tag;
                self.history.replay(record, prints).ok_or_else(misfit)?;
                self.advance(tag);
            }
            if self.latest().length != row.calls {
                return Err(misfit());
            }
        }
        Ok(true)
    }
}

/// The conversations that begin with `firsts`, whose episodes it locks. Of those that are `known`, only what
/// is new is read.
pub(super) fn load(
    db: &Db,
    firsts: &[EpisodeKey],
    mut known: Conversations,
) -> Result<Conversations> {
    let rows = db.conversations(firsts)?;
    let keys = Vec::from_iter(rows.iter().map(|row| row.key));
    let mut labels = HashMap::<_, _>::from_iter(keys.iter().copied().zip(db.labels_of(&keys)?));
    let mut behind = HashMap::<_, Vec<_>>::new();
    for row in rows {
        behind.entry(row.first()).or_default().push(row);
    }
    let mut loaded = Conversations::new();

    while !behind.is_empty() {
        let mut spans = Vec::new();
        for (first, rows) in &behind {
            let conversation = known.entry(*first).or_default();
            if !conversation.leads_to(rows) {
                **conversation = Conversation::default();
            }
            if conversation.episodes.is_empty() && !conversation.needs_all {
                conversation.skip_earlier_chapters(rows);
            }
            for (index, row) in rows.iter().enumerate() {
                let from = match conversation.episodes.get(index) {
                    Some(known) if known.is_up_to_date(row) => continue,
                    Some(known) => known.length - u64::from(known.last_tag.is_some()),
                    None => 0,
                };
                spans.push((row.key, from..row.calls));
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
                episode.is_open = row.status().admits_content();
                episode.has_journal = row.begun_under >= 3;
                let labels = labels.remove(&row.key).unwrap_or_default();
                episode.labels =
                    labels.iter().map(|label| (label.key().into(), label.value().into())).collect();
            }
            loaded.insert(first, conversation);
        }
    }
    Ok(loaded)
}
