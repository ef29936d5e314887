use std::ops::Range;

use astp_context::{Digest, EntryType, Text, TimeSource, Timestamp, Uuid};

use super::{EpisodeKey, Handle};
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
pub(crate) struct Place {
    pub episode: EpisodeKey,
    pub position: u64,
}

#[derive(Debug, Clone)]
pub(crate) struct EntryRow {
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
pub(crate) struct NodeRow {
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
    pub(crate) fn track(&self) -> Track {
        if self.signal { Track::Signals } else { Track::Segments }
    }
}

/// Entries, segments and signals. Lists come in the order of their positions.
pub(crate) trait Turns {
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
