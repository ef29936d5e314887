//! What is still needed of an entry once it is hashed, so that a long record need not be held whole.

use encoding::{Text, Timestamp, Uuid};

use crate::{Capture, Entry, EntrySet, EntryType, Role, TimeSource};

/// The fields of an [`Entry`] that the rest of a proof of record, or its verdict, depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// See [`Entry::entry_id`].
    pub entry_id: Uuid,
    /// See [`Entry::entry_type`].
    pub entry_type: EntryType,
    /// See [`Entry::provided_to`].
    pub provided_to: Text,
    /// See [`Entry::provided_at`].
    pub provided_at: Timestamp,
    /// See [`Entry::provided_before_sequence_index`].
    pub provided_before_sequence_index: Option<u64>,
    /// See [`Entry::capture`].
    pub capture: Capture,
    /// See [`Entry::is_erased`].
    pub is_erased: bool,
    /// Whether it has a title.
    pub has_title: bool,
    /// Where its time comes from, if it says.
    pub time_source: Option<TimeSource>,
    /// See [`SideChannel::role`](crate::SideChannel::role).
    pub role: Option<Role>,
}

impl Entry {
    /// Its outline.
    pub fn outline(&self) -> Outline {
        Outline {
            entry_id: self.entry_id,
            entry_type: self.entry_type,
            provided_to: self.provided_to.clone(),
            provided_at: self.provided_at,
            provided_before_sequence_index: self.provided_before_sequence_index,
            capture: self.capture,
            is_erased: self.is_erased(),
            has_title: self.side.title.is_some(),
            time_source: self.side.time_source,
            role: self.side.role,
        }
    }
}

/// Entries as [`ProofOfRecord::check_after`](crate::ProofOfRecord::check_after) takes them.
#[derive(Debug, Clone, Default)]
pub struct Outlines {
    pub(crate) set: EntrySet,
    pub(crate) each: Vec<Outline>,
}

impl Outlines {
    /// A run of the entries of `episode_id`.
    pub fn of(episode_id: Uuid, entries: &[Entry]) -> Self {
        let each = entries.iter().map(Entry::outline).collect();
        Self { set: EntrySet::of(episode_id, entries), each }
    }

    /// Adds the run that follows.
    pub fn append(&mut self, next: Self) {
        self.set.append(next.set);
        self.each.extend(next.each);
    }
}
