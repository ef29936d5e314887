//! `gen_ai.input.messages` and `gen_ai.output.messages`, on a span or on one log record.

use encoding::json::Value;

use super::{
    exchange::{DROPPED, Exchange, HELD_BY_PROVIDER, messages},
    record::Record,
};
use crate::value::{first, is_present};

pub(super) const DETAILS: &str = "gen_ai.client.inference.operation.details";
const INPUT: &str = "gen_ai.input.messages";
const OUTPUT: &str = "gen_ai.output.messages";

pub(super) const CAPTURE_OFF: &str = "content capture is off; in the agent, set \
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to span_only with \
    OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or else to true and export logs too";
const PYDANTIC_OFF: &str =
    "content capture is off; give Pydantic AI's InstrumentationSettings include_content=True";
const OPENLLMETRY_OFF: &str =
    "content capture is off; set TRACELOOP_TRACE_CONTENT=true in the agent";
const OLD_DIALECT: &str = "its messages are in gen_ai.prompt, an old form that ctxseal does not read; \
    upgrade the agent's instrumentation to one that writes gen_ai.input.messages";
const NO_OUTPUT: &str = "the call ended well, but has no gen_ai.output.messages";

/// Words in the names of operations that may have messages and a model, and are no call to it.
#[rustfmt::skip]
const NO_CALLS: &[&str] = &[
    "agent", "tool", "workflow", "task", "step", "plan", "chain", "memory", "retriev", "embed", "rank",
    "moderat", "guardrail", "eval",
];

pub(super) fn is_call(record: &Record) -> bool {
    let attributes = &record.attributes;
    let names_model = !attributes["gen_ai.request.model"].is_null();
    let is_to_a_model = names_model && (has_input(record) || is_old(record));
    let operation = first(
        attributes,
        &["gen_ai.operation.name", "llm.request.type", "openinference.span.kind"],
    );
    match operation.as_str().map(str::to_ascii_lowercase).as_deref() {
        Some("chat" | "text_completion" | "generate_content" | "completion") => true,
        None | Some("llm") => has_input(record) || is_to_a_model,
        // The convention allows other names, such as `acompletion` or `responses`.
        Some(other) => is_to_a_model && !NO_CALLS.iter().any(|word| other.contains(word)),
    }
}

fn is_old(record: &Record) -> bool {
    !first(&record.attributes, &["gen_ai.prompt", "gen_ai.prompt.0.content"]).is_null()
}

pub(super) fn has_input(record: &Record) -> bool {
    !record.attributes[INPUT].is_null()
}

/// A span with no input looks the same whether capture is off or its content went to log records.
pub(super) fn is_final(record: &Record) -> bool {
    has_input(record) || !record.is_span || why_empty(record) != CAPTURE_OFF
}

fn why_empty(record: &Record) -> &'static str {
    if record.scope == "pydantic-ai" {
        PYDANTIC_OFF
    } else if is_old(record) {
        OLD_DIALECT
    } else if !record.attributes["gen_ai.is_streaming"].is_null() {
        OPENLLMETRY_OFF
    } else {
        CAPTURE_OFF
    }
}

pub(super) fn read(record: &Record, exchange: &mut Exchange) {
    let attributes = &record.attributes;
    let input = messages(exchange.given(&attributes[INPUT]), "user");
    let output = messages(exchange.written(&attributes[OUTPUT]), "assistant");
    if record.has_dropped_attributes {
        exchange.gap(DROPPED);
    } else if !has_input(record) || is_hollow(&input) {
        return exchange.gap(why_empty(record));
    }
    let previous = ["gen_ai.request.previous_response.id", "gen_ai.request.previous_response_id"];
    if !first(attributes, &previous).is_null() {
        exchange.gap(HELD_BY_PROVIDER);
    }
    let has_ended_well = is_present(&attributes["gen_ai.response.finish_reasons"])
        && attributes["error.type"].is_null();
    if has_ended_well && attributes[OUTPUT].is_null() {
        exchange.lost_reply = Some(NO_OUTPUT);
    }
    (exchange.input, exchange.output) = (input, output);
    exchange.system = exchange.given(&attributes["gen_ai.system_instructions"]);
    exchange.tools(&attributes["gen_ai.tool.definitions"]);
}

/// With capture off, some instrumentations still send the outline of each message.
fn is_hollow(messages: &[Value]) -> bool {
    let parts = messages.iter().filter_map(|message| message["parts"].as_array()).flatten();
    let mut texts = parts.filter(|part| part["type"].as_str() == Some("text")).peekable();
    texts.peek().is_some() && texts.all(|text| text.get("content").or(text.get("text")).is_none())
}
