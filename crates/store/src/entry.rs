//! Reading one entry's row back into an [`Entry`], without loading its episode.

use std::collections::HashMap;

use astp_context::{
    Capture, Committer, Entry, EntryHash, ErasureState, Positions, SideChannel, Verifiability,
    Violation,
};
use encoding::{Text, Uuid};

use crate::{
    Error, Result,
    episode::pages,
    kept::{Content, Kept, not_as_recorded},
    rows::{Db, EntryRow, EpisodeRow, NodeRow, Track},
};

impl EntryRow {
    /// The entry, not yet bound to a position, and without its source and title.
    pub(crate) fn unbound(&self, episode_id: Uuid) -> Entry {
        let mut side = SideChannel::default();
        side.content_ref = self.kept().content().map(|_| Text::const_new("ctxseal:content"));
        side.salt_ref = self.salt.map(|_| Text::const_new("ctxseal:salt"));
        side.pii_classification = self.classification.clone();
        side.time_source = self.time_source;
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

/// Where each agent wrote among `segments`.
pub(crate) fn positions(segments: &[NodeRow]) -> Positions {
    let spine = segments.iter().filter(|segment| !segment.ephemeral);
    Positions::new(spine.map(|segment| (&*segment.author, segment.place.position)))
}

/// Binds single entries of one episode to their positions, reading only as many segments as it must.
pub(crate) struct Binder<'a> {
    db: &'a Db,
    episode: &'a EpisodeRow,
    /// For each recipient, where the last search began and what it found.
    searched: HashMap<Text, (u64, Option<u64>)>,
}

impl<'a> Binder<'a> {
    pub(crate) fn new(db: &'a Db, episode: &'a EpisodeRow) -> Self {
        Self { db, episode, searched: HashMap::new() }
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
        let (key, from) = (self.episode.key, row.next_segment);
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

impl Kept {
    /// Gives `entry` its source and title.
    pub(crate) fn describe(&self, db: &Db, entry: &mut Entry) -> Result<()> {
        (entry.side.source_ref, entry.side.title) = (self.source(db)?, self.title(db)?);
        Ok(())
    }

    /// The content of `entry`, or why there is none.
    pub(crate) fn retained(&self, entry: &Entry) -> Result<Content> {
        let why = match entry.capture {
            Capture::DeclaredIncomplete => "was declared incomplete",
            _ if entry.is_erased() => "was erased",
            _ => "was committed without being retained",
        };
        self.content().ok_or(Error::NoContent(entry.entry_id, why))
    }

    /// Checks that the store holds just what `entry` says it does, and that a copy re-hashes (§4.8.4).
    pub(crate) fn confirm(&self, db: &Db, entry: &Entry) -> Result<()> {
        let (capture, present) = (entry.capture, !entry.is_erased());
        let salt = self.salt(db)?;
        if salt.is_some() != (present && capture.salted()) {
            return Err(not_as_recorded("salt", "entry", entry.entry_id));
        }
        let expects_copy = present && capture.verifiability() == Some(Verifiability::Verifiable);
        let is_sound = match self.content() {
            None => !expects_copy,
            Some(content) => {
                let committer = Committer::new(salt.as_ref(), content.length.into())?;
                expects_copy && content.commits_to(db, committer, capture.content_hash())?
            }
        };
        if is_sound { Ok(()) } else { Err(not_as_recorded("content", "entry", entry.entry_id)) }
    }
}
