//! `gen_ai.input.messages` and `gen_ai.output.messages`, on a span or on one log record.

use encoding::json::Value;

use super::{
    bodies::{Bodies, DROPPED, choices, messages},
    record::Record,
};
use crate::{
    value::*,
    warning::{Cause, Loss},
};

pub(super) const DETAILS: &str = "gen_ai.client.inference.operation.details";
pub(super) const INPUT: &str = "gen_ai.input.messages";
const OUTPUT: &str = "gen_ai.output.messages";

pub(super) const CAPTURE_OFF: Loss = Loss(
    Cause::CaptureOff,
    "content capture is off; in the agent, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to span_only \
     with OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or else to true and export logs too",
);

/// The instrumentations that have another setting, by the start of their scope's name.
const SETTINGS: &[(&str, &str)] = &[
    (
        "pydantic-ai",
        "content capture is off; give Pydantic AI's InstrumentationSettings include_content=True",
    ),
    ("litellm", "content capture is off; see LiteLLM's `turn_off_message_logging`"),
    (
        "com.anthropic.sdk",
        "content capture is off; set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content",
    ),
    ("gen_ai", "content capture is off; leave the AI SDK's recordInputs and recordOutputs on"),
];
const OPENLLMETRY_OFF: &str =
    "content capture is off; set TRACELOOP_TRACE_CONTENT=true in the agent";

const ONLY_THE_REPLY: Loss = Loss(
    Cause::MissingRequest,
    "the span has the reply and no gen_ai.input.messages, so its instrumentation failed to write them, as some \
     do for a list of parts; upgrade it, or record the agent with `ctxseal run`",
);
const EMPTIED: Loss =
    Loss(Cause::EmptyTurn, "gen_ai.input.messages is empty; its instrumentation dropped them");
const NO_OUTPUT: Loss =
    Loss(Cause::MissingReply, "the call ended well, but has no gen_ai.output.messages");

pub(super) fn has_input(record: &Record) -> bool {
    !record.attributes[INPUT].is_null()
}

pub(super) fn has_attributes(record: &Record) -> bool {
    members(&record.attributes)
        .any(|(key, _)| key.starts_with("gen_ai.") || key == "llm.request.type")
}

/// A span with no input looks the same whether capture is off or its content went to log records.
pub(super) fn is_final(record: &Record) -> bool {
    has_input(record)
        || !record.is_span
        || !record.attributes[OUTPUT].is_null()
        || why_empty(record) != CAPTURE_OFF
}

fn why_empty(record: &Record) -> Loss<'static> {
    match SETTINGS.iter().find(|(scope, _)| record.scope.starts_with(scope)) {
        Some((_, why)) => Loss(Cause::CaptureOff, why),
        None if !record.attributes["gen_ai.is_streaming"].is_null() => {
            Loss(Cause::CaptureOff, OPENLLMETRY_OFF)
        }
        None => CAPTURE_OFF,
    }
}

pub(super) fn read(record: &Record) -> Bodies {
    let attributes = &record.attributes;
    let mut bodies = Bodies::default();
    let input = messages(bodies.given(&attributes[INPUT]), "user");
    let output = messages(bodies.written(&attributes[OUTPUT]), "assistant");
    if is_hollow(&input) {
        bodies.lose(why_empty(record));
        return bodies;
    }
    let names_history = !first(attributes, PREVIOUS_RESPONSE).is_null();
    if record.has_dropped_attributes {
        bodies.lose(DROPPED);
    } else if !has_input(record) && attributes["gen_ai.input.messages_ref"].is_null() {
        bodies.lose(if attributes[OUTPUT].is_null() { why_empty(record) } else { ONLY_THE_REPLY });
    } else if has_input(record) && input.is_empty() && bodies.losses.is_empty() && !names_history {
        bodies.lose(EMPTIED);
    }
    if has_input(record) && attributes[OUTPUT].is_null() {
        bodies.lost_reply = Some(NO_OUTPUT);
    }
    bodies.set("messages", Value::Array(input));
    bodies.response = choices(output);
    bodies
}

pub(super) const PREVIOUS_RESPONSE: &[&str] =
    &["gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id"];

/// With capture off, some instrumentations still send the outline of each message.
fn is_hollow(messages: &[Value]) -> bool {
    let parts = messages.iter().flat_map(|message| items(&message["parts"]));
    let mut texts = parts.filter(|part| kind(part) == "text").peekable();
    texts.peek().is_some() && texts.all(|text| first(text, &["content", "text"]).is_null())
}
