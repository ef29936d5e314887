//! Searching what the store holds. It reads all of it, since an index would outlive erasure.

mod encodings;
mod fold;
mod matcher;
mod parallel;
mod query;
mod unescape;
mod words;

use astp_context::Uuid;
use ctxseal_db::{Compressed, Db, EntryRow, EpisodeRow, Kept, NodeRow, Track, Waiting};
use serde::Serialize;

use self::matcher::{Matcher, Outcome};
use crate::{FoundLabel, RECORDER, Result, Selector, Store, erase::waiting, read::ids::Located};

pub use self::query::Query;

/// An entry that holds what was searched for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The entry.
    pub entry_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
}

/// A message whose text holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FoundMessage {
    /// The message.
    pub message_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
}

/// A call that holds it, and that waits in `serve` for its other parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FoundWaiting {
    /// The id by which [`Store::erase`] takes it.
    pub waiting_id: Uuid,
}

/// Where a match is, and how it reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Match<Place> {
    /// Where.
    #[serde(flatten)]
    pub place: Place,
    /// Each line with a match, unescaped and cut to length, if the [`Query`] asks for lines.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
}

/// How many entries and messages may hold the text although it was not found in them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unsearched {
    /// Those that are not text, such as images. Only the exact bytes were sought in them.
    pub not_text: u64,
    /// Those of which the store has only a hash.
    pub not_kept: u64,
}

/// What a search found, oldest episode first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Matches {
    /// The entries whose content holds the text.
    pub entries: Vec<Match<Found>>,
    /// The messages.
    pub messages: Vec<Match<FoundMessage>>,
    /// The entries whose source holds it.
    pub sources: Vec<Match<Found>>,
    /// The entries whose title holds it.
    pub titles: Vec<Match<Found>>,
    /// The labels.
    pub labels: Vec<Match<FoundLabel>>,
    /// The waiting calls whose parts or labels hold it.
    pub waiting: Vec<Match<FoundWaiting>>,
    /// What could not be searched.
    pub unsearched: Unsearched,
}

struct Search<'a> {
    db: &'a Db,
    query: &'a Query,
    matcher: Matcher<'a>,
    matches: Matches,
    /// The contents that were read and not yet searched, and how long they are.
    read: Vec<(Turn, Compressed)>,
    bytes_read: u64,
}

/// Contents are searched together once they have this many bytes, counting a little for each.
const SEARCHED_AT_ONCE: u64 = 16 << 20;
const BYTES_FOR_EACH: u64 = 1 << 10;

enum Turn {
    Entry(Found),
    Message(FoundMessage),
}

impl Outcome {
    fn at<Place>(self, place: Place) -> Option<Match<Place>> {
        self.found.then_some(Match { place, lines: self.lines })
    }
}

impl Search<'_> {
    fn episode(&mut self, episode: &EpisodeRow) -> Result<()> {
        let episode_id = episode.episode_id;
        Located::each(self.db, episode.key, Track::ALL, |turn| match &turn {
            Located::Entry(row) => self.entry(episode_id, row),
            Located::Node(row) => self.node(episode_id, row),
        })?;
        for label in self.db.labels(episode.key)? {
            let place = FoundLabel { episode_id, key: label.key().into() };
            self.matches.labels.extend(self.matcher.whole(label.to_string().as_bytes()).at(place));
        }
        Ok(())
    }

    fn entry(&mut self, episode_id: Uuid, row: &EntryRow) -> Result<()> {
        let kept = row.kept();
        let place = Found { entry_id: row.entry_id, episode_id };
        if row.content_hash.is_some() && !row.erased {
            self.content(Turn::Entry(place), kept)?;
        }
        for (text, list) in [
            (kept.source(self.db)?, &mut self.matches.sources),
            (kept.title(self.db)?, &mut self.matches.titles),
        ] {
            list.extend(text.and_then(|text| self.matcher.whole(text.as_bytes()).at(place)));
        }
        Ok(())
    }

    fn node(&mut self, episode_id: Uuid, row: &NodeRow) -> Result<()> {
        if !row.erased && row.author != RECORDER {
            let place = FoundMessage { message_id: row.node_id, episode_id };
            self.content(Turn::Message(place), row.kept())?;
        }
        Ok(())
    }

    fn waiting(&mut self, call: Waiting) {
        let place = FoundWaiting { waiting_id: waiting::id_of(&call) };
        let mut text = call.bytes;
        for label in call.labels {
            text.extend(format!("\n{label}").bytes());
        }
        self.matches.waiting.extend(self.matcher.whole(&text).at(place));
    }

    fn content(&mut self, turn: Turn, kept: Kept) -> Result<()> {
        let Some(content) = kept.content() else {
            self.matches.unsearched.not_kept += 1;
            return Ok(());
        };
        if content.chunk_count() > 1 {
            self.catch_up()?;
            let outcome = self.matcher.chunks(content.chunks(self.db))?;
            self.note(turn, outcome);
            return Ok(());
        }
        self.read.push((turn, content.compressed(self.db)?));
        self.bytes_read += u64::from(content.length) + BYTES_FOR_EACH;
        if self.bytes_read < SEARCHED_AT_ONCE { Ok(()) } else { self.catch_up() }
    }

    /// Searches the contents that were read.
    fn catch_up(&mut self) -> Result<()> {
        let (turns, contents): (Vec<_>, _) = self.read.drain(..).unzip();
        self.bytes_read = 0;
        for (turn, outcome) in turns.into_iter().zip(parallel::search_all(self.query, contents)?) {
            self.note(turn, outcome);
        }
        Ok(())
    }

    fn note(&mut self, turn: Turn, outcome: Outcome) {
        self.matches.unsearched.not_text += u64::from(outcome.opaque && !outcome.found);
        match turn {
            Turn::Entry(place) => self.matches.entries.extend(outcome.at(place)),
            Turn::Message(place) => self.matches.messages.extend(outcome.at(place)),
        }
    }
}

/// Searches `episodes`, and with a selector the waiting calls that it chooses.
pub(crate) fn search(
    db: &Db,
    query: &Query,
    episodes: impl IntoIterator<Item = Result<EpisodeRow>>,
    waiting: Option<&Selector>,
) -> Result<Matches> {
    let mut search = Search {
        db,
        query,
        matcher: Matcher::new(query),
        matches: Matches::default(),
        read: Vec::new(),
        bytes_read: 0,
    };
    for episode in episodes {
        search.episode(&episode?)?;
    }
    search.catch_up()?;
    if let Some(selector) = waiting {
        db.each_waiting(|call| {
            if selector.covers_waiting(&call) {
                search.waiting(call);
            }
            Ok(())
        })?;
    }
    Ok(search.matches)
}

impl Store {
    /// Where a text stands in the contents, messages, sources, titles and labels of the chosen episodes,
    /// and in the waiting calls that have the chosen labels.
    pub fn search(&self, query: &Query, selector: &Selector) -> Result<Matches> {
        self.read(|db| search(db, query, selector.rows(db)?, Some(selector)))
    }
}
