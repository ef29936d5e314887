use std::{iter, ops::Range};

use astp_context::{
    Capture, Digest, Entry, EntryType, ErasureState, SideChannel, Text, TimeSource, Timestamp,
    Uuid, Verifiability,
};
use encoding::{json::Value, object};

use super::{Db, EpisodeKey, Handle};
use crate::Result;

encoding::vocabulary! {
    /// An episode's three lists, each numbered from zero in the order written.
    Track {
        Entries = "entries",
        Segments = "segments",
        Signals = "signals",
    }
}

/// A position in one of an episode's tracks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub episode: EpisodeKey,
    pub position: u64,
}

#[derive(Debug, Clone)]
pub struct EntryRow {
    pub place: Place,
    pub entry_id: Uuid,
    pub entry_type: EntryType,
    pub provided_to: Text,
    pub provided_at: Timestamp,
    /// Unknown for an entry written under schema 1.
    pub time_source: Option<TimeSource>,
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
    pub content_length: Option<u32>,
    pub salt: Option<Handle>,
    pub source: Option<Handle>,
    pub title: Option<Handle>,
}

/// A segment or a signal. It is a message if it has a `text_hash`.
#[derive(Debug, Clone)]
pub struct NodeRow {
    pub place: Place,
    pub node_id: Uuid,
    pub signal: bool,
    pub ephemeral: bool,
    pub author: Text,
    pub schema_version: Text,
    pub content_hash: Digest,
    /// Unknown, like `time_source`, for a node written under schema 1.
    pub written_at: Option<Timestamp>,
    pub time_source: Option<TimeSource>,
    /// How many entries had been written by then; zero if unknown.
    pub next_entry: u64,
    /// How many segments had; zero if unknown.
    pub next_segment: u64,
    pub text_hash: Option<Digest>,
    pub inputs_hash: Option<Digest>,
    pub erased: bool,
    pub content: Option<Handle>,
    pub content_length: Option<u32>,
    pub salt: Option<Handle>,
}

impl NodeRow {
    pub fn track(&self) -> Track {
        if self.signal { Track::Signals } else { Track::Segments }
    }
}

/// Entries, segments and signals. Lists come in the order of their positions.
pub trait Turns {
    /// One more than the last position used.
    fn track_length(&self, episode: EpisodeKey, track: Track) -> Result<u64>;
    /// How many segments and signals are messages.
    fn message_count(&self, episode: EpisodeKey) -> Result<u64>;
    /// Each recipient of an entry and each author of a node.
    fn agents(&self, episode: EpisodeKey) -> Result<Vec<String>>;

    /// Adds an entry, unless its id is used.
    fn insert_entry(&self, entry: &EntryRow) -> Result<bool>;
    fn find_entry(&self, entry_id: Uuid) -> Result<Option<EntryRow>>;
    fn entries(&self, episode: EpisodeKey, positions: Range<u64>) -> Result<Vec<EntryRow>>;
    /// Stores what erasure changes: `erased`, `verifiable`, the handles and the length.
    fn update_entry(&self, entry: &EntryRow) -> Result<()>;

    fn insert_node(&self, node: &NodeRow) -> Result<()>;
    fn find_node(&self, node_id: Uuid) -> Result<Option<NodeRow>>;
    fn nodes(
        &self,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<NodeRow>>;
    /// Stores what erasure changes: `erased`, the handles and the length.
    fn update_node(&self, node: &NodeRow) -> Result<()>;
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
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
pub fn page_sizes() -> impl Iterator<Item = u64> {
    iter::successors(Some(1), |size| Some(u64::min(size * 16, 4096)))
}

/// `positions`, a page at a time.
pub fn pages(mut positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    page_sizes().map_while(move |size| {
        let page = positions.start..positions.end.min(positions.start + size);
        positions.start = page.end;
        (!page.is_empty()).then_some(page)
    })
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

impl EntryRow {
    /// The entry, not yet bound to a position, and without its source and title.
    pub fn unbound(&self, episode_id: Uuid) -> Entry {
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

impl EntryRow {
    pub fn has_content_to_erase(&self) -> bool {
        self.content_hash.is_some() && !self.erased
    }

    /// A gap has no content for its title to go with, so that goes with its source.
    pub fn has_source_to_forget(&self) -> bool {
        self.source.is_some() || self.title.is_some() && self.content_hash.is_none()
    }
}
