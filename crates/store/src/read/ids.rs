//! A stored turn of either kind: finding it by its id, and its place in the conversation.

use std::ops::Range;

use astp_context::Uuid;
use ctxseal_db::{Db, EntryRow, EpisodeKey, Kept, NodeRow, Place, Track};

use crate::{Error, Kind, RECORDER, Result, Store};

/// How many turns are read at once.
const PAGE: u64 = 4096;

/// The row of a turn.
pub(crate) enum Located {
    Entry(EntryRow),
    Node(NodeRow),
}

impl Located {
    pub(crate) fn look_up(db: &Db, id: Uuid) -> Result<Option<Self>> {
        match db.find_entry(id)? {
            Some(entry) => Ok(Some(Self::Entry(entry))),
            None => Ok(db.find_node(id)?.map(Self::Node)),
        }
    }

    pub(crate) fn find(db: &Db, id: Uuid) -> Result<Self> {
        Self::look_up(db, id)?.ok_or_else(|| Kind::Turn.not_found(id))
    }

    /// The rows at these positions of one track, in order.
    pub(crate) fn within(
        db: &Db,
        episode: EpisodeKey,
        track: Track,
        positions: Range<u64>,
    ) -> Result<Vec<Self>> {
        Ok(match track {
            Track::Entries => {
                db.entries(episode, positions)?.into_iter().map(Self::Entry).collect()
            }
            _ => db.nodes(episode, track, positions)?.into_iter().map(Self::Node).collect(),
        })
    }

    /// Visits the rows of these tracks, one track after another, and holds only a page of them.
    pub(crate) fn each(
        db: &Db,
        episode: EpisodeKey,
        tracks: &[Track],
        mut visit: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        for &track in tracks {
            for start in (0..db.track_length(episode, track)?).step_by(PAGE as usize) {
                for row in Self::within(db, episode, track, start..start + PAGE)? {
                    visit(row)?;
                }
            }
        }
        Ok(())
    }

    /// An episode's entries, then its segments, then its signals.
    pub(crate) fn all(db: &Db, episode: EpisodeKey) -> Result<Vec<Self>> {
        let mut rows = Vec::new();
        for &track in Track::ALL {
            rows.extend(Self::within(db, episode, track, 0..u64::MAX)?);
        }
        Ok(rows)
    }

    pub(crate) fn id(&self) -> Uuid {
        match self {
            Self::Entry(row) => row.entry_id,
            Self::Node(row) => row.node_id,
        }
    }

    pub(crate) fn is_erased(&self) -> bool {
        match self {
            Self::Entry(row) => row.erased,
            Self::Node(row) => row.erased,
        }
    }

    pub(crate) fn place(&self) -> (Track, Place) {
        match self {
            Self::Entry(row) => (Track::Entries, row.place),
            Self::Node(row) => (row.track(), row.place),
        }
    }

    pub(crate) fn kept(&self) -> Kept {
        match self {
            Self::Entry(row) => row.kept(),
            Self::Node(row) => row.kept(),
        }
    }

    /// Whether it is the segment with which the recorder closed an episode that had none.
    pub(crate) fn is_closing(&self) -> bool {
        matches!(self, Self::Node(row) if row.author == RECORDER)
    }

    /// The closing segment is no part of a conversation, and nor is a signal of schema 1, whose place
    /// was not kept.
    pub(crate) fn is_in_conversation(&self) -> bool {
        !self.is_closing()
            && !matches!(self, Self::Node(row) if row.signal && row.written_at.is_none())
    }

    /// Sorts turns in the order written: by how many segments came before, then by how many entries,
    /// with signals ahead of the entry that followed them.
    pub(crate) fn order(&self) -> (u64, u64, u64) {
        match self {
            Self::Entry(row) => (row.next_segment, row.place.position, u64::MAX),
            Self::Node(row) if row.signal => (row.next_segment, row.next_entry, row.place.position),
            Self::Node(row) => (row.place.position, u64::MAX, u64::MAX),
        }
    }
}

impl Store {
    /// The one stored id of this kind that starts with `prefix`.
    pub fn resolve(&self, kind: Kind, prefix: &str) -> Result<Uuid> {
        let digits = prefix.trim().replace('-', "");
        let ids = match (format!("{digits:0<32}").parse(), format!("{digits:f<32}").parse()) {
            (Ok(low), Ok(high)) if !digits.is_empty() => self.db.ids_between(kind, low, high)?,
            _ => Vec::new(),
        };
        match ids[..] {
            [id] => Ok(id),
            [] => Err(kind.not_found(prefix)),
            _ => Err(Error::Ambiguous(kind, prefix.into())),
        }
    }
}
