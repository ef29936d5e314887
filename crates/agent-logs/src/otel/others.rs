//! Calls in any other vendor's attributes. What has the shape of a request or a reply is read. Unless the
//! attribute is one that we know, the call also gets a gap, since the rest of it may be anywhere.

use encoding::{json::Value, object};

use super::{
    bodies::{Bodies, DROPPED, choices, embedded_parts, messages, unflatten},
    record::Record,
};
use crate::{
    calls::{SETTINGS, request, response},
    message,
    value::*,
    warning::{Cause, Loss},
};

const UNKNOWN_DIALECT: Loss = Loss(
    Cause::Unreadable,
    "a span or log record looks like a call to a model, in attributes that ctxseal does not know; use an \
     instrumentation that writes gen_ai.input.messages or OpenInference, or record the agent with `ctxseal run`",
);

/// One side of a call: the attributes that we know to hold it, and how others' keys end.
struct Side(&'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const INPUT: Side = Side(
    &["langfuse.observation.input", "gen_ai.prompt"],
    &["input", "inputs", "input_json", "input.value", "prompt", "messages", "request", "request_data", "body"],
);
#[rustfmt::skip]
const OUTPUT: Side = Side(
    &["langfuse.observation.output", "gen_ai.completion"],
    &["output", "outputs", "output_json", "output.value", "completion", "response", "response_data", "body"],
);

impl Side {
    /// The value of an attribute that we know, whole or flattened.
    fn known(&self, attributes: &Value) -> Option<Value> {
        self.0.iter().find_map(|key| match &attributes[key] {
            Value::Null => Some(unflatten(attributes, &format!("{key}."))).filter(is_list),
            whole => Some(whole.clone()),
        })
    }

    fn likely<'a>(&'a self, attributes: &'a Value) -> impl Iterator<Item = &'a Value> {
        let is_likely =
            |key: &str| self.1.iter().any(|end| key.to_ascii_lowercase().ends_with(end));
        let likely = members(attributes)
            .filter(move |(key, value)| is_likely(key) && value.as_str().is_some());
        likely.map(|(_, value)| value).take(8)
    }
}

pub(super) fn has_known_input(record: &Record) -> bool {
    members(&record.attributes)
        .any(|(key, _)| INPUT.0.contains(&key) || key.starts_with("gen_ai.prompt.0."))
}

pub(super) fn read(record: &Record) -> Bodies {
    let attributes = &record.attributes;
    let mut bodies = Bodies::default();
    let known = INPUT.known(attributes);
    let inputs = match &known {
        Some(input) => vec![bodies.given(input)],
        None => INPUT.likely(attributes).map(|input| bodies.given(input)).collect(),
    };
    let request = inputs.iter().find_map(as_request);
    let is_known = known.is_some() && (request.is_some() || inputs[0].as_str().is_some());
    bodies.request = request.unwrap_or_else(|| {
        let texts =
            inputs.into_iter().filter(|input| is_filled(input) && !response::is_response(input));
        let turns = texts.map(|text| object! { "role" => "user", "content" => text });
        object! { "messages" => Value::from_iter(turns) }
    });
    if record.has_dropped_attributes {
        bodies.lose(DROPPED);
    } else if !is_known && bodies.losses.is_empty() {
        bodies.lose(UNKNOWN_DIALECT);
    }
    let parameters =
        bodies.decode(&attributes["langfuse.observation.model.parameters"]).unwrap_or_default();
    for (key, member) in members(&parameters).filter(|(key, _)| SETTINGS.contains(key)) {
        bodies.set(key, member.clone());
    }

    let response = match OUTPUT.known(attributes).map(|output| bodies.written(&output)) {
        Some(words @ Value::String(_)) => Some(choices(messages(words, "assistant"))),
        Some(output) => as_response(&output),
        None => {
            OUTPUT.likely(attributes).find_map(|output| as_response(&bodies.decode(output).ok()?))
        }
    };
    match response {
        Some(response) => bodies.response = response,
        None => _ = bodies.lost_reply.get_or_insert(UNKNOWN_DIALECT),
    }
    bodies
}

fn is_list(value: &Value) -> bool {
    value.as_array().is_some()
}

fn are_turns(value: &Value) -> bool {
    !one_or_more(value).is_empty() && one_or_more(value).iter().all(message::is_turn)
}

fn as_request(input: &Value) -> Option<Value> {
    if request::is_request(input) {
        return Some(input.clone());
    }
    let is_history = are_turns(input) && !response::is_response(input);
    is_history.then(|| object! { "messages" => Value::Array(with_parts(input)) })
}

fn as_response(output: &Value) -> Option<Value> {
    let output =
        output.get("message").filter(|message| message::is_turn(message)).unwrap_or(output);
    if response::is_response(output) {
        return Some(output.clone());
    }
    if !are_turns(output) {
        return None;
    }
    if one_or_more(output).iter().all(|turn| turn.get("role").is_some()) {
        return Some(choices(with_parts(output)));
    }
    Some(object! { "output" => Value::Array(with_parts(output)) })
}

/// A flattened message has its list of parts as JSON.
fn with_parts(messages: &Value) -> Vec<Value> {
    let mut messages = one_or_more(messages).to_vec();
    for message in &mut messages {
        if let Some(parts) = embedded_parts(&message["content"]) {
            set(message, "content", parts);
        }
    }
    messages
}
