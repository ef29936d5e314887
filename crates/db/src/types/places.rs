//! Where a turn or an erasable value lies.

use crate::sql::{Value, stored_as};

/// The database's name for an episode. Keys rise in the order that episodes were begun, with gaps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EpisodeKey(pub i64);
stored_as!(EpisodeKey => |key| Value::Integer(key.0), |value| value.integer().map(Self));

encoding::vocabulary! {
    /// An episode's three lists of turns, each numbered from zero in the order written.
    Track {
        Entries = "entries",
        Segments = "segments",
        Signals = "signals",
    }
}
stored_as!(Track => |track| Value::Text(track.as_str().as_bytes().into()), |value| value.text()?.parse().ok());

/// A position in one of an episode's lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The episode.
    pub episode: EpisodeKey,
    /// The position, from 0.
    pub position: u64,
}

/// A number for each of an episode's tracks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// For its entries.
    pub entries: u64,
    /// For its segments.
    pub segments: u64,
    /// For its signals.
    pub signals: u64,
}

/// Content is kept in chunks of this many bytes, so that it can be streamed.
pub const CHUNK: usize = 1 << 20;

/// The kinds of erasable value that a turn has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    /// Its bytes. Only these have more than one chunk.
    Content,
    /// Its salt, or a call's fingerprints.
    Salt,
    /// Where it came from.
    Source,
    /// Its name for people.
    Title,
}

/// The database's name for an erasable value. The rules only store it and hand it back.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handle(pub(crate) i64);
stored_as!(Handle => |handle| Value::Integer(handle.0), |value| value.integer().map(Self));

/// Where an erasable value lies.
#[derive(Debug, Clone, Copy)]
pub struct Secret {
    /// The episode that it belongs to.
    pub episode: EpisodeKey,
    /// Its kind.
    pub shelf: Shelf,
    /// Its name.
    pub handle: Handle,
}
