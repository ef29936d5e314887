//! Reading an entry's row back into an [`Entry`], bound to the segment that it came before.

use std::collections::HashMap;

use astp_context::{Entry, EntryHash, Positions, Violation};
use ctxseal_db::{Db, EntryRow, EpisodeRow, NodeRow, Track, pages};
use encoding::Text;

use crate::Result;

/// Where each agent wrote among `segments`.
pub(crate) fn positions(segments: &[NodeRow]) -> Positions {
    let spine = segments.iter().filter(|segment| !segment.ephemeral);
    Positions::new(spine.map(|segment| (&*segment.author, segment.place.position)))
}

/// Binds the entries of one episode to their positions.
pub(crate) struct Binder<'a> {
    db: &'a Db,
    pub episode: &'a EpisodeRow,
    /// Those of all segments, if they were read at once.
    all: Option<Positions>,
    /// For each recipient, where the last search began and what it found.
    searched: HashMap<Text, (u64, Option<u64>)>,
}

impl<'a> Binder<'a> {
    /// For a few entries. It reads only as many segments as it must.
    pub(crate) fn new(db: &'a Db, episode: &'a EpisodeRow) -> Self {
        Self { db, episode, all: None, searched: HashMap::new() }
    }

    /// For many. It reads all segments, in one statement.
    pub(crate) fn for_all(db: &'a Db, episode: &'a EpisodeRow) -> Result<Self> {
        let all = Some(positions(&episode.nodes(db, Track::Segments)?));
        Ok(Self { all, ..Self::new(db, episode) })
    }

    pub(crate) fn entry(&mut self, row: &EntryRow) -> Result<Entry> {
        let mut entry = row.unbound(self.episode.episode_id);
        entry.provided_before_sequence_index = self.provided_before(row)?;
        Ok(entry)
    }

    pub(crate) fn hash(&mut self, row: &EntryRow) -> Result<EntryHash> {
        let resolved = self.resolved(row)?;
        Ok(self.entry(row)?.hash(resolved))
    }

    /// The hash of the entry that `row` resolves, if any.
    pub(crate) fn resolved(&mut self, row: &EntryRow) -> Result<Option<EntryHash>> {
        let Some(target) = row.resolves else { return Ok(None) };
        let target = self.db.find_entry(target)?.ok_or(Violation::BadResolution(row.entry_id))?;
        Ok(Some(self.entry(&target)?.hash(None)))
    }

    fn provided_before(&mut self, row: &EntryRow) -> Result<Option<u64>> {
        let key = self.episode.key;
        let from = row.next_segment;
        if let Some(all) = &self.all {
            return Ok(all.provided_before(&row.provided_to, from));
        }
        if let Some(&(began, found)) = self.searched.get(&row.provided_to)
            && (began..=found.unwrap_or(u64::MAX)).contains(&from)
        {
            return Ok(found);
        }
        let mut found = None;
        for page in pages(from..self.db.track_length(key, Track::Segments)?) {
            let segments = self.db.nodes(key, Track::Segments, page)?;
            found = positions(&segments).provided_before(&row.provided_to, from);
            if found.is_some() {
                break;
            }
        }
        self.searched.insert(row.provided_to.clone(), (from, found));
        Ok(found)
    }
}
