//! Which turns of a transcript are on record: those that its session has at the same time or place.

use std::collections::HashSet;

use astp_context::Timestamp;

use super::{
    fingerprint::Fingerprint,
    history::{History, LogPosition},
};

/// How far one transcript has been read.
#[derive(Debug, Default)]
pub(super) struct Progress {
    /// The index of its next turn.
    pub index: u64,
    /// Whether it had a turn that was not on record. Its later turns with no time are then new too.
    has_diverged: bool,
    /// The turns on record that one of its turns has repeated.
    repeated: HashSet<usize>,
    /// How many turns were on record when it began. It cannot repeat its own.
    recorded_before: usize,
}

/// What a turn of a transcript is to the record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    New,
    /// It is this turn.
    Recorded(usize),
    /// It stands where an erased turn did, or is from before an erasure.
    Erased,
}

impl Progress {
    pub(super) fn new(history: &History) -> Self {
        Self { recorded_before: history.turns.len(), ..Self::default() }
    }

    /// Takes the transcript's next turn. Under a hold, what was erased is new again.
    pub(super) fn next(
        &mut self,
        history: &History,
        at: Option<Timestamp>,
        exact: Fingerprint,
        is_held: bool,
    ) -> Standing {
        let position = at.map_or(LogPosition::Index(self.index), LogPosition::Time);
        self.index += 1;
        if at.is_some() || !self.has_diverged {
            if let Some(turn) = self.take(history.logged(position, Some(exact))) {
                return Standing::Recorded(turn);
            }
            let erased_until = history.erasure.as_ref().and_then(|erasure| erasure.turns_until);
            let is_earlier = at.is_some() && at <= erased_until;
            if !is_held && (is_earlier || self.take(history.logged(position, None)).is_some()) {
                return Standing::Erased;
            }
        }
        self.has_diverged = true;
        Standing::New
    }

    fn take(&mut self, turns: &[usize]) -> Option<usize> {
        // They are taken in order, so those taken come first.
        let next = turns.partition_point(|turn| self.repeated.contains(turn));
        let turn = *turns.get(next).filter(|&&turn| turn < self.recorded_before)?;
        self.repeated.insert(turn);
        Some(turn)
    }
}
