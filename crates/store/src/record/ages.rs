//! What decides when turns are erased, and that no root binds. The audit chain does, so `check` finds an edit.

use astp_context::{Digest, TimeSource, Timestamp};
use ctxseal_db::{Counts, EntryRow, NodeRow, Track};
use encoding::{Preimage, json::Value, object};

/// A hash over the agent and the times of each turn that one audit record stands for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ages([Digest; 3]);

/// One turn's agent and times.
#[derive(Clone, Copy)]
pub(crate) struct Dated<'a> {
    pub track: Track,
    pub agent: &'a str,
    /// Unknown for a segment or signal of schema 1.
    pub at: Option<Timestamp>,
    pub source: Option<TimeSource>,
    pub aged_from: Option<Timestamp>,
}

impl<'a> From<&'a EntryRow> for Dated<'a> {
    fn from(row: &'a EntryRow) -> Self {
        let at = Some(row.provided_at);
        Self {
            track: Track::Entries,
            agent: &row.provided_to,
            at,
            source: row.time_source,
            aged_from: row.aged_from,
        }
    }
}

impl<'a> From<&'a NodeRow> for Dated<'a> {
    fn from(row: &'a NodeRow) -> Self {
        let at = row.written_at;
        Self {
            track: row.track(),
            agent: &row.author,
            at,
            source: row.time_source,
            aged_from: row.aged_from,
        }
    }
}

impl Ages {
    /// Each track has a hash, which begins as zeros and with each turn becomes
    /// `SHA3-256("CTXSEAL_AGE:v1:" ‖ HASH(hash) ‖ STRING(agent) ‖ TIMESTAMP(at) ‖ TIMESTAMP|NULL(aged_from))`.
    pub(crate) fn add(&mut self, turn: Dated) {
        let hash = &mut self.0[turn.track as usize];
        *hash = Preimage::new("CTXSEAL_AGE:v1:")
            .field(*hash)
            .field(turn.agent)
            .field(turn.at)
            .field(turn.aged_from)
            .finish();
    }

    /// SHA3-256 of the hashes of the entries, the segments and the signals.
    pub(crate) fn hash(self) -> Digest {
        encoding::sha3(self.0.map(|hash| hash.0).as_flattened())
    }

    /// The delta of the record after which the episode has these `counts`.
    pub(crate) fn delta(self, Counts { entries, segments, signals }: Counts) -> Value {
        object! { "entries" => entries, "segments" => segments, "signals" => signals, "ages" => self.hash() }
    }
}

/// The time of an episode's first turn, and where that time comes from.
pub(crate) type FirstTurn = Option<(Timestamp, Option<TimeSource>)>;

/// What `first` becomes with one more turn.
pub(crate) fn first_turn(first: FirstTurn, at: Timestamp, source: Option<TimeSource>) -> FirstTurn {
    match (first, source) {
        (None, _) => Some((at, source)),
        // A prompt with no time of its own came no later than the first turn that has one.
        (Some((time, Some(TimeSource::Recorded))), Some(TimeSource::Given)) if at < time => {
            Some((at, source))
        }
        _ => first,
    }
}
