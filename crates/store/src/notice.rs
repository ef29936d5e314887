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
    /// A turn's given time contradicted its place, and gave way to the time of recording.
    TimeDropped,
    /// An episode's root is fixed, and it needs this many witnesses to be sealed.
    AwaitsWitnesses(u32),
    /// A proof has no `log` member, for this reason.
    NotLogged(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimeDropped => f.write_str(
                "some turns' times contradict their order (§4.8.2), so those have the time of recording",
            ),
            Self::AwaitsWitnesses(count) => write!(
                f,
                "the root is fixed, but min_counter_signatures is {count}, so the episode stays in SEALING; \
                 `export` it, have each witness run `witness` on the file, and `witness --import` it"
            ),
            Self::Waiting => f.write_str(
                "another process is writing to the store; waiting up to ten minutes for it",
            ),
            Self::NotLogged(why) => write!(f, "the proof has no `log` member: {why}"),
            Self::ClockAhead(time) => write!(
                f,
                "the store was written to at {time}, which is still to come, and dates nothing earlier; \
                 if this machine's clock is right, run `ctxseal reset-clock`"
            ),
        }
    }
}
