//! `gen_ai.input.messages` and `gen_ai.output.messages`, on a span or on one log record.

use encoding::json::Value;

use super::{
    exchange::{DROPPED, Exchange, messages},
    record::Record,
};

pub(super) const DETAILS: &str = "gen_ai.client.inference.operation.details";
const INPUT: &str = "gen_ai.input.messages";

pub(super) const CAPTURE_OFF: &str = "content capture is off; in the agent, set \
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT to span_only with \
    OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or else to true and export logs too";
const PYDANTIC_OFF: &str =
    "content capture is off; give Pydantic AI's InstrumentationSettings include_content=True";
const OPENLLMETRY_OFF: &str =
    "content capture is off; set TRACELOOP_TRACE_CONTENT=true in the agent";
const OLD_DIALECT: &str = "its messages are in gen_ai.prompt, an old form that ctxseal does not read; \
    upgrade the agent's instrumentation to one that writes gen_ai.input.messages";

pub(super) fn is_call(record: &Record) -> bool {
    let attributes = &record.attributes;
    match attributes["gen_ai.operation.name"].as_str().or(attributes["llm.request.type"].as_str()) {
        Some(operation) => {
            matches!(operation, "chat" | "text_completion" | "generate_content" | "completion")
        }
        None => has_input(record),
    }
}

pub(super) fn has_input(record: &Record) -> bool {
    !record.attributes[INPUT].is_null()
}

/// A span with no input looks the same whether capture is off or its content went to log records.
pub(super) fn is_final(record: &Record) -> bool {
    has_input(record) || !record.is_span || why_empty(record) != CAPTURE_OFF
}

fn why_empty(record: &Record) -> &'static str {
    let has = |key| !record.attributes[key].is_null();
    if record.scope == "pydantic-ai" {
        PYDANTIC_OFF
    } else if has("gen_ai.prompt") || has("gen_ai.prompt.0.content") {
        OLD_DIALECT
    } else if has("gen_ai.is_streaming") {
        OPENLLMETRY_OFF
    } else {
        CAPTURE_OFF
    }
}

pub(super) fn read(record: &Record, exchange: &mut Exchange) {
    let attributes = &record.attributes;
    let input = messages(exchange.given(&attributes[INPUT]), "user");
    let output = messages(exchange.written(&attributes["gen_ai.output.messages"]), "assistant");
    if record.has_dropped_attributes {
        exchange.gap(DROPPED);
    } else if !has_input(record) || is_hollow(&input) {
        return exchange.gap(why_empty(record));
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
