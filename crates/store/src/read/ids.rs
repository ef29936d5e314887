//! Finding a stored turn by its id, and an id by its prefix.

use astp_context::Uuid;
use ctxseal_db::{Db, EntryRow, NodeRow, Place, Track};

use crate::{Error, Kind, Result, Store};

/// The row that has a turn's id.
pub(crate) enum Located {
    Entry(EntryRow),
    Node(NodeRow),
}

impl Located {
    pub(crate) fn id(&self) -> Uuid {
        match self {
            Self::Entry(row) => row.entry_id,
            Self::Node(row) => row.node_id,
        }
    }

    pub(crate) fn look_up(db: &Db, id: Uuid) -> Result<Option<Self>> {
        match db.find_entry(id)? {
            Some(entry) => Ok(Some(Self::Entry(entry))),
            None => Ok(db.find_node(id)?.map(Self::Node)),
        }
    }

    pub(crate) fn find(db: &Db, id: Uuid) -> Result<Self> {
        Self::look_up(db, id)?.ok_or_else(|| Kind::Turn.not_found(id))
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
}

impl Store {
    /// The one stored id of this kind that starts with `prefix`.
    pub fn resolve(&self, kind: Kind, prefix: &str) -> Result<Uuid> {
        let digits = prefix.trim().replace('-', "");
        let bounds =
            (format!("{digits:0<32}").parse::<Uuid>(), format!("{digits:f<32}").parse::<Uuid>());
        let ((Ok(low), Ok(high)), false) = (bounds, digits.is_empty()) else {
            return Err(kind.not_found(prefix));
        };
        match self.read(|db| db.ids_between(kind, low, high))?[..] {
            [id] => Ok(id),
            [] => Err(kind.not_found(prefix)),
            _ => Err(Error::Ambiguous(kind, prefix.into())),
        }
    }
}
