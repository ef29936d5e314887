//! Finding the request that a response on a line by itself answers.
//!
//! Nothing is guessed. A response that could answer two requests is joined to neither. Order cannot end
//! that doubt: after a lost request, a log alternates just as one of two busy workers does.

use astp_context::{CallLabels, Timestamp};
use encoding::json::Value;

use super::halves::{Owner, Received, Sent};
use crate::{calls::request, logs::finding::Finding, value::*};

/// The members of a request that a Responses object repeats exactly.
#[rustfmt::skip]
const ECHOED: &[&str] = &[
    "instructions", "previous_response_id", "user", "safety_identifier", "prompt_cache_key", "metadata",
];

/// How many waiting requests are remembered.
const MOST_WAITING: usize = 256;

/// No request outlasts a silence of this many milliseconds, which is the SDKs' timeout.
const SILENCE: u64 = 600_000;

/// The requests that wait. Each method adds to `over` those that wait no longer.
#[derive(Default)]
pub(super) struct Unanswered {
    /// The labels of the turns that were logged one by one since the last request, if any were.
    pub transcript: Option<CallLabels>,
    waiting: Vec<Waiting>,
    /// How many of the doubtful ones had a response that could not be placed.
    unplaced: usize,
    has_had_response: bool,
    /// The latest time on a request or a response.
    clock: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Waiting {
    /// `None` once it was taken for a transcript. It may still be what a response answers.
    sent: Option<Sent>,
    line: usize,
    marks: Vec<Option<u64>>,
    /// How many turns it sent, and their fingerprint.
    history: (usize, u64),
    /// Whether it has a reply or a session in it. Strangers often open alike.
    is_distinctive: bool,
    ends_in_reply: bool,
    /// Whether a response that could not be placed may have answered it.
    is_doubtful: bool,
    /// Whether it was logged by the time that the clock shows.
    is_dated: bool,
}

/// The fingerprints of what a request and its response agree in, where both have it.
fn marks(labels: &CallLabels, body: &Value) -> Vec<Option<u64>> {
    let mut marks = vec![labels.session.as_ref().map(fingerprint)];
    for member in ECHOED.iter().map(|key| &body[key]) {
        let is_comparable = is_present(member) && member.as_array().is_none();
        marks.push(is_comparable.then(|| fingerprint(member.to_string())));
    }
    marks
}

fn is_reply(turn: &Value) -> bool {
    matches!(role(turn), "assistant" | "model") || kind(turn).ends_with("_call")
}

impl Unanswered {
    /// Whether a request waits, and no turn has been logged since.
    pub(super) fn has_request(&self) -> bool {
        self.transcript.is_none() && !self.waiting.is_empty()
    }

    /// Takes out the latest request, if it has no model and nothing by which a later response could name it.
    pub(super) fn take_transcript(&mut self) -> Option<Sent> {
        let latest = self.waiting.last_mut()?;
        let is_unnamed = latest.marks.iter().all(Option::is_none) || latest.ends_in_reply;
        latest.sent.take_if(|sent| is_unnamed && sent.is_transcript())
    }

    pub(super) fn wait(&mut self, sent: Sent, over: &mut Vec<Finding>) {
        let marks = marks(&sent.labels, &sent.body);
        let turns = one_or_more(request::history(&sent.body));
        let mut starts = vec![fingerprint((&marks, sent.body["system"].to_string()))];
        for (index, turn) in turns.iter().enumerate() {
            starts.push(fingerprint((starts[index], turn.to_string())));
        }
        // A request that ends in a reply, and has no response next, was a transcript.
        if self.waiting.last().is_some_and(|last| last.ends_in_reply) {
            self.release(self.waiting.len() - 1, over);
        }
        self.supersede(turns, &starts, over);
        if self.waiting.len() == MOST_WAITING {
            self.release(0, over);
        }
        self.settle(over);
        let time = sent.time;
        self.waiting.push(Waiting {
            line: sent.place.line,
            marks,
            history: (turns.len(), starts[turns.len()]),
            is_distinctive: sent.labels.session.is_some() || turns.iter().any(is_reply),
            ends_in_reply: turns.last().is_some_and(|last| role(last) == "assistant"),
            sent: Some(sent),
            ..Waiting::default()
        });
        self.advance_clock(time, over);
    }

