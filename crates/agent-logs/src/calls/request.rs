//! A request: the history, and all that a model is given beside it.

use encoding::json::Value;

use super::response;
use crate::{
    Conversation, ConversationId, Place,
    dialects::{anthropic, openai_chat, openai_responses},
    entry::Origin,
    message, session,
    sink::Sink,
    table::Outcome,
    time,
    value::{self, at, each, first, has_any, is_present, items, kind, name},
};

/// The members that this file reads.
#[rustfmt::skip]
const GIVEN: &[&str] = &[
    "messages", "input", "system", "instructions", "tools", "functions", "response_format",
    "output_format", "prediction", "prompt", "previous_response_id", "conversation", "thread",
    "mcp_servers",
];

/// What loggers and SDKs add to a request.
const ADDED: &[&str] = &["id", "request_id", "user_id", "extra_headers"];

/// Every list of a request's members. A response may repeat any of them.
pub(super) const MEMBERS: [&[&str]; 6] = [
    GIVEN,
    openai_chat::REQUEST,
    openai_responses::REQUEST,
    anthropic::REQUEST,
    ADDED,
    time::MEMBERS,
];

pub(super) const SUBJECT: &[&str] = &["user", "user_id", "safety_identifier", "metadata/user_id"];

pub(crate) const SYSTEM_PROMPT: &str = "System prompt";
pub(super) const TOOLS: &str = "Tool definitions";

pub(crate) fn is_request(value: &Value) -> bool {
    let has_input = match &value["input"] {
        Value::Array(input) => input.iter().any(|item| has_any(item, &["role", "type", "id"])),
        Value::Null => value["prompt"].get("id").is_some() && !response::is_response(value),
        _ => has_any(
            value,
            &["model", "instructions", "prompt", "previous_response_id", "conversation"],
        ),
    };
    !has_any(value, &["type", "role"]) && (has_input || value["messages"].as_array().is_some())
}

/// The turns that a request sends. A bare array is all turns.
pub(super) fn history(request: &Value) -> &Value {
    request.get("messages").or(request.get("input")).unwrap_or(request)
}

/// Reads a request into the conversation that it continues, or else into a new one with these `labels`.
pub(crate) fn read(
    request: &Value,
    labels: Conversation,
    sink: &mut Sink,
) -> Result<ConversationId, crate::Error> {
    let conversation = enter(request, labels, sink);
    sink.time_from(request, time::MEMBERS);
    // An object that is also the response has its members checked as one.
    if !response::is_response(request) {
        sink.check_members(request, &[&MEMBERS[..], &[&["response"]]].concat());
    }
    held_elsewhere(request, sink)?;
    instructions(request, sink)?;
    settings(request, sink);
    if request.as_array().is_some() {
        turns(request, Origin::EXTERNAL, sink)?;
    }
    for key in ["messages", "input"] {
        turns(&request[key], Origin::EXTERNAL, sink).map_err(|error| error.within(key))?;
    }
    Ok(conversation)
}

/// Goes on with the conversation whose history the provider holds for this request, if the logs have
/// it. Otherwise begins one, with a gap for any such history.
pub(super) fn enter(request: &Value, labels: Conversation, sink: &mut Sink) -> ConversationId {
    let previous = name(request, &["previous_response_id", "thread/previous_message_id"]);
    let stored = name(request, &["conversation", "conversation/id"]);
    let stored_key = stored.as_ref().map(|id| sink.fingerprint(("conversation", id)));
    // A response is continued once. A second request from it is a branch, with turns of its own.
    let known = match &previous {
        Some(id) => sink.named.remove(&sink.fingerprint(("response", id))),
        None => stored_key.and_then(|key| sink.named.get(&key).copied()),
    };
    sink.file.running = None;
    if let Some(conversation) = known {
        sink.resume(conversation);
        return conversation;
    }
    let conversation = sink.begin(Conversation {
        session: labels.session.or_else(|| session::of(request)),
        subject: labels.subject.or_else(|| name(request, SUBJECT)),
        is_request: true,
        ..labels
    });
    sink.named.extend(stored_key.map(|key| (key, conversation)));
    sink.place = Place::History;
    if let Some(id) = previous.or(stored) {
        let origin = Origin { source: Some(&id), ..Origin::EXTERNAL.titled("earlier turns") };
        sink.gap(
            origin,
            "the provider holds the turns before this request, and the log lacks them",
        );
    }
    conversation
}

