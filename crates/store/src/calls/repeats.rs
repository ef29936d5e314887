//! Which calls are one. A call repeats another only by its identity, or by its place in a log with no ids.

use std::collections::{HashMap, VecDeque};

use astp_context::{Call, Role, SealedCall, SeenBy};

use super::{
    fingerprint::Fingerprint,
    history::{History, KnownCall, Slot},
    keys::Identity,
    request::Request,
};

/// What a call is to one on record, which has this number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Repeats(usize),
    /// It is the same call, whose request alone was on record.
    Finishes(usize),
    /// It is the same call, and has the reply that the earlier report lacked.
    Improves(usize),
}

/// The earlier report of a call in this conversation, if there is one.
pub(super) fn by_identity(
    history: &History,
    request: &Request,
    identity: &Identity,
) -> Option<Relation> {
    let call = request.call;
    let mut improves = None;
    for &key in identity.id.iter().chain(&identity.nesting) {
        let has_same_id = Some(key) == identity.id;
        for &number in history.calls_with_key(key).iter().rev() {
            let known = &history.calls[number];
            if overlap(call, &known.sealed) == Some(false)
                || replies_differ(history, known, request)
            {
                continue;
            }
            if known.is_in_flight && has_same_id && call.outcome != known.sealed.outcome {
                return Some(Relation::Finishes(number));
            } else if known.replies.is_empty() && !call.replies.is_empty() {
                improves = improves.or(has_same_id.then_some(Relation::Improves(number)));
            } else {
                return Some(Relation::Repeats(number));
            }
        }
    }
    improves.or_else(|| by_response(history, request, identity).map(Relation::Repeats))
}

fn by_response(history: &History, request: &Request, identity: &Identity) -> Option<usize> {
    let numbers = history.calls_with_key(identity.response?).iter().rev();
    // Some servers give every response one id, or answer from a cache. Times and questions tell those apart.
    numbers.take(8).copied().find(|&number| {
        let known = &history.calls[number];
        let has_same_question = || match (known.question_end, request.parts.last()) {
            (Some(turn), Some(sent)) => {
                is_equal_or_erased(history, Slot { turn, part: 0 }, sent.print.exact)
            }
            _ => true,
        };
        // Only instrumentations write one call in several ways.
        let has_one_form =
            ![request.call.seen_by, known.sealed.seen_by].contains(&SeenBy::Telemetry);
        known.replies.is_empty() == request.replies.is_empty()
            && (!has_one_form || has_same_replies(history, known, request) && has_same_question())
            && !replies_differ(history, known, request)
            && overlap(request.call, &known.sealed).unwrap_or_else(has_same_question)
    })
}

/// Whether two calls ran at the same time. `None` if either has no time.
fn overlap(call: &Call, known: &SealedCall) -> Option<bool> {
    let (start, known_start) = (call.started_at?, known.started_at?);
    let end = call.ended_at.unwrap_or(start);
    let known_end = known.ended_at.unwrap_or(known_start);
    let is_a_moment = start == end || known_start == known_end;
    let touch = start == known_end || end == known_start;
    Some(start == known_start || (start < known_end && known_start < end) || (touch && is_a_moment))
}

/// Whether both have a reply, and its words are known to differ. Its other parts are not compared,
/// since each instrumentation writes a tool call in its own way.
fn replies_differ(history: &History, known: &KnownCall, request: &Request) -> bool {
    let recorded = known.replies.first().and_then(|&turn| history.turns[turn].print.as_ref());
    recorded.zip(request.replies.first()).is_some_and(|(recorded, new)| recorded.words != new.words)
}

/// Whether each reply is equal in all its parts, or erased.
fn has_same_replies(history: &History, known: &KnownCall, request: &Request) -> bool {
    known.replies.len() == request.replies.len()
        && known.replies.iter().zip(&request.replies).all(|(&turn, new)| {
            history.turns[turn].print.as_ref().is_none_or(|recorded| recorded == new)
        })
}

fn is_equal_or_erased(history: &History, slot: Slot, exact: Fingerprint) -> bool {
    history.role(slot) == Role::ErasedHistory
        || history.print(slot).is_none_or(|print| print.exact == exact)
}

/// The calls on record that no call of this recording has repeated, by the last part of their question.
/// Those whose question was erased are under no fingerprint.
#[derive(Debug, Default)]
pub(super) struct Unrepeated(HashMap<Option<Fingerprint>, VecDeque<usize>>);

impl Unrepeated {
    pub(super) fn of(history: &History) -> Self {
        let mut calls = HashMap::<_, VecDeque<_>>::new();
        for (number, call) in history.calls.iter().enumerate() {
            let last =
                history.last_sent(number).filter(|&slot| history.role(slot) != Role::ErasedHistory);
            let exact = last.and_then(|slot| history.print(slot)).map(|print| print.exact);
            if !call.is_in_flight {
                calls.entry(exact).or_default().push_back(number);
            }
        }
        Self(calls)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the first call that equals `request`, so that the nth equal call is the nth on record.
    pub(super) fn take(&mut self, history: &History, request: &Request) -> Option<usize> {
        let sent = Vec::from_iter(
            request.parts.iter().chain(&request.fetched).map(|sent| sent.print.exact),
        );
        let is_equal = |number: usize| {
            let known = &history.calls[number];
            let SealedCall { model, response_id, started_at, .. } = &known.sealed;
            let call = request.call;
            if (model, response_id, started_at)
                != (&call.model, &call.response_id, &call.started_at)
                || !has_same_replies(history, known, request)
            {
                return false;
            }
            let slots = history.context_of(number);
            slots.len() == sent.len()
                && slots
                    .iter()
                    .zip(&sent)
                    .all(|(&slot, &exact)| is_equal_or_erased(history, slot, exact))
        };
        for exact in [sent.last().copied(), None] {
            let Some(numbers) = self.0.get_mut(&exact) else { continue };
            if let Some(index) = numbers.iter().position(|&number| is_equal(number)) {
                return numbers.remove(index);
            }
        }
        None
    }
}
