//! One log record for each message, `gen_ai.ROLE.message`, and then `gen_ai.choice`.

use encoding::json::Value;

use super::{
    exchange::{Exchange, present},
    gen_ai::CAPTURE_OFF,
    record::Record,
};

const CHOICE: &str = "gen_ai.choice";
const NO_INPUT: &str = "the log records of the call's input did not arrive; see whether the agent's exporter \
    drops records, and raise OTEL_BLRP_MAX_QUEUE_SIZE there";

fn role(event: &Record) -> Option<&str> {
    event.name.strip_prefix("gen_ai.")?.strip_suffix(".message")
}

pub(super) fn is_event(record: &Record) -> bool {
    !record.is_span && (record.name == CHOICE || role(record).is_some())
}

pub(super) fn has_reply(events: &[&Record]) -> bool {
    events.iter().any(|event| event.name == CHOICE)
}

/// Whether they run from the opening of a conversation to a reply.
pub(super) fn are_whole(events: &[&Record]) -> bool {
    let first = events.first().and_then(|event| role(event));
    matches!(first, Some("system" | "developer" | "user")) && has_reply(events)
}

/// A log record has its fields in its body, and a span's event among its attributes.
fn fields(event: &Record) -> &Value {
    if event.body.is_null() { &event.attributes } else { &event.body }
}

/// A message as Chat Completions has it. An event leaves out a tool's empty result.
fn message(fields: &Value, role: &str, exchange: &mut Exchange) -> Value {
    let role = fields["role"].as_str().unwrap_or(role);
    let content = if fields.as_object().is_some() { &fields["content"] } else { fields };
    let content = if content.is_null() && role == "tool" { "".into() } else { content.clone() };
    let extra = match role {
        "tool" => ("tool_call_id", fields["id"].clone()),
        _ => ("tool_calls", exchange.given(&fields["tool_calls"])),
    };
    present([("role", role.into()), ("content", content), extra])
}

pub(super) fn read(events: &[&Record]) -> Exchange {
    let mut exchange = Exchange::default();
    let inputs = || events.iter().filter_map(|event| Some((fields(event), role(event)?)));
    let has_content = |fields: &Value| fields.as_str().is_some() || !fields["content"].is_null();
    if inputs().next().is_none() {
        exchange.gap(NO_INPUT);
    } else if !inputs().any(|(fields, _)| has_content(fields)) {
        exchange.gap(CAPTURE_OFF);
        return exchange;
    }
    exchange.input = inputs().map(|(fields, role)| message(fields, role, &mut exchange)).collect();
    let choices = events.iter().filter(|event| event.name == CHOICE);
    exchange.output = choices
        .map(|event| message(&fields(event)["message"], "assistant", &mut exchange))
        .collect();
    exchange
}
