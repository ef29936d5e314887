//! Making identifiers, and finding stored ones by a prefix.

use std::{fmt, io};

use astp_context::Uuid;

use crate::{Error, Result, Store, columns};

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes)
}

pub(crate) fn random() -> Result<Uuid> {
    Ok(uuid::Builder::from_random_bytes(random_bytes()?).into_uuid())
}

/// The kinds of thing that have an id in the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// An episode.
    Episode,
    /// A context entry.
    Entry,
    /// A link.
    Link,
    /// A proposed link.
    Proposal,
    /// A membership record.
    Membership,
}

impl Kind {
    /// Its name, its table and its id's column.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Episode => ["episode", "episodes", "episode_id"],
            Self::Entry => ["entry", "entries", "entry_id"],
            Self::Link => ["link", "links", "link_id"],
            Self::Proposal => ["proposal", "proposals", "proposal_id"],
            Self::Membership => ["membership record", "memberships", "record_id"],
        }
    }

    pub(crate) fn not_found(self, id: impl ToString) -> Error {
        Error::NotFound(self, id.to_string())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.names()[0])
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
        let [_, table, column] = kind.names();
        let sql = format!("SELECT {column} FROM {table} WHERE {column} BETWEEN ? AND ? LIMIT 2");
        match columns::all(&self.db, &sql, [low, high], |row| row.get(0))?[..] {
            [id] => Ok(id),
            [] => Err(kind.not_found(prefix)),
            _ => Err(Error::Ambiguous(kind, prefix.into())),
        }
    }
}
