use std::fmt;

use crate::Error;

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
    /// A message, or a plain segment or signal.
    Message,
    /// An entry or a message.
    Turn,
}

impl Kind {
    /// The error for an id that nothing of this kind has.
    pub fn not_found(self, id: impl ToString) -> Error {
        Error::NotFound(self, id.to_string())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Episode => "episode",
            Self::Entry => "entry",
            Self::Link => "link",
            Self::Proposal => "proposal",
            Self::Membership => "membership record",
            Self::Message => "message",
            Self::Turn => "entry or message",
        })
    }
}
