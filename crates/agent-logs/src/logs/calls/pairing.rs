//! Finding the request that a response on a line of its own answers.
//!
//! Nothing is guessed. A response that could answer two requests is joined to neither. Order cannot end
//! that doubt: after a lost request, a log alternates just as one of two busy workers does.

use astp_context::{CallLabels, Timestamp};
use encoding::json::Value;

use super::halves::{NO_REQUEST, Owner, Received, Sent};
use crate::{
    calls::request,
    value::{Hashed, fingerprint, is_present, kind, one_or_more, role, text},
};

/// The members of a request that a Responses object repeats exactly.
const ECHOED: [&str; 6] = [
    "instructions",
    "previous_response_id",
    "user",
    "safety_identifier",
    "prompt_cache_key",
    "metadata",
];

/// How many waiting requests are remembered.
const MOST_WAITING: usize = 256;

/// No request outlasts a silence of this many milliseconds, which is the SDKs' timeout.
const SILENCE: u64 = 600_000;

#[derive(Default)]
pub(super) struct Unanswered {
    /// The labels of the turns that were logged one by one since the last request, if any were.
    pub transcript: Option<CallLabels>,
    waiting: Vec<Waiting>,
    /// The requests that have stopped waiting, and are yet to be returned.
    given_up: Vec<Sent>,
    /// How many of the doubtful ones had a response that could not be placed.
    unplaced: usize,
    has_had_response: bool,
    /// The latest time on a request or a response.
    clock: Option<Timestamp>,
}

struct Waiting {
    /// `None` once it was taken for a transcript. It may still be what a response answers.
    sent: Option<Sent>,
    line: usize,
    marks: Marks,
    /// How many turns it sent, and their fingerprint.
    history: (usize, u64),
    /// Whether it has a reply or a session in it. Strangers often open alike.
    is_distinctive: bool,
    ends_in_reply: bool,
    /// Whether a response that could not be placed may have been its own.
    is_doubtful: bool,
    /// Whether it was logged by the time that the clock shows.
    is_dated: bool,
}

/// What a request and its response agree in, where both have it.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
struct Marks {
    session: Option<u64>,
    echoed: [Option<u64>; ECHOED.len()],
}

impl Marks {
    fn of(labels: &CallLabels, body: &Value) -> Self {
        let is_comparable = |member: &&Value| is_present(member) && member.as_array().is_none();
        let print =
            |key| Some(&body[key]).filter(is_comparable).map(|member| fingerprint(Hashed(member)));
        Self { session: labels.session.as_ref().map(fingerprint), echoed: ECHOED.map(print) }
    }

    fn agree(self, other: Self) -> bool {
        let mut pairs =
            self.echoed.into_iter().zip(other.echoed).chain([(self.session, other.session)]);
        pairs.all(|(left, right)| left.is_none() || right.is_none() || left == right)
    }
}

impl Unanswered {
    /// Whether a request waits, and no turn has been logged since.
    pub(super) fn has_request(&self) -> bool {
        self.transcript.is_none() && !self.waiting.is_empty()
    }

    /// Takes out the latest request, if it has no model and nothing by which a later response could name it.
    pub(super) fn take_transcript(&mut self) -> Option<Sent> {
        let latest = self.waiting.last_mut()?;
        let is_unnamed = latest.marks == Marks::default() || latest.ends_in_reply;
        latest.sent.take_if(|sent| is_unnamed && sent.is_transcript())
    }

    /// Notes that `sent` waits for its response. Returns the requests that wait no longer.
    pub(super) fn wait(&mut self, sent: Sent) -> Vec<Sent> {
        let marks = Marks::of(&sent.labels, &sent.body);
        let turns = one_or_more(request::history(&sent.body));
        let mut prints = vec![fingerprint((marks, Hashed(&sent.body["system"])))];
        for (index, turn) in turns.iter().enumerate() {
            prints.push(fingerprint((prints[index], Hashed(turn))));
        }
        // A request that ends in a reply, and has no response next, was a transcript.
        if self.waiting.last().is_some_and(|last| last.ends_in_reply) {
            self.release(self.waiting.len() - 1);
        }
        self.supersede(turns, &prints);
        if self.waiting.len() == MOST_WAITING {
            self.release(0);
        }
        self.settle();
        let time = sent.time;
        self.waiting.push(Waiting {
            line: sent.place.line,
            marks,
            history: (turns.len(), prints[turns.len()]),
            is_distinctive: marks.session.is_some() || turns.iter().any(is_reply),
            ends_in_reply: turns.last().is_some_and(|last| role(last) == "assistant"),
            is_doubtful: false,
            is_dated: false,
            sent: Some(sent),
        });
        self.advance_clock(time);
        std::mem::take(&mut self.given_up)
    }