    pub(super) fn owner_of(&mut self, received: &Received, over: &mut Vec<Finding>) -> Owner {
        if let Some(labels) = &self.transcript {
            return Owner::Transcript(labels.clone());
        }
        self.has_had_response = true;
        self.advance_clock(received.time.or(received.created()), over);
        let head = received.answer.head();
        let echo = if text(&head["object"]) == "response" { head } else { &Value::Null };
        let marks = marks(&received.labels, echo);
        let fits = |index: &usize| {
            let mut pairs = self.waiting[*index].marks.iter().zip(&marks);
            pairs.all(|(left, right)| left.is_none() || right.is_none() || left == right)
        };
        let fitting = Vec::from_iter((0..self.waiting.len()).filter(fits));
        let mut owner = Owner::Unknown("the log holds a response but not its request".into());
        if let [index] = fitting[..] {
            owner = self.waiting.remove(index).sent.map_or(owner, Owner::Request);
        } else if let Some(&oldest) = fitting.first() {
            for index in fitting {
                self.waiting[index].is_doubtful = true;
            }
            self.unplaced += 1;
            owner = Owner::Unknown(format!(
                "a response could answer any of several requests, the first on line {}; if that one failed, \
                 put the line {{\"error\": \"no answer\"}} after it, and otherwise log each call as \
                 {{\"request\": …, \"response\": …}}",
                self.waiting[oldest].line
            ));
        }
        self.settle(over);
        owner
    }

    pub(super) fn give_up(&mut self, is_over: fn(&mut Waiting) -> bool, over: &mut Vec<Finding>) {
        let given_up = self.waiting.extract_if(.., is_over);
        over.extend(given_up.filter_map(|waiting| waiting.sent).map(Sent::unanswered));
    }

    /// Gives up a request that may have had one of the unplaced responses.
    fn release(&mut self, index: usize, over: &mut Vec<Finding>) {
        let waiting = self.waiting.remove(index);
        self.unplaced = self.unplaced.saturating_sub(waiting.is_doubtful.into());
        over.extend(waiting.sent.map(Sent::unanswered));
    }

    /// Ends the doubt once each request in it has had a response.
    fn settle(&mut self, over: &mut Vec<Finding>) {
        if self.unplaced >= self.waiting.iter().filter(|waiting| waiting.is_doubtful).count() {
            self.give_up(|waiting| waiting.is_doubtful, over);
            self.unplaced = 0;
        }
    }

    /// Gives up the requests from before a silence, if one has come since.
    fn advance_clock(&mut self, time: Option<Timestamp>, over: &mut Vec<Finding>) {
        let Some(now) = time else { return };
        let was_silent = self.clock.is_some_and(|before| now.millis() > before.millis() + SILENCE);
        if was_silent && self.waiting.iter().any(|waiting| !waiting.is_dated) {
            self.give_up(|waiting| waiting.is_dated, over);
            self.unplaced = 0;
        }
        for waiting in &mut self.waiting {
            waiting.is_dated = true;
        }
        self.clock = self.clock.max(time);
    }

    /// Gives up the request that a new one retries or extends. `starts` stand for each start of `turns`.
    fn supersede(&mut self, turns: &[Value], starts: &[u64], over: &mut Vec<Finding>) {
        let is_repeated =
            |earlier: &Waiting| starts.get(earlier.history.0) == Some(&earlier.history.1);
        let Some(index) = self.waiting.iter().rposition(is_repeated) else { return };
        let earlier = &self.waiting[index];
        let was_answered = turns[earlier.history.0..].iter().any(is_reply);
        let is_just_before = index + 1 == self.waiting.len() && !earlier.is_doubtful;
        if was_answered && (earlier.is_distinctive || !self.has_had_response) {
            self.release(index, over);
        } else if !was_answered && (earlier.is_distinctive || is_just_before) {
            over.extend(self.waiting.remove(index).sent.map(Sent::unanswered));
        }
    }
}
