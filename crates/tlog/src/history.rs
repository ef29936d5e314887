//! Whether a log still begins with what an earlier checkpoint covers.

use crate::{Checkpoint, rfc6962::Head};

/// Why a log does not extend an earlier checkpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Divergence {
    /// The log's key did not sign that checkpoint.
    #[error("this log did not sign it: it is another log's, or this one was replaced")]
    Foreign,
    /// The log has fewer leaves than that checkpoint.
    #[error("the log was cut short: it has {size} leaves, but had {then}")]
    CutShort {
        /// How many it has.
        size: u64,
        /// How many it had.
        then: u64,
    },
    /// Its first leaves, of which there are this many, make another root.
    #[error("the log was rewritten: its first {0} leaves make another root")]
    Forked(u64),
}

impl Divergence {
    /// A stable name for its kind.
    pub fn code(self) -> &'static str {
        match self {
            Self::Foreign => "foreign_checkpoint",
            Self::CutShort { .. } => "log_cut_short",
            Self::Forked(_) => "log_forked",
        }
    }
}

/// Checks that a log extends `earlier`. `prefix` is the log's head at that size, or its last if it is shorter.
pub fn extends(prefix: Head, earlier: &Checkpoint) -> Result<(), Divergence> {
    let then = earlier.head();
    if prefix.size < then.size {
        Err(Divergence::CutShort { size: prefix.size, then: then.size })
    } else if prefix != then {
        Err(Divergence::Forked(then.size))
    } else {
        Ok(())
    }
}
