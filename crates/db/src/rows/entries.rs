//! What agents were given.

use std::ops::Range;

use astp_context::{
    Capture, Entry, EntryType, ErasureState, Role, SideChannel, TimeSource, Verifiability,
};
use encoding::{Digest, Text, Timestamp, Uuid};

use super::{EpisodeKey, Handle, Place};
use crate::{
    Db, Result,
    sql::{Sql, table},
};

/// An entry. The fields that have no comment of their own are as in [`Entry`].
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "`Entry` explains the rest")]
pub struct EntryRow {
    pub place: Place,
    pub entry_id: Uuid,
    pub entry_type: EntryType,
    pub role: Option<Role>,
    pub provided_to: Text,
    pub provided_at: Timestamp,
    /// Unknown for an entry written under schema 1.
    pub time_source: Option<TimeSource>,
    /// The time from which retention counts, if that is not `provided_at`.
    pub aged_from: Option<Timestamp>,
    /// How many segments had been written by then.
    pub next_segment: u64,
    /// None if it is declared incomplete.
    pub content_hash: Option<Digest>,
    pub salted: bool,
    /// Whether a copy is held, or was at the seal.
    pub verifiable: bool,
    pub media_type: Option<Text>,
    pub source_version_hash: Option<Digest>,
    pub resolves: Option<Uuid>,
    pub classification: Option<Text>,
    pub erased: bool,
    pub content: Option<Handle>,
    /// Before compression.
    pub content_length: Option<u32>,
    pub salt: Option<Handle>,
    pub source: Option<Handle>,
    pub title: Option<Handle>,
}

table!(EntryRow in "entries" at place {
    entry_id, entry_type, role, provided_to, provided_at, time_source, aged_from, next_segment, content_hash,
    salted, verifiable, media_type, source_version_hash, resolves, classification, erased, content,
    content_length, salt, source, title,
});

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
