//! Searching what the store holds. It reads all of it, since an index would outlive erasure.

use astp_context::Uuid;
use memchr::memmem::Finder;
use serde::Serialize;

use crate::{
    Result, Selector, Store,
    episode::each_entry,
    kept::Kept,
    rows::{Db, Track},
};

/// An entry whose content holds what was searched for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The entry.
    pub entry_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
}

/// A message whose text holds what was searched for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FoundMessage {
    /// The message.
    pub message_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
}

/// What a search found, oldest episode first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Matches {
    /// The entries.
    pub entries: Vec<Found>,
    /// The messages.
    pub messages: Vec<FoundMessage>,
}

fn holds(db: &Db, kept: Kept, finder: &Finder) -> Result<bool> {
    let mut window = Vec::new();
    for chunk in kept.content().into_iter().flat_map(|content| content.chunks(db)) {
        // Keep enough of the last chunk for a match that straddles two.
        window.drain(..window.len().saturating_sub(finder.needle().len()));
        window.extend(chunk?);
        if finder.find(&window).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Store {
    /// The entries and messages of the chosen episodes that hold exactly these bytes.
    pub fn search(&self, needle: impl AsRef<[u8]>, selector: &Selector) -> Result<Matches> {
        let (finder, mut matches) = (Finder::new(&needle), Matches::default());
        self.read(|db| {
            for episode in selector.rows(db)? {
                let episode = episode?;
                let episode_id = episode.episode_id;
                each_entry(db, episode.key, 0, |row| {
                    if holds(db, row.kept(), &finder)? {
                        matches.entries.push(Found { entry_id: row.entry_id, episode_id });
                    }
                    Ok(())
                })?;
                for track in [Track::Segments, Track::Signals] {
                    for row in episode.nodes(db, track)? {
                        if holds(db, row.kept(), &finder)? {
                            matches
                                .messages
                                .push(FoundMessage { message_id: row.node_id, episode_id });
                        }
                    }
                }
            }
            Ok(matches)
        })
    }

    /// The entries whose retained content holds exactly these bytes. [`Self::search`] finds messages too.
    pub fn find(&self, needle: impl AsRef<[u8]>) -> Result<Vec<Found>> {
        Ok(self.search(needle, &Selector::default())?.entries)
    }
}
