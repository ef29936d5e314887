//! Calls in any other vendor's attributes. What has the shape of a request or a reply is read. Unless the
//! attribute is one that we know, the call also gets a gap, since the rest of it may be anywhere.

use encoding::{json::Value, object};

use super::{
    account::{Account, DROPPED, choices, messages, unflatten},
    record::Record,
};
use crate::{
    calls::{SETTINGS, request, response},
    message,
    value::{self, embedded_json, is_filled, items, members, one_or_more},
    warning::{Cause, Loss},
};

const UNKNOWN_DIALECT: Loss = Loss(
    Cause::Unreadable,
    "a span or log record looks like a call to a model, in attributes that ctxseal does not know; use an \
     instrumentation that writes gen_ai.input.messages or OpenInference, or record the agent with `ctxseal run`",
);

/// One side of a call: the attributes that we know to hold it, and how others' keys end.
struct Side(&'static [&'static str], &'static [&'static str]);

const INPUT: Side = Side(
    &["langfuse.observation.input", "gen_ai.prompt"],
    &[
        "input",
        "inputs",
        "input_json",
        "input.value",
        "prompt",
        "messages",
        "request",
        "request_data",
        "body",
    ],
);
const OUTPUT: Side = Side(
    &["langfuse.observation.output", "gen_ai.completion"],
    &[
        "output",
        "outputs",
        "output_json",
        "output.value",
        "completion",
        "response",
        "response_data",
        "body",
    ],
);

impl Side {
    /// The value of an attribute that we know, whole or flattened.
    fn known(&self, attributes: &Value) -> Option<Value> {
        self.0.iter().find_map(|key| match &attributes[key] {
            Value::Null => Some(unflatten(attributes, &format!("{key}.")))
                .filter(|all| all.as_array().is_some()),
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

pub(super) fn read(record: &Record) -> Account {
    let attributes = &record.attributes;
    let mut account = Account::default();
    let known_input = INPUT.known(attributes).map(|input| account.given(&input));
    let is_known = known_input
        .as_ref()
        .is_some_and(|input| as_request(input).is_some() || input.as_str().is_some());
    let inputs = match known_input {
        Some(input) => vec![input],
        None => INPUT.likely(attributes).map(|input| account.given(input)).collect(),
    };
    match inputs.iter().find_map(as_request) {
        Some(request) => account.request = request,
        None => {
            let texts = inputs
                .into_iter()
                .filter(|input| is_filled(input) && !response::is_response(input));
            account.set(
                "messages",
                texts.map(|text| object! { "role" => "user", "content" => text }).collect(),
            );
        }
    }
    if record.has_dropped_attributes {
        account.lose(DROPPED);
    } else if !is_known && account.losses.is_empty() {
        account.lose(UNKNOWN_DIALECT);
    }
    let parameters =
        account.decode(&attributes["langfuse.observation.model.parameters"]).unwrap_or_default();
    for (key, member) in members(&parameters).filter(|(key, _)| SETTINGS.contains(key)) {
        account.set(key, member.clone());
    }

    let response = match OUTPUT.known(attributes).map(|output| account.written(&output)) {
        Some(words @ Value::String(_)) => Some(choices(&messages(words, "assistant"))),
        Some(output) => as_response(&output),
        None => {
            OUTPUT.likely(attributes).find_map(|output| as_response(&account.decode(output).ok()?))
        }
    };
    match response {
        Some(response) => account.response = response,
        None => _ = account.lost_reply.get_or_insert(UNKNOWN_DIALECT),
    }
    account
}

fn are_turns(value: &Value) -> bool {
    !one_or_more(value).is_empty() && one_or_more(value).iter().all(message::is_turn)
}

fn as_request(input: &Value) -> Option<Value> {
    if request::is_request(input) {
        return Some(input.clone());
    }
    let is_history = are_turns(input) && !response::is_response(input);
    is_history.then(
        || object! { "messages" => Value::from_iter(one_or_more(input).iter().map(with_parts)) },
    )
}

fn as_response(output: &Value) -> Option<Value> {
    let output =
        output.get("message").filter(|message| message::is_turn(message)).unwrap_or(output);
    if response::is_response(output) {
        return Some(output.clone());
    }
    let turns = Value::from_iter(one_or_more(output).iter().map(with_parts));
    let has_items = items(&turns).iter().any(|turn| turn.get("role").is_none());
    are_turns(&turns).then(|| {
        if has_items {
            object! { "output" => turns.clone() }
        } else {
            choices(&turns)
        }
    })
}

/// A flattened message has its list of parts as JSON.
fn with_parts(message: &Value) -> Value {
    let is_parts = |parts: &Value| {
        (1..=256).contains(&items(parts).len()) && items(parts).iter().all(message::is_part)
    };
    let mut message = message.clone();
    if let Some(parts) = embedded_json(&message["content"]).filter(is_parts) {
        value::set(&mut message, "content", parts);
    }
    message
}
