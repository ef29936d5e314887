use std::fmt;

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