    /// What `received` answers, and the requests that wait no longer.
    pub(super) fn take(&mut self, received: &Received) -> (Owner, Vec<Sent>) {
        if let Some(labels) = &self.transcript {
            return (Owner::Transcript(labels.clone()), Vec::new());
        }
        let head = received.answer.head();
        let marks = Marks::of(
            &received.labels,
            if text(&head["object"]) == "response" { head } else { &Value::Null },
        );
        self.has_had_response = true;
        self.advance_clock(received.time.or(received.created()));
        let fitting = Vec::from_iter(
            (0..self.waiting.len()).filter(|index| self.waiting[*index].marks.agree(marks)),
        );
        let owner = match fitting[..] {
            [] => Owner::Unknown(NO_REQUEST.into()),
            [index] => self
                .waiting
                .remove(index)
                .sent
                .map_or(Owner::Unknown(NO_REQUEST.into()), Owner::Request),
            [oldest, ..] => {
                for index in fitting.iter() {
                    self.waiting[*index].is_doubtful = true;
                }
                self.unplaced += 1;
                Owner::Unknown(format!(
                    "a response could answer any of several requests, the first on line {}; if that one failed, \
                     put the line {{\"error\": \"no answer\"}} after it, and otherwise log each call as \
                     {{\"request\": …, \"response\": …}}",
                    self.waiting[oldest].line
                ))
            }
        };
        self.settle();
        (owner, std::mem::take(&mut self.given_up))
    }

    pub(super) fn finish(&mut self) -> Vec<Sent> {
        self.give_up(|_| true);
        std::mem::take(&mut self.given_up)
    }

    fn give_up(&mut self, is_over: impl Fn(&Waiting) -> bool) {
        let over = self.waiting.extract_if(.., |waiting| is_over(waiting));
        self.given_up.extend(over.filter_map(|waiting| waiting.sent));
    }

    /// Gives up a request that may have had one of the unplaced responses.
    fn release(&mut self, index: usize) {
        let waiting = self.waiting.remove(index);
        self.unplaced = self.unplaced.saturating_sub(waiting.is_doubtful.into());
        self.given_up.extend(waiting.sent);
    }

    /// Ends the doubt once each request in it has had a response.
    fn settle(&mut self) {
        if self.unplaced >= self.waiting.iter().filter(|waiting| waiting.is_doubtful).count() {
            self.give_up(|waiting| waiting.is_doubtful);
            self.unplaced = 0;
        }
    }

    /// Gives up the requests from before a silence, if one has come since.
    fn advance_clock(&mut self, time: Option<Timestamp>) {
        let Some(now) = time else { return };
        let was_silent = self.clock.is_some_and(|before| now.millis() > before.millis() + SILENCE);
        if was_silent && self.waiting.iter().any(|waiting| !waiting.is_dated) {
            self.give_up(|waiting| waiting.is_dated);
            self.unplaced = 0;
        }
        for waiting in &mut self.waiting {
            waiting.is_dated = true;
        }
        self.clock = self.clock.max(time);
    }

    /// Gives up the request that a new one retries or extends. `prints` stand for each start of `turns`.
    fn supersede(&mut self, turns: &[Value], prints: &[u64]) {
        let is_repeated =
            |waiting: &Waiting| prints.get(waiting.history.0) == Some(&waiting.history.1);
        let Some(index) = self.waiting.iter().rposition(is_repeated) else { return };
        let earlier = &self.waiting[index];
        let was_answered = turns[earlier.history.0..].iter().any(is_reply);
        let is_just_before = index + 1 == self.waiting.len() && !earlier.is_doubtful;
        if was_answered && (earlier.is_distinctive || !self.has_had_response) {
            self.release(index);
        } else if !was_answered && (earlier.is_distinctive || is_just_before) {
            self.given_up.extend(self.waiting.remove(index).sent);
        }
    }
}

fn is_reply(turn: &Value) -> bool {
    matches!(role(turn), "assistant" | "model") || kind(turn).ends_with("_call")
}