/// A stored prompt, skills and the tools of remote servers, which the request only names.
pub(crate) fn held_elsewhere(request: &Value, sink: &mut Sink) -> Outcome {
    let (prompt, place) = (&request["prompt"], std::mem::replace(&mut sink.place, Place::Setting));
    if is_present(prompt) && sink.has_changed("Stored prompt", prompt) {
        let origin = Origin::ATTACHMENT.titled("Stored prompt");
        sink.check_members(prompt, &[&["id", "version", "variables"]]);
        match prompt {
            Value::Object(_) => sink.pointer(origin.from(&prompt["id"])),
            text => sink.value(origin, text),
        }
        for (name, variable) in value::members(&prompt["variables"]) {
            message::part(variable, origin.titled(name), sink)?;
        }
    }
    for (path, title, id) in
        [("mcp_servers", "Remote tools", "name"), ("container/skills", "Skill", "skill_id")]
    {
        let named = at(request, path);
        if is_present(named) && sink.has_changed(title, named) {
            items(named)
                .iter()
                .for_each(|own| sink.pointer(Origin::ATTACHMENT.titled(title).from(&own[id])));
        }
    }
    sink.place = place;
    Ok(())
}

pub(super) fn instructions(request: &Value, sink: &mut Sink) -> Outcome {
    let origin = Origin::ATTACHMENT.titled(SYSTEM_PROMPT);
    let (system, instructions) = (&request["system"], &request["instructions"]);
    if !system.is_null() && sink.has_changed("system", system) {
        message::content(request, "system", origin, sink)?;
    }
    if !instructions.is_null() && sink.has_changed(SYSTEM_PROMPT, instructions) {
        turns(instructions, origin, sink).map_err(|error| error.within("instructions"))?;
    }
    Ok(())
}

/// Reads an array of turns, or text that stands for one from `origin`.
fn turns(turns: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    match turns {
        Value::Null => {}
        Value::String(_) | Value::Undecodable => sink.value(origin, turns),
        _ => each(turns, |turn| message::turn(turn, sink))?,
    }
    Ok(())
}

/// What is sent again with every request, and recorded when it changes.
pub(crate) fn settings(request: &Value, sink: &mut Sink) {
    setting(TOOLS, &request["tools"], sink);
    setting("Function definitions", &request["functions"], sink);
    let format = first(
        request,
        &["response_format", "text/format", "output_config/format", "output_format"],
    );
    if !matches!(kind(format), "text" | "json_object") {
        setting("Output format", format, sink);
    }
    setting("Predicted output", &request["prediction"], sink);
    let edits =
        items(at(request, "context_management/edits")).iter().chain([&request["compaction"]]);
    edits.for_each(|edit| setting("Instructions for summaries", &edit["instructions"], sink));
}

/// Records `value` as an attachment, unless the conversation's last one with this title was the same.
pub(crate) fn setting(title: &'static str, value: &Value, sink: &mut Sink) {
    let value = without_credentials(value);
    if is_present(&value) && sink.has_changed(title, &value) {
        let place = std::mem::replace(&mut sink.place, Place::Setting);
        sink.optional(Origin::ATTACHMENT.titled(title), &value);
        sink.place = place;
    }
}

/// Tool definitions without what only the provider sees: secrets for a tool's server, and cache marks.
pub(crate) fn without_credentials(definitions: &Value) -> Value {
    match definitions {
        Value::Array(all) => all.iter().map(without_credentials).collect(),
        Value::Object(object) => {
            let secrets: &[&str] = match kind(definitions) {
                "mcp" => &["authorization", "headers"],
                "allowlist" => &["domain_secrets"],
                _ => &[],
            };
            let mut kept = encoding::json::Object::new();
            for (key, member) in object.iter() {
                let is_cache_mark = key == "cache_control" && kind(member) == "ephemeral";
                if !is_cache_mark && !secrets.contains(&key) {
                    kept.insert(key, without_credentials(member));
                }
            }
            kept.into()
        }
        other => other.clone(),
    }
}
