//! Looking around a store.

use std::io::Write;

use astp_context::{Capture, Digest, Entry, Seal, Timestamp, Uuid};
use memchr::memmem::Finder;
use rusqlite::Connection;
use serde::Serialize;

use crate::{
    Batch, Error, Kind, Result, Store, columns,
    episode::{EpisodeRow, Place},
    secrets::Content,
};

/// An episode at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EpisodeSummary {
    /// Its id.
    pub episode_id: Uuid,
    /// Who began it.
    pub authored_by: String,
    /// When.
    pub opened_at: Timestamp,
    /// How many entries it has.
    pub entries: u64,
    /// How many segments, ephemeral ones included.
    pub segments: u64,
    /// Its seal, once it has one.
    pub seal: Option<Seal>,
}

/// What is kept of a segment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SegmentSummary {
    /// Its position.
    pub sequence_index: u64,
    /// Its id.
    pub node_id: Uuid,
    /// Who wrote it.
    pub author: String,
    /// Plain SHA3-256 of what was written.
    pub content_hash: Digest,
    /// Whether it is left out of the spine.
    pub ephemeral: bool,
}

/// An entry whose content holds what was searched for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The entry.
    pub entry_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
}

fn summary(db: &Connection, row: EpisodeRow) -> Result<EpisodeSummary> {
    let counts = row.counts(db)?;
    let EpisodeRow { episode_id, authored_by, opened_at, seal, .. } = row;
    Ok(EpisodeSummary {
        episode_id,
        authored_by,
        opened_at,
        entries: counts.entries,
        segments: counts.segments,
        seal,
    })
}

/// The content of `entry`, or why there is none.
pub(crate) fn retained(entry: &Entry, place: Place) -> Result<Content> {
    let why = match entry.capture {
        Capture::DeclaredIncomplete => "was declared incomplete",
        _ if entry.is_erased() => "was erased",
        _ => "was committed without being retained",
    };
    place.content.ok_or(Error::NoContent(entry.entry_id, why))
}

impl Batch<'_> {
    /// One episode, as it stands in this batch.
    pub fn episode(&self, episode_id: Uuid) -> Result<EpisodeSummary> {
        summary(&self.db, EpisodeRow::get(&self.db, episode_id)?)
    }
}

impl Store {
    /// Every episode, oldest first.
    pub fn episodes(&self) -> Result<Vec<EpisodeSummary>> {
        self.read(|db| EpisodeRow::all(db)?.into_iter().map(|row| summary(db, row)).collect())
    }

    /// One episode.
    pub fn episode(&self, episode_id: Uuid) -> Result<EpisodeSummary> {
        self.read(|db| summary(db, EpisodeRow::get(db, episode_id)?))
    }

    /// An episode's entries, in the order written. Their positions are final only once it is sealed.
    pub fn entries(&self, episode_id: Uuid) -> Result<Vec<Entry>> {
        self.read(|db| Ok(EpisodeRow::get(db, episode_id)?.load(db)?.with_sources(db)?.entries))
    }

    /// An episode's segments, in the order written.
    pub fn segments(&self, episode_id: Uuid) -> Result<Vec<SegmentSummary>> {
        self.read(|db| EpisodeRow::get(db, episode_id)?.segments(db))
    }

    /// One entry.
    pub fn entry(&self, entry_id: Uuid) -> Result<Entry> {
        self.read(|db| {
            let (row, position) = EpisodeRow::of_entry(db, entry_id)?;
            let mut loaded = row.load(db)?;
            let mut entry = loaded.episode.entries.swap_remove(position);
            entry.side.source_ref = loaded.places[position].source(db)?;
            Ok(entry)
        })
    }

    /// Writes an entry's retained content to `out`, byte for byte, once it is seen to re-hash.
    pub fn copy_content(&self, entry_id: Uuid, mut out: impl Write) -> Result<()> {
        self.read(|db| {
            let found = EpisodeRow::of_entry(db, entry_id)?.0.entry(db, entry_id)?;
            let found = found.ok_or_else(|| Kind::Entry.not_found(entry_id))?;
            found.place.confirm(db, &found.entry)?;
            retained(&found.entry, found.place)?
                .chunks(db)
                .try_for_each(|chunk| Ok(out.write_all(&chunk?)?))
        })
    }

    /// The entries whose retained content holds exactly these bytes.
    ///
    /// It reads all content, since an index would outlive erasure.
    pub fn find(&self, needle: impl AsRef<[u8]>) -> Result<Vec<Found>> {
        let finder = Finder::new(&needle);
        self.read(|db| {
            let sql = "SELECT entry_id, episode_id, content_row, content_length FROM entries
                       JOIN episodes ON episodes.id = entries.id >> 32 WHERE content_row NOT NULL ORDER BY entries.id";
            let candidates = columns::all(db, sql, [], |row| {
                let (entry_id, episode_id, first_row, length) = row.try_into()?;
                Ok((Found { entry_id, episode_id }, Content { first_row, length }))
            })?;
            let mut found = Vec::new();
            for (entry, content) in candidates {
                let mut window = Vec::new();
                for chunk in content.chunks(db) {
                    // Keep enough of the last chunk for a match that straddles two.
                    window.drain(..window.len().saturating_sub(finder.needle().len()));
                    window.extend(chunk?);
                    if finder.find(&window).is_some() {
                        found.push(entry);
                        break;
                    }
                }
            }
            Ok(found)
        })
    }
}
