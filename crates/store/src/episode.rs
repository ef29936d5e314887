//! Reading an episode's rows back into the types that the rules work on.

use std::{iter, ops::Range};

use astp_context::{Entry, EntryHash, EntrySet, Episode, Seal, Segment};
use astp_core::episode::Status;
use encoding::{Timestamp, Uuid, json::Value, object};

use crate::{
    Error, Kind, Result,
    entry::positions,
    kept::Kept,
    rows::{Db, EntryRow, EpisodeKey, EpisodeRow, ErasureRow, NodeRow, Track},
};

/// The workspace of an episode that was begun with no `workspace_id` set.
pub(crate) const DEFAULT_WORKSPACE: &str = "default";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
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

/// The sizes in which to read rows: a search that ends at once reads few, and a long one holds few.
pub(crate) fn page_sizes() -> impl Iterator<Item = u64> {
    iter::successors(Some(1), |size| Some(u64::min(size * 16, 4096)))
}

/// `positions`, a page at a time.
pub(crate) fn pages(mut positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    page_sizes().map_while(move |size| {
        let page = positions.start..positions.end.min(positions.start + size);
        positions.start = page.end;
        (!page.is_empty()).then_some(page)
    })
}

/// Visits an episode's entries from `first` on, in order.
pub(crate) fn each_entry(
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

/// An episode: whole, or with no entries where those were only visited.
pub(crate) struct Loaded {
    /// What the seal binds. Its entries have no source or title yet.
    pub episode: Episode,
    /// The erasable parts of each entry.
    pub kept: Vec<Kept>,
    /// The segments, and then the signals, that are messages.
    pub messages: Vec<NodeRow>,
    /// The id of each erased entry.
    pub erased_entries: Vec<Uuid>,
    /// The erasure of each erased entry.
    pub entry_erasures: Vec<ErasureRow>,
    /// The erasure of each erased message.
    pub message_erasures: Vec<ErasureRow>,
}

impl EpisodeRow {
    pub(crate) fn get(db: &Db, episode_id: Uuid) -> Result<Self> {
        db.find_episode(episode_id)?.ok_or_else(|| Kind::Episode.not_found(episode_id))
    }

    /// The episode that a row belongs to.
    pub(crate) fn at(db: &Db, key: EpisodeKey) -> Result<Self> {
        let missing = || Error::Damaged("an entry or a message belongs to no episode".into());
        db.episode_at(key)?.ok_or_else(missing)
    }

    /// The same episode, as it stands once no other writer can change it.
    pub(crate) fn locked(self, db: &Db) -> Result<Self> {
        if db.shared().is_some() { Self::get(db, self.episode_id) } else { Ok(self) }
    }

    /// The episode, if it may still be written to (G-1).
    pub(crate) fn open(db: &Db, episode_id: Uuid) -> Result<Self> {
        Some(Self::get(db, episode_id)?)
            .filter(|episode| episode.status().admits_content())
            .ok_or(Error::Sealed(episode_id))
    }

    pub(crate) fn status(&self) -> Status {
        match (&self.seal, self.awaits_witnesses) {
            (Some(_), true) => Status::Sealing,
            (Some(_), false) => Status::Sealed,
            (None, _) if self.seal_is_lost => Status::Closed,
            (None, _) if self.first_turn_at.is_some() || self.predates_the_ledger() => {
                Status::Active
            }
            (None, _) => Status::Created,
        }
    }

    pub(crate) fn workspace(&self) -> &str {
        self.workspace_id.as_deref().unwrap_or(DEFAULT_WORKSPACE)
    }

    pub(crate) fn predates_the_ledger(&self) -> bool {
        self.workspace_id.is_none()
    }

    /// Its seal, once it has the witnesses that it needs.
    pub(crate) fn final_seal(&self) -> Result<Seal> {
        if self.awaits_witnesses {
            Err(Error::TooFewWitnesses(self.episode_id))
        } else {
            self.sealed()
        }
    }

    /// Its seal, once its root is fixed.
    pub(crate) fn sealed(&self) -> Result<Seal> {
        self.seal.clone().ok_or(Error::NotSealed(self.episode_id))
    }

    pub(crate) fn not_as_sealed(&self) -> Error {
        Error::Damaged(format!(
            "episode {} no longer gives the root that was sealed",
            self.episode_id
        ))
    }

    pub(crate) fn time(&self) -> Timestamp {
        self.first_turn_at.unwrap_or(self.opened_at)
    }

    pub(crate) fn counts(&self, db: &Db) -> Result<Counts> {
        Ok(Counts {
            entries: db.track_length(self.key, Track::Entries)?,
            segments: db.track_length(self.key, Track::Segments)?,
            signals: db.track_length(self.key, Track::Signals)?,
        })
    }

    /// All of its segments, or all of its signals.
    pub(crate) fn nodes(&self, db: &Db, track: Track) -> Result<Vec<NodeRow>> {
        db.nodes(self.key, track, 0..u64::MAX)
    }

    /// The leaves among `segments`.
    pub(crate) fn spine(&self, segments: &[NodeRow]) -> Vec<Segment> {
        let leaf = |row: &NodeRow| Segment {
            schema_version: row.schema_version.clone(),
            ..Segment::new(row.node_id, row.place.position, row.content_hash).under(self.episode_id)
        };
        segments.iter().filter(|row| !row.ephemeral).map(leaf).collect()
    }

    /// Everything that the seal binds. Each entry's position follows from the segments, so it is
    /// provisional until the seal stops more from being written (§4.8.2).
    pub(crate) fn load(&self, db: &Db) -> Result<Loaded> {
        let mut all = (Vec::new(), Vec::new());
        let mut loaded = self.load_with(db, |entry, kept| {
            all.extend([(entry, kept)]);
            Ok(())
        })?;
        (loaded.episode.entries, loaded.kept) = all;
        Ok(loaded)
    }

    /// As [`Self::load_with`], also giving the hash of each entry.
    pub(crate) fn load_hashed(
        &self,
        db: &Db,
        mut visit: impl FnMut(&Entry, Kept) -> Result<()>,
    ) -> Result<(Loaded, Vec<EntryHash>)> {
        const RUN: usize = 1024;
        let (mut set, mut run) = (EntrySet::default(), Vec::new());
        let loaded = self.load_with(db, |entry, kept| {
            visit(run.push_mut(entry), kept)?;
            if run.len() == RUN {
                set.append(EntrySet::of(self.episode_id, &run));
                run.clear();
            }
            Ok(())
        })?;
        set.append(EntrySet::of(self.episode_id, &run));
        Ok((loaded, set.hashes()?))
    }

    /// As [`Self::load`], but each entry is handed to `visit` and not held.
    pub(crate) fn load_with(
        &self,
        db: &Db,
        mut visit: impl FnMut(Entry, Kept) -> Result<()>,
    ) -> Result<Loaded> {
        let (segments, signals) =
            (self.nodes(db, Track::Segments)?, self.nodes(db, Track::Signals)?);
        let mut episode = Episode::new(self.episode_id);
        episode.segments = self.spine(&segments);
        episode.excluded =
            segments.iter().filter(|row| row.ephemeral).map(|row| row.content_hash).collect();
        episode.signals = signals.iter().map(|row| row.content_hash).collect();

        let (positions, mut entries) = (positions(&segments), 0);
        let (mut erased, mut erased_entries) = (Vec::new(), Vec::new());
        each_entry(db, self.key, 0, |row| {
            let mut entry = row.unbound(self.episode_id);
            entry.provided_before_sequence_index =
                positions.provided_before(&row.provided_to, row.next_segment);
            entries += 1;
            erased.extend(row.erased.then_some((Track::Entries, row.place)));
            erased_entries.extend(row.erased.then_some(row.entry_id));
            visit(entry, row.kept())
        })?;
        let found =
            Counts { entries, segments: segments.len() as u64, signals: signals.len() as u64 };
        let mut messages = segments;
        messages.extend(signals);
        messages.retain(NodeRow::is_message);
        erased.extend(messages.iter().filter(|row| row.erased).map(|row| (row.track(), row.place)));

        let entry_erasures = db.erasures(self.key, Track::Entries)?;
        let message_erasures =
            [db.erasures(self.key, Track::Segments)?, db.erasures(self.key, Track::Signals)?]
                .concat();
        let recorded =
            entry_erasures.iter().chain(&message_erasures).map(|row| (row.track, row.place));
        if found != self.counts(db)? || !recorded.eq(erased) {
            return Err(Error::Damaged(format!(
                "episode {} lacks an entry, segment, signal or erasure record",
                self.episode_id
            )));
        }
        Ok(Loaded {
            episode,
            kept: Vec::new(),
            messages,
            erased_entries,
            entry_erasures,
            message_erasures,
        })
    }
}

impl Loaded {
    /// The episode, with each entry's source and title.
    pub(crate) fn described(mut self, db: &Db) -> Result<Episode> {
        for (entry, kept) in self.episode.entries.iter_mut().zip(self.kept) {
            kept.describe(db, entry)?;
        }
        Ok(self.episode)
    }
}
