//! Episodes newest first, a page at a time.

use std::cmp::Reverse;

use astp_context::{EntryType, Role, Text, Uuid};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, Track};

use crate::{EpisodeSummary, Result, Selector, Store, holds::Holds};

/// How many turns from either end of an episode its opening words and its model are sought in.
const NEARBY: u64 = 8;
const OPENING_CHARACTERS: usize = 120;

/// An episode, with what tells it from the others in a list.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Overview {
    /// The episode.
    pub episode: EpisodeSummary,
    /// The start of the first text that was sent in the user's role.
    pub opening_words: Option<String>,
    /// The model of its latest reply.
    pub model: Option<Text>,
    /// Whether any of its turns was erased.
    pub has_erasures: bool,
    /// The names of the holds that cover it.
    pub holds: Vec<String>,
}

impl Overview {
    /// How many entries and messages it has.
    pub fn turns(&self) -> u64 {
        self.episode.entries + self.episode.messages
    }
}

/// Up to `limit` of the chosen episodes, by their times, from the one that follows `after`.
pub(super) fn newest_first(
    db: &Db,
    selector: &Selector,
    after: Option<Uuid>,
    limit: usize,
) -> Result<Vec<EpisodeRow>> {
    let mut end =
        (selector.until.map_or(i64::MAX, |until| until.last.millis() as i64), EpisodeKey(i64::MAX));
    if let Some(episode_id) = after {
        let row = EpisodeRow::get(db, episode_id)?;
        end = end.min((row.time().millis() as i64, row.key));
    }
    let since = selector.since.map_or(0, |since| since.first.millis() as i64);
    let is_listed = !selector.episodes.is_empty() || !selector.labels.is_empty() || selector.open;
    let listed = if is_listed { Some(selector.candidates(db)?) } else { None };

    let mut rows = Vec::new();
    let mut unseen = listed.as_ref().map_or(usize::MAX, Vec::len);
    let mut batch_size = limit;
    while rows.len() < limit && unseen > 0 && end.0 >= since {
        let batch = db.episodes_before(end, batch_size)?;
        let Some(&last) = batch.last() else { break };
        end = last;
        batch_size = (batch_size * 2).min(4096);
        let mut keys = Vec::from_iter(batch.into_iter().map(|(_, key)| key));
        keys.retain(|key| listed.as_ref().is_none_or(|listed| listed.binary_search(key).is_ok()));
        unseen -= keys.len();
        let mut candidates = db.episodes_at(&keys)?;
        candidates.sort_by_key(|row| Reverse((row.time(), row.key)));
        for row in candidates {
            if rows.len() < limit && selector.admits(db, &row)? {
                rows.push(row);
            }
        }
    }
    Ok(rows)
}

fn overviews(db: &Db, rows: Vec<EpisodeRow>) -> Result<Vec<Overview>> {
    let keys = Vec::from_iter(rows.iter().map(|row| row.key));
    db.labels_of(&keys)?;
    let erased = db.episodes_with_erasures(&keys)?;
    let holds = Holds::of(db)?;
    let mut overviews = Vec::new();
    for row in rows {
        let replies =
            db.nodes(row.key, Track::Segments, row.segments.saturating_sub(NEARBY)..row.segments)?;
        overviews.push(Overview {
            opening_words: opening_words(db, row.key)?,
            model: replies.into_iter().rev().find_map(|reply| reply.call?.model),
            has_erasures: erased.contains(&row.key),
            holds: holds.on(db, &row)?,
            episode: EpisodeSummary::of(db, row)?,
        });
    }
    Ok(overviews)
}

fn opening_words(db: &Db, episode: EpisodeKey) -> Result<Option<String>> {
    for entry in db.entries(episode, 0..NEARBY)? {
        let is_the_users =
            entry.role.map_or(entry.entry_type == EntryType::External, |role| role == Role::User);
        let Some(content) = entry.kept().content().filter(|_| is_the_users) else { continue };
        let chunk = content.chunks(db).next().transpose()?.unwrap_or_default();
        let text = chunk.utf8_chunks().next().map_or("", |start| start.valid());
        // A chunk of text may end inside a character, and an image is not text for long.
        if text.len() + 4 <= chunk.len() || text.trim().is_empty() {
            continue;
        }
        let spaced = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        return Ok(Some(String::from_iter(spaced.take(OPENING_CHARACTERS)).trim_end().into()));
    }
    Ok(None)
}

impl Store {
    /// Up to `limit` of the chosen episodes, newest first. For the next page, give the last one's id as `after`.
    pub fn latest(
        &self,
        selector: &Selector,
        after: Option<Uuid>,
        limit: usize,
    ) -> Result<Vec<Overview>> {
        self.read(|db| overviews(db, newest_first(db, selector, after, limit)?))
    }

    /// These episodes, in this order.
    pub fn overviews(&self, episode_ids: &[Uuid]) -> Result<Vec<Overview>> {
        self.read(|db| {
            let rows = episode_ids.iter().map(|&id| EpisodeRow::get(db, id));
            overviews(db, rows.collect::<Result<_>>()?)
        })
    }

    /// The episodes of this one's conversation, in order. One that goes on after a seal has several.
    pub fn parts_of_conversation(&self, episode_id: Uuid) -> Result<Vec<Uuid>> {
        self.read(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let parts = db.conversations(&[row.conversation.unwrap_or(row.key)])?;
            Ok(parts.iter().map(|part| part.episode_id).collect())
        })
    }

    /// One episode.
    pub fn overview(&self, episode_id: Uuid) -> Result<Overview> {
        Ok(self.overviews(&[episode_id])?.remove(0))
    }
}
