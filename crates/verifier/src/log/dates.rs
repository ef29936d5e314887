//! Dating a document by the stamps and cosignatures in its `log` member.

use std::collections::HashMap;

use astp_core::anchor::DatedCheckpoint;

use tlog::{Checkpoint, Vouched, rfc6962::Head};

use super::stamp::{self, Attestation, StampStatus, Trust};
use crate::{
    Expectations, Verdict,
    dating::{Dates, Dating},
    times::Times,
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
    pub times: Option<Times>,
    /// Who cosigned the checkpoints of `leaves` themselves.
    pub vouched: Option<&'a Vouched>,
}

/// The leaves that one dated checkpoint is shown to cover.
struct Coverage {
    size: u64,
    /// For each of the member's checkpoints, whether it is of the same history.
    is_linked: Vec<bool>,
}

impl Coverage {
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
        let mut stamped = Vec::new();
        let mut cosigned = Vec::new();
        for (number, dated) in stamps.iter().enumerate() {
            match self.open(dated, number, trust) {
                Ok((coverage, StampStatus::Trusted(attestation))) => {
                    let list = if attestation.is_stamp { &mut stamped } else { &mut cosigned };
                    list.push(self.dating(attestation, |leaf| coverage.covers(leaf)));
                }
                Ok((_, StampStatus::UnknownAuthority(name))) => {
                    verdict.skip("unknown_time_root", stamp::unknown_authority(&name));
                }
                Ok((_, StampStatus::UnknownWitnesses)) => {}
                Err(cause) => {
                    verdict.broken("bad_stamp", format_args!("a time stamp: {cause}"));
                    return Dates::default();
                }
            }
        }
        if let Some(attestation) = self.vouched.and_then(Attestation::of_witnesses) {
            cosigned.push(
                self.dating(attestation, |leaf| leaf.checkpoint == self.leaves[0].checkpoint),
            );
        }
        let stamped = stamped.into_iter().min_by_key(Dating::time);
        let earliest = stamped.clone().into_iter().chain(cosigned).min_by_key(Dating::time);
        let dates = Dates { stamped, earliest };
        report(&dates, verdict);
        dates
    }

    /// Checks one stamp, and that its checkpoint holds every leaf of the claim.
    fn open(
        &self,
        dated: &DatedCheckpoint,
        number: usize,
        trust: Trust,
    ) -> Result<(Coverage, StampStatus), String> {
        if number >= MAX_STAMPS {
            return Err(format!("a proof may have {MAX_STAMPS} at most"));
        }
        let (head, status) = stamp::judge(dated, trust)?;
        let coverage = self
            .link(head, dated)
            .filter(|coverage| self.leaves.iter().all(|leaf| coverage.covers(*leaf)));
        Ok((coverage.ok_or("its checkpoint is not shown to hold this document")?, status))
    }

    /// Checks each consistency proof between `head` and the member's checkpoints.
    fn link(&self, head: Head, dated: &DatedCheckpoint) -> Option<Coverage> {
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
        (used == dated.consistency.len()).then_some(Coverage { size: head.size, is_linked })
    }

    fn dating(&self, attestation: Attestation, covers: impl Fn(Position) -> bool) -> Dating {
        let covers_erasures = self.erasures.iter().all(|leaf| leaf.is_some_and(&covers));
        Dating::new(attestation.time, attestation.names, self.times, !covers_erasures)
    }
}

fn report(dates: &Dates, verdict: &mut Verdict) {
    if let Some(stamped) = &dates.stamped {
        let message = format!("{} stamped it at {}", stamped.authority(), stamped.time());
        verdict.pass("time_stamp", message);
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
