//! What agents were given.

use std::ops::Range;

use astp_context::{Capture, Entry, ErasureState, SideChannel, Verifiability};
use encoding::{Text, Uuid};

use crate::{Db, EntryRow, EpisodeKey, Result, sql::Sql};

impl EntryRow {
    /// The entry, not yet bound to a position, and without its source and title.
    pub fn unbound(&self, episode_id: Uuid) -> Entry {
        let mut side = SideChannel::default();
        side.content_ref = self.kept().content().map(|_| Text::const_new("ctxseal:content"));
        side.salt_ref = self.salt.map(|_| Text::const_new("ctxseal:salt"));
        side.pii_classification = self.classification.clone();
        side.time_source = self.time_source;
        side.role = self.role;
        side.erasure_state =
            if self.erased { ErasureState::Tombstoned } else { ErasureState::Present };
        let verifiability =
            if self.verifiable { Verifiability::Verifiable } else { Verifiability::Attested };
        let capture = self.content_hash.map_or(Capture::DeclaredIncomplete, |hash| {
            Capture::Captured { content_hash: hash.into(), salted: self.salted, verifiability }
        });
        Entry {
            entry_id: self.entry_id,
            episode_id,
            entry_type: self.entry_type,
            provided_to: self.provided_to.clone(),
            provided_at: self.provided_at,
            provided_before_sequence_index: None,
            capture,
            media_type: self.media_type.clone(),
            source_version_hash: self.source_version_hash,
            resolves: self.resolves,
            side,
        }
    }
}

/// Visits an episode's entries from `first` on, in order.
pub fn each_entry(
    db: &Db,
    episode: EpisodeKey,
    first: u64,
    mut visit: impl FnMut(EntryRow) -> Result<()>,
) -> Result<()> {
    const PAGE: u64 = 4096;
    for start in (first..).step_by(PAGE as usize) {
        let page = db.entries(episode, start..start + PAGE)?;
        let is_last = page.len() < PAGE as usize;
        page.into_iter().try_for_each(&mut visit)?;
        if is_last {
            break;
        }
    }
    Ok(())
}

impl Db {
    /// Adds an entry whose id is not used, at the end of its episode.
    pub fn insert_entry(&self, entry: &EntryRow) -> Result<()> {
        self.note_turn(entry.place.episode, |held| {
            held.row.entries = entry.place.position + 1;
            if let Some(turns) = &mut held.turns {
                turns.entries.push(entry.clone());
            }
        })?;
        self.insert(entry)
    }

    /// Stores an entry in place of what it was.
    pub fn update_entry(&self, entry: &EntryRow) -> Result<()> {
        self.note_change(entry.place.episode)?;
        self.upsert(entry, "episode, position")
    }

    /// The entry with this id.
    pub fn find_entry(&self, entry_id: Uuid) -> Result<Option<EntryRow>> {
        Ok(self.select("WHERE entry_id = ?1", &[&entry_id])?.pop())
    }

    /// The entries at these positions, in order.
    pub fn entries(&self, episode: EpisodeKey, positions: Range<u64>) -> Result<Vec<EntryRow>> {
        if let Some(turns) = self.cached().turns(episode) {
            let wanted = turns.entries.iter().filter(|row| positions.contains(&row.place.position));
            return Ok(wanted.cloned().collect());
        }
        self.entries_within(&[(episode, positions)])
    }

    /// The entries of several episodes, in one statement. Each episode's are in order.
    pub fn entries_within(&self, spans: &[(EpisodeKey, Range<u64>)]) -> Result<Vec<EntryRow>> {
        self.select_within("entries", spans)
    }
}
