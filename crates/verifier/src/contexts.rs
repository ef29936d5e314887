//! What a verdict says of the contexts that replies bind.

use std::collections::{BTreeSet, HashSet};

use astp_context::{Message, MessageProof, Opening, Places, SealedCall};
use encoding::Uuid;

use crate::{ContextVerdict, Verdict, words::count};

const UNKNOWN: &str = "a transcript, or a record made by ctxseal 0.1, does not hold it";

/// Which contexts of an episode a document shows whole.
pub(crate) struct Disclosed<'a> {
    places: &'a Places,
    /// For each place, how many places in a row, up to and with it, show absence.
    streaks: Vec<u64>,
}

impl<'a> Disclosed<'a> {
    pub(crate) fn new(places: &'a Places, openings: &[Opening]) -> Self {
        let shown = HashSet::<Uuid>::from_iter(openings.iter().map(|opening| opening.id));
        let mut streaks = Vec::<u64>::new();
        for index in 0..places.count() {
            let place = places.place(index);
            let is_shown = place.shows_absence(shown.contains(&place.turn_id));
            let before = places.previous(index).map_or(0, |previous| streaks[previous]);
            streaks.push(if is_shown { before + 1 } else { 0 });
        }
        Self { places, streaks }
    }

    /// As [`MessageProof::shows_absence`], for one call of the episode.
    pub(crate) fn shows_absence(&self, call: &SealedCall) -> bool {
        let streak = |run| self.places.end_of(run).map_or(0, |last| self.streaks[last]);
        call.context.iter().all(|&run| streak(run) >= run.length)
    }
}

/// For an intact proof of record, with the turns that are disclosed beside it.
pub(crate) fn report_episode(messages: &[Message], disclosed: &Disclosed, verdict: &mut Verdict) {
    let calls = Vec::from_iter(messages.iter().filter_map(Message::call));
    if calls.is_empty() {
        return;
    }
    let seen = BTreeSet::from_iter(calls.iter().map(|call| call.seen_by.in_words()));
    let seen = Vec::from_iter(seen).join(", or ");
    let replies = |number| count(number, "reply", "replies");
    let message =
        format!("the context of {} is as sealed; each call was {seen}", replies(calls.len()));
    verdict.pass("context", message);

    let whole = calls.iter().filter(|call| disclosed.shows_absence(call)).count();
    if whole == calls.len() {
        let message = "each context is shown whole, so a text that is not in one was not sent";
        verdict.pass("absence", message);
    } else {
        let message = format!(
            "that a text was not sent: for {}, some of the context is not shown here, or is the \
             provider's",
            replies(calls.len() - whole)
        );
        verdict.skip("absence", message);
    }
}

/// Says that this many replies bind no context.
pub(crate) fn report_unknown(replies: usize, verdict: &mut Verdict) {
    if replies > 0 {
        let replies = count(replies, "reply", "replies");
        verdict.skip("no_context", format_args!("the context of {replies} is unknown: {UNKNOWN}"));
    }
}

/// For the intact proof of one reply.
pub(crate) fn report_reply(proof: &MessageProof, verdict: &mut Verdict) {
    let Some(call) = proof.message.as_ref().and_then(Message::call) else {
        return report_unknown(1, verdict);
    };
    let seen = call.seen_by.in_words();
    if proof.context.is_some() {
        let turns = count(proof.context_turns().count(), "turn", "turns");
        verdict.pass(
            "context",
            format_args!("the reply had exactly these {turns}; the call was {seen}"),
        );
    } else {
        let message = format!(
            "what the reply had before it: it is sealed, but left out; the call was {seen}"
        );
        verdict.skip("context", message);
    }
    if proof.shows_absence() {
        verdict
            .pass("absence", "each of them is shown, so a text that is not in them was not sent");
    } else {
        let message =
            "that a text was not sent: some of the context is not shown here, or is the provider's";
        verdict.skip("absence", message);
    }
    verdict.context = Some(ContextVerdict {
        model: call.model.as_deref().map(Into::into),
        outcome: call.outcome,
        seen_by: call.seen_by,
        shows_absence: proof.shows_absence(),
    });
}
