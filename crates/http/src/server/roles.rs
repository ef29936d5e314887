//! What the holder of a token may do.

use std::fmt;

/// A kind of access.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Record, and read the metrics.
    Record,
    /// Read the metrics.
    Metrics,
    /// Read and export conversations.
    Read,
    /// Read them too, and erase, seal and hold them.
    Erase,
}

impl Role {
    const ALL: [Self; 4] = [Self::Record, Self::Metrics, Self::Read, Self::Erase];

    /// Whether it includes `needed`.
    pub fn allows(self, needed: Self) -> bool {
        self == needed
            || matches!((self, needed), (Self::Record, Self::Metrics) | (Self::Erase, Self::Read))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Record => "record",
            Self::Metrics => "metrics",
            Self::Read => "read",
            Self::Erase => "erase",
        })
    }
}

/// Who holds a token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Holder {
    /// The name under which what they do is audited. A bare token's is empty.
    pub name: String,
    /// What they may do.
    pub role: Role,
}

impl Holder {
    /// Reads what follows a token on its line: nothing, or a name and a role.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return Some(Self { name: String::new(), role: Role::Record });
        }
        let (name, word) = text.trim().rsplit_once(char::is_whitespace)?;
        // Otherwise `TOKEN pat read # not erase` would grant what its comment denies.
        if name.contains('#') {
            return None;
        }
        let role =
            Role::ALL.into_iter().find(|role| role.to_string().eq_ignore_ascii_case(word))?;
        // Of `TOKEN pat read erase`, it is not clear which was meant.
        let last_word = name.split_whitespace().skip(1).last().unwrap_or_default();
        if Role::ALL.iter().any(|role| role.to_string().eq_ignore_ascii_case(last_word)) {
            return None;
        }
        Some(Self { name: name.trim().into(), role })
    }
}
