//! Which parts of a request are turns on record.
//!
//! A part only ever matches an equal one. Choosing among equals may cost space, and never truth.

use astp_context::Role;
use hashbrown::{HashMap, HashSet};

use super::{
    fingerprint::Fingerprint,
    history::{Asked, History, Slot},
    request::{Request, Sent},
};

/// How many of the latest equal turns may be a question that is tried again.
const RECENT: usize = 16;

/// For each part of the request, the slot on record that it is. No slot is used twice.
pub(super) fn match_parts(history: &History, agent: usize, request: &Request) -> Vec<Option<Slot>> {
    let mut matcher =
        Matcher { history, agent, used: HashSet::new(), unused_below: HashMap::new() };
    let parts = &request.parts;
    let question = request.question_start();
    let mut slots = vec![None; parts.len()];

    // From the end, since a window that slides keeps the latest of equal turns.
    let mut next = None;
    for index in (0..question).rev() {
        slots[index] = matcher.before(&parts[index], next);
        next = slots[index].or(next);
    }

    let last = parts.iter().rposition(|sent| !sent.role.is_setup());
    for index in (question..parts.len()).rev() {
        let may_be = |slot: Slot| {
            let turn = &history.turns[slot.turn];
            let started = request.call.started_at;
            let came_early = started.is_some() && started < turn.noted.at;
            let follows_last_reply =
                question == request.setup || slots[question - 1].is_some_and(|reply| reply < slot);
            match turn.asked {
                Asked::InVain => true,
                // A later call brought it as history, before this one arrived.
                Asked::Never if came_early => true,
                // A question that is asked again is a new turn. What was sent along with it is not.
                _ => Some(index) != last && follows_last_reply,
            }
        };
        slots[index] = matcher.recent(&parts[index], may_be);
    }
    slots
}

/// Gives the gaps that stand for erased history the slots of earlier such gaps, in order.
pub(super) fn match_erased_gaps(
    history: &History,
    agent: usize,
    request: &Request,
    slots: &mut [Option<Slot>],
) {
    let is_gap = |sent: &&Sent| sent.role == Role::ErasedHistory;
    let Some(gap) = request.parts.iter().find(is_gap) else { return };
    let earlier = history.slots(gap.print.exact, Some(agent)).iter();
    let mut earlier = earlier.filter(|slot| slot.turn >= history.episode_start).copied();
    for (_, slot) in request.parts.iter().zip(slots).filter(|(sent, _)| is_gap(sent)) {
        *slot = earlier.next();
    }
}

struct Matcher<'a> {
    history: &'a History,
    agent: usize,
    used: HashSet<Slot>,
    /// For each list of equal slots, the index from which on all are used.
    unused_below: HashMap<(Fingerprint, Option<usize>), usize>,
}

impl Matcher<'_> {
    /// The equal slot that was recorded last before `next`, or else last of all. One of the latest
    /// episode is preferred, since any other must be copied.
    fn before(&mut self, sent: &Sent, next: Option<Slot>) -> Option<Slot> {
        let mut best = None;
        for agent in [Some(self.agent), None] {
            if agent.is_none() && !matches!(sent.role, Role::Assistant | Role::UnmatchedReply) {
                continue;
            }
            let equal = self.history.slots(sent.print.exact, agent);
            let mut end = equal.len();
            if end > 1 {
                let unused_below =
                    self.unused_below.entry((sent.print.exact, agent)).or_insert(end);
                while *unused_below > 0 && self.used.contains(&equal[*unused_below - 1]) {
                    *unused_below -= 1;
                }
                end = *unused_below;
            }
            let earlier =
                next.map_or(end, |next| equal[..end].partition_point(|&slot| slot < next));
            for index in [earlier, end] {
                let Some(&slot) = equal[..index].last().filter(|&slot| !self.used.contains(slot))
                else {
                    continue;
                };
                let is_here = slot.turn >= self.history.episode_start;
                best = best.max(Some((
                    is_here,
                    agent.is_none(),
                    next.is_none_or(|next| slot < next),
                    slot,
                )));
            }
        }
        let (.., slot) = best?;
        self.used.insert(slot);
        Some(slot)
    }

    /// The latest equal entry that `may_be` the part.
    fn recent(&mut self, sent: &Sent, may_be: impl Fn(Slot) -> bool) -> Option<Slot> {
        let equal = self.history.slots(sent.print.exact, Some(self.agent));
        let mut recent = equal.iter().rev().take(RECENT).copied();
        let slot = recent.find(|&slot| !self.used.contains(&slot) && may_be(slot))?;
        self.used.insert(slot);
        Some(slot)
    }
}
