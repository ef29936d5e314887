//! One log record or span event for each message, `gen_ai.ROLE.message`, and then `gen_ai.choice`.

use std::collections::HashSet;

use encoding::json::Value;

use super::{
    bodies::{Bodies, DROPPED, choices, embedded_parts},
    gen_ai::CAPTURE_OFF,
    record::Record,
};
use crate::{
    value::*,
    warning::{Cause, Loss},
};

const CHOICE: &str = "gen_ai.choice";
const NO_INPUT: Loss = Loss(
    Cause::Dropped,
    "the log records of the call's input did not all arrive; see whether the agent's exporter drops records, \
     and raise OTEL_BLRP_MAX_QUEUE_SIZE there",
);
const NO_CHOICE: Loss = Loss(
    Cause::MissingReply,
    "no gen_ai.choice record arrived; see whether the exporter drops records",
);

fn role(event: &Record) -> Option<&str> {
    event.name.strip_prefix("gen_ai.")?.strip_suffix(".message")
}

pub(super) fn is_event(record: &Record) -> bool {
    !record.is_span && (is_reply(record) || role(record).is_some())
}

pub(super) fn is_reply(event: &Record) -> bool {
    event.name == CHOICE
}

fn opens_a_conversation(events: &[&Record]) -> bool {
    matches!(events.first().and_then(|event| role(event)), Some("system" | "developer" | "user"))
}

/// Whether they run from the opening of a conversation to a reply.
pub(super) fn are_whole(events: &[&Record]) -> bool {
    opens_a_conversation(events) && events.iter().any(|event| is_reply(event))
}

/// A log record has its fields in its body, and a span's event among its attributes. Some write them as JSON.
fn fields(event: &Record, bodies: &mut Bodies) -> Value {
    let holder = event.attributes.get("gen_ai.event.content").unwrap_or(&event.attributes);
    let holder = if event.body.is_null() { holder } else { &event.body };
    let is_fields = |fields: &Value| has_any(fields, &["role", "content", "message", "tool_calls"]);
    let mut fields = bodies.decode(holder).ok().filter(is_fields).unwrap_or_else(|| holder.clone());
    for key in ["content", "message"] {
        if event.body.is_null()
            && let Some(parts) = embedded_parts(&fields[key])
        {
            set(&mut fields, key, parts);
        }
    }
    fields
}

/// A message as Chat Completions has it. An event leaves out a tool's empty result.
fn as_message(fields: &Value, role: &str, bodies: &mut Bodies) -> Value {
    let role = fields["role"].as_str().unwrap_or(role);
    let content = if fields.as_object().is_some() { &fields["content"] } else { fields };
    let content = if content.is_null() && role == "tool" { "".into() } else { content.clone() };
    let extra = match role {
        "tool" => ("tool_call_id", fields.get("id").unwrap_or(&fields["tool_call_id"]).clone()),
        _ => ("tool_calls", bodies.given(&fields["tool_calls"])),
    };
    without_nulls([("role", role.into()), ("content", content), extra])
}

pub(super) fn read(events: &[&Record]) -> Bodies {
    let mut bodies = Bodies::default();
    let mut input = Vec::new();
    let mut output = Vec::new();
    for event in events {
        let fields = fields(event, &mut bodies);
        match role(event) {
            Some(role) => input.push(as_message(&fields, role, &mut bodies)),
            None => {
                let mut message = as_message(&fields["message"], "assistant", &mut bodies);
                set(&mut message, "finish_reason", fields["finish_reason"].clone());
                output.push(message);
            }
        }
    }
    let has_content =
        |message: &Value| !message["content"].is_null() && text(&message["role"]) != "tool";
    if !input.is_empty() && !input.iter().any(has_content) && opens_a_conversation(events) {
        bodies.lose(CAPTURE_OFF);
        return bodies;
    }
    if events.iter().any(|event| event.has_dropped_attributes) {
        bodies.lose(DROPPED);
    } else if input.is_empty() || text(&input[0]["role"]) == "tool" {
        bodies.lose(NO_INPUT);
    }
    if output.is_empty() {
        bodies.lost_reply = Some(NO_CHOICE);
    }

    // Bedrock's instrumentation has a result twice: as a tool's message, and as a block of the user's.
    let mut results = HashSet::new();
    for block in input.iter().flat_map(|message| items(&message["content"])) {
        results.extend(name(block, &["toolResult/toolUseId"]));
    }
    input.retain(|message| !results.contains(text(&message["tool_call_id"])));
    bodies.set("messages", Value::Array(input));
    bodies.response = choices(output);
    bodies
}
