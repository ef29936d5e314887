//! Reading an episode's rows back into the types that the rules work on.

use astp_context::{Entry, EntryHash, EntrySet, Episode};
use ctxseal_db::{Counts, Db, EpisodeRow, ErasureRow, Kept, NodeRow, Track, each_entry};
use encoding::Uuid;

use crate::{Error, Result, read::entry::positions};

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

impl Loaded {
    /// Everything that the seal binds. Each entry's position follows from the segments, so it is
    /// provisional until the seal stops more from being written (§4.8.2).
    pub(crate) fn of(db: &Db, stored: &EpisodeRow) -> Result<Self> {
        let mut entries = Vec::new();
        let mut all_kept = Vec::new();
        let mut loaded = Self::visiting(db, stored, |entry, kept| {
            entries.push(entry);
            all_kept.push(kept);
            Ok(())
        })?;
        loaded.episode.entries = entries;
        loaded.kept = all_kept;
        Ok(loaded)
    }

    /// As [`Self::visiting`], also giving the hash of each entry.
    pub(crate) fn hashed(
        db: &Db,
        stored: &EpisodeRow,
        mut visit: impl FnMut(&Entry, Kept) -> Result<()>,
    ) -> Result<(Self, Vec<EntryHash>)> {
        const RUN: usize = 1024;
        let mut set = EntrySet::default();
        let mut run = Vec::new();
        let loaded = Self::visiting(db, stored, |entry, kept| {
            visit(run.push_mut(entry), kept)?;
            if run.len() == RUN {
                set.append(EntrySet::of(stored.episode_id, &run));
                run.clear();
            }
            Ok(())
        })?;
        set.append(EntrySet::of(stored.episode_id, &run));
        Ok((loaded, set.hashes()?))
    }

    /// As [`Self::of`], but each entry is handed to `visit` and not held.
    pub(crate) fn visiting(
        db: &Db,
        stored: &EpisodeRow,
        mut visit: impl FnMut(Entry, Kept) -> Result<()>,
    ) -> Result<Self> {
        let segments = stored.nodes(db, Track::Segments)?;
        let signals = stored.nodes(db, Track::Signals)?;
        let mut episode = Episode::new(stored.episode_id);
        episode.segments = stored.spine(&segments);
        episode.excluded =
            segments.iter().filter(|row| row.ephemeral).map(|row| row.content_hash).collect();
        episode.signals = signals.iter().map(|row| row.content_hash).collect();

        let positions = positions(&segments);
        let mut entries = 0;
        let mut erased = Vec::new();
        let mut erased_entries = Vec::new();
        each_entry(db, stored.key, 0, |row| {
            let mut entry = row.unbound(stored.episode_id);
            entry.provided_before_sequence_index =
                positions.provided_before(&row.provided_to, row.next_segment);
            entries += 1;
            if row.erased {
                erased.push((Track::Entries, row.place));
                erased_entries.push(row.entry_id);
            }
            visit(entry, row.kept())
        })?;
        let found =
            Counts { entries, segments: segments.len() as u64, signals: signals.len() as u64 };
        let mut messages = segments;
        messages.extend(signals);
        messages.retain(NodeRow::is_message);
        erased.extend(messages.iter().filter(|row| row.erased).map(|row| (row.track(), row.place)));

        let (entry_erasures, message_erasures): (Vec<_>, Vec<_>) =
            db.erasures(stored.key)?.into_iter().partition(|row| row.track == Track::Entries);
        let recorded =
            entry_erasures.iter().chain(&message_erasures).map(|row| (row.track, row.place));
        let has_its_messages = messages.iter().filter(|row| row.text_hash.is_some()).count() as u64
            == db.message_count(stored.key)?;
        if found != stored.counts(db)? || !has_its_messages || !recorded.eq(erased) {
            return Err(Error::Damaged(format!(
                "episode {} lacks an entry, segment, signal or erasure record",
                stored.episode_id
            )));
        }
        Ok(Self {
            episode,
            kept: Vec::new(),
            messages,
            erased_entries,
            entry_erasures,
            message_erasures,
        })
    }
}
