//! Finding the request that a response on a line of its own answers.
//!
//! Nothing is guessed. A response that could answer two requests gets a conversation of its own.

use encoding::json::Value;

use super::request;
use crate::{
    ConversationId,
    entry::Origin,
    sink::{Hashed, Sink},
    value::{is_present, items, role},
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

/// How many requests may wait at once. An older one is taken to have no response in the log.
const MOST_WAITING: usize = 256;

#[derive(Default)]
pub(crate) struct Unanswered {
    waiting: Vec<Waiting>,
    /// How many of those had a response that could not be placed.
    unplaced: usize,
    /// The latest request, while it is the last of `waiting`.
    latest: Value,
}

struct Waiting {
    conversation: ConversationId,
    echoed: [Option<u64>; ECHOED.len()],
}

fn echoed(value: &Value, sink: &Sink) -> [Option<u64>; ECHOED.len()] {
    let is_comparable = |own: &&Value| is_present(own) && own.as_array().is_none();
    ECHOED
        .map(|key| Some(&value[key]).filter(is_comparable).map(|own| sink.fingerprint(Hashed(own))))
}

impl Unanswered {
    pub(crate) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }
}

/// Notes that `request` waits for its response.
pub(crate) fn wait(request: Value, conversation: ConversationId, sink: &mut Sink) {
    let echoed = echoed(&request, sink);
    let Unanswered { waiting, latest, .. } = &mut sink.file.unanswered;
    // The request before waits no more if it ends in a reply, or if this one retries or extends it.
    let (before, now) = (items(request::history(latest)), items(request::history(&request)));
    let has_same_labels =
        |paths: &[&str]| crate::value::name(latest, paths) == crate::value::name(&request, paths);
    let is_extended = !before.is_empty()
        && now.starts_with(before)
        && latest["system"] == request["system"]
        && waiting.last().is_some_and(|last| last.echoed == echoed)
        && has_same_labels(request::SESSION);
    if is_extended
        || *latest == request
        || before.last().is_some_and(|last| role(last) == "assistant")
    {
        waiting.pop();
    }
    if waiting.len() == MOST_WAITING {
        waiting.remove(0);
    }
    waiting.push(Waiting { conversation, echoed });
    *latest = request;
}

/// Takes out the one request that `response` can answer. If there is none, says how many it could.
fn take(response: &Value, sink: &mut Sink) -> Result<ConversationId, usize> {
    let is_an_echo = response["object"].as_str() == Some("response");
    let echoed = echoed(if is_an_echo { response } else { &Value::Null }, sink);
    let state = &mut sink.file.unanswered;
    let fits = |request: &Waiting| {
        request
            .echoed
            .iter()
            .zip(echoed)
            .all(|(sent, echo)| sent.zip(echo).is_none_or(|(a, b)| a == b))
    };
    let fitting =
        Vec::from_iter((0..state.waiting.len()).filter(|index| fits(&state.waiting[*index])));
    let taken = match fitting[..] {
        [index] => {
            if index + 1 == state.waiting.len() {
                state.latest = Value::Null;
            }
            Ok(state.waiting.remove(index).conversation)
        }
        _ => Err(fitting.len()),
    };
    state.unplaced += usize::from(fitting.len() > 1);
    if state.unplaced >= state.waiting.len() {
        *state = Unanswered::default();
    }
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
        Err(0) => alone(response, "the log holds a response but not its request", sink),
        Err(_) => alone(
            response,
            "a response could answer any of several requests; \
             log each call as {\"request\": …, \"response\": …}",
            sink,
        ),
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
