//! Dating a document by the stamps and cosignatures in its `log` member.

use std::{collections::HashMap, ops::RangeInclusive};

use astp_context::{Message, Outline, TimeSource};
use astp_core::anchor::DatedCheckpoint;
use encoding::Timestamp;
use tlog::{Checkpoint, Vouched, rfc6962::Head};

use super::stamp::{self, Statement, Trust, Worth};
use crate::{
    Expectations, Verdict,
    dating::{Dates, Dating, Event},
};

/// A store writes two: one of an authority, and one of its witnesses.
const MAX_STAMPS: usize = 8;

/// Where a leaf is proven: its index, under which of the member's checkpoints.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub index: u64,
    pub checkpoint: usize,
}

/// What is to be dated.
pub(super) struct Claim<'a> {
    pub checkpoints: &'a [Checkpoint],
    /// The leaves that a stamp must cover.
    pub leaves: &'a [Position],
    /// The leaf of each erasure that the document shows besides, if it has one.
    pub erasures: &'a [Option<Position>],
    pub event: Event,
    /// The times of the first event and the last.
    pub events: Option<RangeInclusive<Timestamp>>,
    /// Who cosigned the checkpoints of `leaves` themselves.
    pub vouched: Option<&'a Vouched>,
}

/// The leaves that one dated checkpoint is shown to cover.
struct Reach {
    size: u64,
    /// For each of the member's checkpoints, whether it is of the same history.
    is_linked: Vec<bool>,
}

impl Reach {
    fn covers(&self, leaf: Position) -> bool {
        self.is_linked[leaf.checkpoint] && leaf.index < self.size
    }
}

impl Claim<'_> {
    /// Checks each of `stamps`, and says what dates the document. An unsound one breaks the verdict.
    pub(super) fn date(
        &self,
        stamps: &[DatedCheckpoint],
        expectations: &Expectations,
        verdict: &mut Verdict,
    ) -> Dates {
        let trust = Trust { policy: expectations.policy, roots: expectations.trusted_time_roots() };
        let mut found = Vec::new();
        for (number, dated) in stamps.iter().enumerate() {
            match self.open(dated, number, trust) {
                Ok((reach, Worth::Trusted(statement))) => {
                    found.push((
                        statement.is_stamp,
                        self.dating(statement, |leaf| reach.covers(leaf)),
                    ));
                }
                Ok((_, Worth::UnknownAuthority(name))) => {
                    verdict.skip("unknown_time_root", stamp::unknown_authority(&name));
                }
                Ok((_, Worth::UnknownWitnesses)) => {}
                Err(cause) => {
                    verdict.broken("bad_stamp", format_args!("a time stamp: {cause}"));
                    return Dates::default();
                }
            }
        }
        if let Some(statement) = self.vouched.and_then(Statement::of_witnesses) {
            let cosigned = self.leaves[0].checkpoint;
            found.push((false, self.dating(statement, |leaf| leaf.checkpoint == cosigned)));
        }
        found.sort_by_key(|(_, dating)| dating.time());
        let stamped =
            found.iter().find(|(is_stamp, _)| *is_stamp).map(|(_, dating)| dating.clone());
        let dates = Dates { stamped, earliest: found.into_iter().next().map(|(_, dating)| dating) };
        report(&dates, verdict);
        dates
    }

    fn open(
        &self,
        dated: &DatedCheckpoint,
        number: usize,
        trust: Trust,
    ) -> Result<(Reach, Worth), String> {
        if number >= MAX_STAMPS {
            return Err(format!("a proof may have {MAX_STAMPS} at most"));
        }
        let (head, worth) = stamp::judge(dated, trust)?;
        let reach = self
            .link(head, dated)
            .filter(|reach| self.leaves.iter().all(|leaf| reach.covers(*leaf)));
        Ok((reach.ok_or("its checkpoint is not shown to hold this document")?, worth))
    }

    /// Checks each consistency proof between `head` and the member's checkpoints.
    fn link(&self, head: Head, dated: &DatedCheckpoint) -> Option<Reach> {
        let paths = dated.consistency.iter().map(|proof| (proof.size, (&*proof.path, false)));
        let mut paths = HashMap::<_, _>::from_iter(paths);
        let mut is_linked = Vec::new();
        for other in self.checkpoints.iter().map(Checkpoint::head) {
            let Some((path, is_used)) = paths.get_mut(&other.size) else {
                is_linked.push(other == head);
                continue;
            };
            let (older, newer) = if other.size < head.size { (other, head) } else { (head, other) };
            newer.extends(older, path).ok()?;
            *is_used = true;
            is_linked.push(true);
        }
        let used = paths.values().filter(|(_, is_used)| *is_used).count();
        (used == dated.consistency.len()).then_some(Reach { size: head.size, is_linked })
    }

    fn dating(&self, statement: Statement, covers: impl Fn(Position) -> bool) -> Dating {
        let covers_erasures = self.erasures.iter().all(|leaf| leaf.is_some_and(&covers));
        Dating::new(statement.time, statement.names, self.event, self.events.as_ref())
            .with_later_erasure(!covers_erasures)
    }
}

fn report(dates: &Dates, verdict: &mut Verdict) {
    if let Some(stamped) = &dates.stamped {
        let (authority, time) = (stamped.authority(), stamped.time());
        verdict.pass("time_stamp", format_args!("{authority} stamped it at {time}"));
        verdict.skip("revocation", stamp::REVOCATION);
    }
    let Some(earliest) = &dates.earliest else { return };
    let message = format!("{}. {}", earliest.headline(), earliest.detail());
    match earliest.delay_seconds() {
        None => verdict.skip("delay", message),
        Some(_) if earliest.is_prompt() => verdict.pass("dated", message),
        Some(_) => verdict.warn("dated_late", message),
    };
}

/// When the turns began and ended, by their sealed times, and which kind of time the last has.
///
/// A turn that came with no time has that of its recording, which for an old log says nothing of the
/// conversation. So it is the last only where no turn has a better one. An entry's `time_source` is not
/// sealed, so any turn can be the first.
pub(super) fn turn_times(
    entries: &[Outline],
    messages: &[Message],
) -> (Event, Option<RangeInclusive<Timestamp>>) {
    let is_given = |source| source != Some(TimeSource::Recorded);
    let entries = entries.iter().map(|entry| (is_given(entry.time_source), entry.provided_at));
    let messages =
        messages.iter().map(|message| (is_given(Some(message.time_source)), message.written_at));
    let turns = entries.chain(messages);
    let first = turns.clone().map(|(_, time)| time).min();
    match first.zip(turns.max()) {
        Some((first, (true, last))) => (Event::Turn, Some(first..=last)),
        Some((first, (false, last))) => (Event::Recording, Some(first..=last)),
        None => (Event::Turn, None),
    }
}
