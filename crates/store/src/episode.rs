//! Reading an episode's rows back into the types that the rules work on.

use astp_context::{
    Capture, Committer, Entry, Episode, ErasureState, Positions, Salt, Seal, Segment, SideChannel,
    Verifiability,
};
use encoding::{Digest, Text, Timestamp, Uuid, json::Value, object};
use rusqlite::{Connection, Row, params};

use crate::{
    Error, Kind, Result, SegmentSummary,
    columns::{self, Json},
    secrets::{Content, SALTS, SOURCES},
};

const EPISODES: &str = "SELECT id, episode_id, authored_by, opened_at, seal FROM episodes";

#[derive(Debug)]
pub(crate) struct EpisodeRow {
    row: i64,
    pub episode_id: Uuid,
    pub authored_by: String,
    pub opened_at: Timestamp,
    pub seal: Option<Seal>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Counts {
    pub entries: u64,
    pub segments: u64,
    pub signals: u64,
}

impl From<Counts> for Value {
    fn from(counts: Counts) -> Self {
        object! { "entries" => counts.entries, "segments" => counts.segments, "signals" => counts.signals }
    }
}

/// An entry, not yet bound to a position, and where its erasable parts lie.
#[derive(Debug)]
pub(crate) struct EntryRow {
    pub entry: Entry,
    pub place: Place,
    next_segment: u64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    pub row: i64,
    pub content: Option<Content>,
    pub salt_row: Option<i64>,
    pub source_row: Option<i64>,
}

/// A whole episode. `places` runs parallel to its entries, which have no `source_ref` yet.
pub(crate) struct Loaded {
    pub episode: Episode,
    pub places: Vec<Place>,
}

impl EpisodeRow {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let seal = row.get::<_, Option<Json<_>>>(4)?.map(|Json(seal)| seal);
        Ok(Self {
            row: row.get(0)?,
            episode_id: row.get(1)?,
            authored_by: row.get(2)?,
            opened_at: columns::time(row, 3)?,
            seal,
        })
    }

    pub(crate) fn all(db: &Connection) -> Result<Vec<Self>> {
        columns::all(db, &format!("{EPISODES} ORDER BY id"), [], Self::read)
    }

    pub(crate) fn find(db: &Connection, episode_id: Uuid) -> Result<Option<Self>> {
        columns::first(db, &format!("{EPISODES} WHERE episode_id = ?"), [episode_id], Self::read)
    }

    pub(crate) fn get(db: &Connection, episode_id: Uuid) -> Result<Self> {
        Self::find(db, episode_id)?.ok_or_else(|| Kind::Episode.not_found(episode_id))
    }

    /// The episode, if it may still be written to (G-1).
    pub(crate) fn open(db: &Connection, episode_id: Uuid) -> Result<Self> {
        Some(Self::get(db, episode_id)?)
            .filter(|episode| episode.seal.is_none())
            .ok_or(Error::Sealed(episode_id))
    }

    /// The episode that holds an entry, and the entry's position in it.
    pub(crate) fn of_entry(db: &Connection, entry_id: Uuid) -> Result<(Self, usize)> {
        let sql =
            "SELECT episodes.id, episode_id, authored_by, opened_at, seal, entries.id & 0xffffffff
                   FROM entries JOIN episodes ON episodes.id = entries.id >> 32 WHERE entry_id = ?";
        let found = columns::first(db, sql, [entry_id], |row| Ok((Self::read(row)?, row.get(5)?)))?;
        found.ok_or_else(|| Kind::Entry.not_found(entry_id))
    }

    pub(crate) fn sealed(&self) -> Result<Seal> {
        self.seal.clone().ok_or(Error::NotSealed(self.episode_id))
    }

    /// The row id of this episode's entry, segment or signal at `position`.
    pub(crate) fn row_at(&self, position: u64) -> i64 {
        self.row << 32 | position as i64
    }

    pub(crate) fn rows(&self) -> [i64; 2] {
        [self.row_at(0), self.row_at(u32::MAX.into())]
    }

    pub(crate) fn counts(&self, db: &Connection) -> Result<Counts> {
        let count = |table| -> Result<u64> {
            let sql = format!(
                "SELECT id - ?1 + 1 FROM {table} WHERE id BETWEEN ?1 AND ?2 ORDER BY id DESC LIMIT 1"
            );
            Ok(columns::first(db, &sql, self.rows(), |row| row.get(0))?.unwrap_or(0))
        };
        Ok(Counts {
            entries: count("entries")?,
            segments: count("segments")?,
            signals: count("signals")?,
        })
    }

    pub(crate) fn entry(&self, db: &Connection, entry_id: Uuid) -> Result<Option<EntryRow>> {
        let [low, high] = self.rows();
        let sql = "SELECT * FROM entries WHERE entry_id = ? AND id BETWEEN ? AND ?";
        columns::first(db, sql, params![entry_id, low, high], |row| self.read_entry(row))
    }

