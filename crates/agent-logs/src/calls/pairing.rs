//! Finding the request that a response on a line of its own answers.
//!
//! Nothing is guessed. A response that could answer two requests gets a conversation of its own. Order
//! cannot end that doubt: after a lost request, a log alternates just as one of two busy workers does.

use astp_context::Timestamp;
use encoding::json::Value;

use super::request;
use crate::{
    ConversationId,
    entry::Origin,
    session,
    sink::{Hashed, Sink},
    time,
    value::{first, is_present, kind, name, role},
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
pub(crate) struct Unanswered {
    waiting: Vec<Waiting>,
    /// How many of the doubtful ones had a response that could not be placed.
    unplaced: usize,
    has_had_response: bool,
    /// The latest time on a request or a response.
    clock: Option<Timestamp>,
}

struct Waiting {
    conversation: ConversationId,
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
#[derive(Clone, Copy, Hash)]
struct Marks {
    session: Option<u64>,
    echoed: [Option<u64>; ECHOED.len()],
}

impl Marks {
    fn of(half: &Value, echo: &Value, sink: &Sink) -> Self {
        let session = sink.wrapper_session.clone().or_else(|| name(half, session::MEMBERS));
        let is_comparable = |own: &&Value| is_present(own) && own.as_array().is_none();
        let print =
            |key| Some(&echo[key]).filter(is_comparable).map(|own| sink.fingerprint(Hashed(own)));
        Self { session: session.map(|name| sink.fingerprint(name)), echoed: ECHOED.map(print) }
    }

    fn agree(self, other: Self) -> bool {
        let mut pairs =
            self.echoed.into_iter().zip(other.echoed).chain([(self.session, other.session)]);
        pairs.all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
    }
}

impl Unanswered {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Takes out a request that may have had one of the unplaced responses.
    fn release(&mut self, index: usize) {
        let was_doubtful = self.waiting.remove(index).is_doubtful;
        self.unplaced = self.unplaced.saturating_sub(was_doubtful.into());
    }

    /// Ends the doubt once each request in it has had a response.
    fn settle(&mut self) {
        if self.unplaced >= self.waiting.iter().filter(|own| own.is_doubtful).count() {
            self.waiting.retain(|own| !own.is_doubtful);
            self.unplaced = 0;
        }
    }

    /// Gives up the requests from before a silence, if one has come since.
    fn advance_clock(&mut self, time: Option<Timestamp>) {
        let Some(now) = time else { return };
        if self.clock.is_some_and(|before| now.millis() > before.millis() + SILENCE)
            && self.waiting.iter().any(|own| !own.is_dated)
        {
            self.waiting.retain(|own| !own.is_dated);
            self.unplaced = 0;
        }
        self.waiting.iter_mut().for_each(|own| own.is_dated = true);
        self.clock = self.clock.max(time);
    }

    /// Takes out the request that a new one retries or extends. `prints` stand for each start of `turns`.
    fn supersede(&mut self, turns: &[Value], prints: &[u64]) {
        let is_repeated = |own: &Waiting| prints.get(own.history.0) == Some(&own.history.1);
        let Some(index) = self.waiting.iter().rposition(is_repeated) else { return };
        let earlier = &self.waiting[index];
        let was_answered = turns[earlier.history.0..].iter().any(is_reply);
        let is_just_before = index + 1 == self.waiting.len() && !earlier.is_doubtful;
        if was_answered && (earlier.is_distinctive || !self.has_had_response) {
            self.release(index);
        } else if !was_answered && (earlier.is_distinctive || is_just_before) {
            self.waiting.remove(index);
        }
    }
}

fn is_reply(turn: &Value) -> bool {
    role(turn) == "assistant" || kind(turn).ends_with("_call")
}

/// Notes that `request` waits for its response.
pub(crate) fn wait(request: &Value, conversation: ConversationId, sink: &mut Sink) {
    let (marks, history) = (Marks::of(request, request, sink), request::history(request));
    let turns = history.as_array().unwrap_or(std::slice::from_ref(history));
    let mut prints = vec![sink.fingerprint((marks, Hashed(&request["system"])))];
    for (index, turn) in turns.iter().enumerate() {
        prints.push(sink.fingerprint((prints[index], Hashed(turn))));
    }

    let state = &mut sink.file.unanswered;
    // A request that ends in a reply, and has no response next, was a transcript.
    if state.waiting.last().is_some_and(|last| last.ends_in_reply) {
        state.release(state.waiting.len() - 1);
    }
    state.supersede(turns, &prints);
    if state.waiting.len() == MOST_WAITING {
        state.release(0);
    }
    state.settle();
    state.waiting.push(Waiting {
        conversation,
        line: sink.line,
        marks,
        history: (turns.len(), prints[turns.len()]),
        is_distinctive: marks.session.is_some() || turns.iter().any(is_reply),
        ends_in_reply: turns.last().is_some_and(|last| role(last) == "assistant"),
        is_doubtful: false,
        is_dated: false,
    });
    state.advance_clock(sink.time);
}

/// Takes out the one request that `response` can answer. If there are several, gives the first one's line.
fn take(response: &Value, sink: &mut Sink) -> Result<ConversationId, Option<usize>> {
    let is_an_echo = response["object"].as_str() == Some("response");
    let marks = Marks::of(response, if is_an_echo { response } else { &Value::Null }, sink);
    let state = &mut sink.file.unanswered;
    state.has_had_response = true;
    state.advance_clock(sink.time.or_else(|| time::parse(first(response, time::MEMBERS)).ok()));
    let fits = |index: &usize| state.waiting[*index].marks.agree(marks);
    let fitting = Vec::from_iter((0..state.waiting.len()).filter(fits));
    let taken = match fitting[..] {
        [] => Err(None),
        [index] => Ok(state.waiting.remove(index).conversation),
        [oldest, ..] => {
            fitting.iter().for_each(|index| state.waiting[*index].is_doubtful = true);
            state.unplaced += 1;
            Err(Some(state.waiting[oldest].line))
        }
    };
    state.settle();
    taken
}

/// Notes that a request failed.
pub(crate) fn fail(sink: &mut Sink) {
    sink.pass_over("error");
    let _any_or_none = take(&Value::Null, sink);
}

/// Enters the conversation that `response` belongs to.
pub(crate) fn answer(response: &Value, sink: &mut Sink) -> ConversationId {
    // Messages that were logged one by one since the last request are what it answers.
    let conversation = match sink.file.running.map_or_else(|| take(response, sink), Ok) {
        Ok(conversation) => conversation,
        Err(None) => alone(response, "the log holds a response but not its request", sink),
        Err(Some(line)) => {
            let why = format!(
                "a response could answer any of several requests, the first on line {line}; if that one \
                 failed, put the line {{\"error\": \"no answer\"}} after it, and otherwise log each call \
                 as {{\"request\": …, \"response\": …}}"
            );
            alone(response, &why, sink)
        }
    };
    sink.resume(conversation);
    conversation
}

/// Enters a conversation for a response whose request is not known, and declares that gap.
pub(super) fn alone(response: &Value, why: &str, sink: &mut Sink) -> ConversationId {
    let labels = sink.conversation();
    let conversation = request::enter(response, labels, sink);
    sink.place = crate::Place::New;
    sink.gap(Origin::EXTERNAL.titled("request"), why);
    conversation
}
