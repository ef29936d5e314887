//! A whole response: what the model wrote, and what the provider gave it meanwhile.

use encoding::json::Value;

use super::request::{self, SYSTEM_PROMPT, TOOLS};
use crate::{
    Place,
    dialects::{openai_chat, openai_responses},
    message,
    sink::Sink,
    table::Outcome,
    time,
    value::{each, has_any, items, kind, role},
};

pub(crate) fn is_response(value: &Value) -> bool {
    let has_items = items(&value["output"]).iter().any(|item| has_any(item, &["role", "type"]));
    let is_of_responses =
        has_items || matches!(value["object"].as_str(), Some("response" | "response.compaction"));
    is_of_responses && !has_any(value, &["type", "role"])
        || items(&value["choices"]).iter().any(|choice| choice.get("message").is_some())
        || role(value) == "assistant"
            && kind(value) == "message"
            && has_any(value, &["stop_reason", "usage"])
}

/// Whether `value` is what an API sends in place of a response.
pub(crate) fn is_failure(value: &Value) -> bool {
    kind(value) == "error"
        || !value["error"].is_null() && !has_any(value, &["type", "role", "content"])
}

/// Reads a response into the current conversation.
pub(crate) fn read(response: &Value, sink: &mut Sink) -> Outcome {
    sink.time_from(response, &["completed_at"]);
    if sink.time.is_none() {
        sink.time_from(response, time::MEMBERS);
    }
    // `created` is in whole seconds, by another clock than the request's.
    sink.is_dated_loosely = true;
    // No request can continue a chat completion.
    if let (Some(id), Some(current), None) =
        (response["id"].as_str(), sink.current, response.get("choices"))
    {
        sink.named.insert(sink.fingerprint(("response", id)), current);
    }
    sink.place = Place::New;
    if response.get("role").is_some() {
        return message::turn(response, sink);
    }
    let own: [&[&str]; 3] =
        [&["choices", "output"], openai_chat::RESPONSE, openai_responses::RESPONSE];
    sink.check_members(response, &[&own[..], &request::MEMBERS].concat());

    // A response repeats its request's settings in its own words, and spells out a stored prompt.
    if !sink.was_given(SYSTEM_PROMPT) || response["instructions"].as_array().is_some() {
        sink.place = Place::Setting;
        request::instructions(response, sink)?;
        sink.place = Place::New;
    }
    if !sink.was_given(TOOLS) && !sink.was_given("Output format") {
        request::settings(response, sink);
    }
    for (key, read) in
        [("choices", choice as fn(&Value, &mut Sink) -> Outcome), ("output", message::turn)]
    {
        if !response[key].is_null() {
            each(&response[key], |own| read(own, sink)).map_err(|error| error.within(key))?;
        }
    }
    Ok(())
}

fn choice(choice: &Value, sink: &mut Sink) -> Outcome {
    sink.check_members(choice, &[&["message"], openai_chat::CHOICE]);
    message::turn(&choice["message"], sink).map_err(|error| error.within("message"))
}
