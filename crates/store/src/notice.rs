use std::fmt;

use astp_context::Timestamp;

/// Something that a person should hear of, though the call goes on. See [`crate::Store::on_notice`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// A write is waiting for another writer.
    Waiting,
    /// The store's clock stands at this time, well ahead of the system's.
    ClockAhead(Timestamp),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str(
                "another process is writing to the store; waiting up to ten minutes for it",
            ),
            Self::ClockAhead(time) => write!(
                f,
                "the store was written to at {time}, which is still to come, and dates nothing earlier; \
                 if this machine's clock is right, run `ctxseal reset-clock`"
            ),
        }
    }
}
