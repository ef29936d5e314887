//! Joining requests and responses by an id, in any order and across logs, as batch files need.

use std::collections::HashMap;

use encoding::json::Value;

use super::{exchange, pairing};
use crate::{ConversationId, sink::Sink};

/// The halves of calls that wait for their other half, by id.
#[derive(Default)]
pub(crate) struct Batches(HashMap<String, Halves>);

/// Two batches may use one id. While both wait, neither is joined.
#[derive(Default)]
struct Halves {
    requests: Vec<ConversationId>,
    responses: Vec<Held>,
}

struct Held {
    log: usize,
    line: usize,
    response: Value,
}

pub(super) fn request(id: String, conversation: ConversationId, sink: &mut Sink) {
    sink.batches.0.entry(id.clone()).or_default().requests.push(conversation);
    join(&id, sink);
}

pub(super) fn response(id: String, response: Value, sink: &mut Sink) {
    sink.file.has_conversation = true;
    let held = Held { log: sink.log, line: sink.line, response };
    sink.batches.0.entry(id.clone()).or_default().responses.push(held);
    join(&id, sink);
}

fn join(id: &str, sink: &mut Sink) {
    let waiting = &mut sink.batches.0;
    if waiting[id].requests.len() == 1
        && waiting[id].responses.len() == 1
        && let Some(Halves { mut requests, mut responses }) = waiting.remove(id)
        && let Some(held) = responses.pop()
    {
        read(held, requests.pop(), sink);
    }
}

/// Records the responses that found no request, or more than one.
pub(crate) fn finish(sink: &mut Sink) {
    let halves = std::mem::take(&mut sink.batches.0).into_values();
    let mut left = Vec::from_iter(halves.flat_map(|halves| halves.responses));
    left.sort_by_key(|held| (held.log, held.line));
    left.into_iter().for_each(|held| read(held, None, sink));
}

/// Reads a response under its own log and line. That log may be over, so it can no longer fail.
fn read(held: Held, conversation: Option<ConversationId>, sink: &mut Sink) {
    let (log, line) = (std::mem::replace(&mut sink.log, held.log), sink.line);
    sink.next_line(held.line);
    let conversation = conversation.unwrap_or_else(|| {
        pairing::alone(&Value::Null, "no request, or more than one, has this response's id", sink)
    });
    if exchange::response(held.response, Some(conversation), sink).is_err() {
        sink.unknown("kind of response", "");
    }
    (sink.log, sink.line) = (log, line);
}
