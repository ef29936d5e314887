//! One log record or span event for each message, `gen_ai.ROLE.message`, and then `gen_ai.choice`.

use std::collections::HashSet;

use encoding::json::Value;

use super::{
    account::{Account, DROPPED, choices},
    gen_ai::CAPTURE_OFF,
    record::Record,
};
use crate::{
    message,
    value::{embedded_json, has_any, items, set, text, without_nulls},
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
fn fields(event: &Record, account: &mut Account) -> Value {
    let holder = event.attributes.get("gen_ai.event.content").unwrap_or(&event.attributes);
    let holder = if event.body.is_null() { holder } else { &event.body };
    let is_fields = |fields: &Value| has_any(fields, &["role", "content", "message", "tool_calls"]);
    let mut fields =
        account.decode(holder).ok().filter(is_fields).unwrap_or_else(|| holder.clone());
    // An attribute cannot be structured, so a list of parts is JSON there.
    for key in ["content", "message"] {
        let is_parts =
            |parts: &Value| !items(parts).is_empty() && items(parts).iter().all(message::is_part);
        if event.body.is_null() && embedded_json(&fields[key]).as_ref().is_some_and(is_parts) {
            let parts = account.given(&fields[key]);
            set(&mut fields, key, parts);
        }
    }
    fields
}

/// A message as Chat Completions has it. An event leaves out a tool's empty result.
fn as_message(fields: &Value, role: &str, account: &mut Account) -> Value {
    let role = fields["role"].as_str().unwrap_or(role);
    let content = if fields.as_object().is_some() { &fields["content"] } else { fields };
    let content = if content.is_null() && role == "tool" { "".into() } else { content.clone() };
    let extra = match role {
        "tool" => ("tool_call_id", fields.get("id").unwrap_or(&fields["tool_call_id"]).clone()),
        _ => ("tool_calls", account.given(&fields["tool_calls"])),
    };
    without_nulls([("role", role.into()), ("content", content), extra])
}

pub(super) fn read(events: &[&Record]) -> Account {
    let mut account = Account::default();
    let mut input = Vec::new();
    let mut output = Vec::new();
    for event in events {
        let fields = fields(event, &mut account);
        match role(event) {
            Some(role) => input.push(as_message(&fields, role, &mut account)),
            None => {
                let mut message = as_message(&fields["message"], "assistant", &mut account);
                set(&mut message, "finish_reason", fields["finish_reason"].clone());
                output.push(message);
            }
        }
    }
    let has_content =
        |message: &Value| !message["content"].is_null() && text(&message["role"]) != "tool";
    if !input.is_empty() && !input.iter().any(has_content) && opens_a_conversation(events) {
        account.lose(CAPTURE_OFF);
        return account;
    }
    if events.iter().any(|event| event.has_dropped_attributes) {
        account.lose(DROPPED);
    } else if input.is_empty() || text(&input[0]["role"]) == "tool" {
        account.lose(NO_INPUT);
    }
    if output.is_empty() {
        account.lost_reply = Some(NO_CHOICE);
    }

    // Bedrock's instrumentation has a result twice: as a tool's message, and as a block of the user's.
    let blocks = input
        .iter()
        .filter(|message| text(&message["role"]) == "user")
        .flat_map(|user| items(&user["content"]));
    let results: HashSet<String> = blocks
        .filter_map(|block| block["toolResult"]["toolUseId"].as_str())
        .map(String::from)
        .collect();
    input.retain(|message| !results.contains(text(&message["tool_call_id"])));
    account.set("messages", Value::Array(input));
    account.response = choices(&Value::Array(output));
    account
}