    fn read_entry(&self, row: &Row) -> rusqlite::Result<EntryRow> {
        let content = Option::zip(row.get(14)?, row.get(15)?)
            .map(|(first_row, length)| Content { first_row, length });
        let place =
            Place { row: row.get(0)?, content, salt_row: row.get(16)?, source_row: row.get(17)? };
        let mut side = SideChannel::default();
        side.content_ref = content.map(|_| Text::const_new("ctxseal:content"));
        side.salt_ref = place.salt_row.map(|_| Text::const_new("ctxseal:salt"));
        side.pii_classification = columns::optional_text(row, 12)?;
        side.erasure_state =
            if row.get(13)? { ErasureState::Tombstoned } else { ErasureState::Present };
        let capture = match columns::optional_digest(row, 6)? {
            None => Capture::DeclaredIncomplete,
            Some(hash) => Capture::Captured {
                content_hash: hash.into(),
                salted: row.get(7)?,
                verifiability: if row.get(8)? {
                    Verifiability::Verifiable
                } else {
                    Verifiability::Attested
                },
            },
        };
        let entry = Entry {
            entry_id: row.get(1)?,
            episode_id: self.episode_id,
            entry_type: columns::parsed(row, 2)?,
            provided_to: columns::parsed(row, 3)?,
            provided_at: columns::time(row, 4)?,
            provided_before_sequence_index: None,
            capture,
            media_type: columns::optional_text(row, 9)?,
            source_version_hash: columns::optional_digest(row, 10)?,
            resolves: row.get(11)?,
            side,
        };
        Ok(EntryRow { entry, place, next_segment: row.get(5)? })
    }

    pub(crate) fn segments(&self, db: &Connection) -> Result<Vec<SegmentSummary>> {
        let sql = "SELECT id - ?1, node_id, author, content_hash, ephemeral FROM segments WHERE id BETWEEN ?1 AND ?2";
        columns::all(db, sql, self.rows(), |row| {
            let (sequence_index, node_id, author, content_hash, ephemeral) = row.try_into()?;
            Ok(SegmentSummary {
                sequence_index,
                node_id,
                author,
                content_hash: Digest(content_hash),
                ephemeral,
            })
        })
    }

    /// Everything that the seal binds. Each entry's position follows from the segments, so it is
    /// provisional until the seal stops more from being written (§4.8.2).
    pub(crate) fn load(&self, db: &Connection) -> Result<Loaded> {
        let mut episode = Episode::new(self.episode_id);
        let (ephemeral, spine): (Vec<_>, Vec<_>) =
            self.segments(db)?.into_iter().partition(|segment| segment.ephemeral);
        let positions =
            Positions::new(spine.iter().map(|segment| (&*segment.author, segment.sequence_index)));
        let leaf = |s: &SegmentSummary| {
            Segment::new(s.node_id, s.sequence_index, s.content_hash).under(self.episode_id)
        };
        episode.segments = spine.iter().map(leaf).collect();
        episode.excluded = ephemeral.iter().map(|segment| segment.content_hash).collect();
        let sql = "SELECT content_hash FROM signals WHERE id BETWEEN ? AND ?";
        episode.signals = columns::all(db, sql, self.rows(), |row| row.get(0).map(Digest))?;

        let mut places = Vec::new();
        episode.entries = columns::all(
            db,
            "SELECT * FROM entries WHERE id BETWEEN ? AND ?",
            self.rows(),
            |row| {
                let EntryRow { mut entry, place, next_segment } = self.read_entry(row)?;
                entry.provided_before_sequence_index =
                    positions.provided_before(&entry.provided_to, next_segment);
                places.push(place);
                Ok(entry)
            },
        )?;
        let segments = (episode.segments.len() + episode.excluded.len()) as u64;
        let found = Counts {
            entries: places.len() as u64,
            segments,
            signals: episode.signals.len() as u64,
        };
        let erased = episode
            .entries
            .iter()
            .zip(&places)
            .filter(|(entry, _)| entry.is_erased())
            .map(|(_, place)| place.row);
        let erasures: Vec<i64> = columns::all(
            db,
            "SELECT entry FROM erasures WHERE entry BETWEEN ? AND ?",
            self.rows(),
            |row| row.get(0),
        )?;
        if found != self.counts(db)? || !erased.eq(erasures) {
            return Err(Error::Damaged(format!(
                "episode {} lacks an entry, segment, signal or erasure record",
                self.episode_id
            )));
        }
        Ok(Loaded { episode, places })
    }
}

impl Loaded {
    pub(crate) fn with_sources(mut self, db: &Connection) -> Result<Episode> {
        for (entry, place) in self.episode.entries.iter_mut().zip(self.places) {
            entry.side.source_ref = place.source(db)?;
        }
        Ok(self.episode)
    }
}

impl Place {
    pub(crate) fn salt(&self, db: &Connection) -> Result<Option<Salt>> {
        self.salt_row.map(|row| SALTS.get::<[u8; 32]>(db, row).map(Salt::from)).transpose()
    }

    pub(crate) fn source(&self, db: &Connection) -> Result<Option<Text>> {
        self.source_row
            .map(|row| SOURCES.get::<Vec<u8>>(db, row).map(|bytes| Text::from_utf8_lossy(&bytes)))
            .transpose()
    }

    /// Checks that the store holds just what `entry` says it does, and that a copy re-hashes (§4.8.4).
    pub(crate) fn confirm(&self, db: &Connection, entry: &Entry) -> Result<()> {
        let damaged = |what| {
            Err(Error::Damaged(format!(
                "the {what} of entry {} is not what was recorded",
                entry.entry_id
            )))
        };
        let (capture, present) = (entry.capture, !entry.is_erased());
        let salt = self.salt(db)?;
        if salt.is_some() != (present && capture.salted()) {
            return damaged("salt");
        }
        let expects_copy = present && capture.verifiability() == Some(Verifiability::Verifiable);
        let Some(content) = self.content else {
            return if expects_copy { damaged("content") } else { Ok(()) };
        };
        let mut committer = Committer::new(salt.as_ref(), content.length.into())?;
        for chunk in content.chunks(db) {
            committer.update(&chunk?);
        }
        if expects_copy && committer.finish().ok() == capture.content_hash() {
            Ok(())
        } else {
            damaged("content")
        }
    }
}
