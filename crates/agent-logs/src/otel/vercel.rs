//! The Vercel AI SDK's `experimental_telemetry`.

use encoding::{json::Value, object};

use super::{
    exchange::{CUT_SHORT, DROPPED, Exchange, messages},
    record::Record,
};

const INPUTS_OFF: &str = "content capture is off; leave recordInputs on in experimental_telemetry";
const OUTPUTS_OFF: &str =
    "content capture is off; leave recordOutputs on in experimental_telemetry";

pub(super) fn is_call(record: &Record) -> bool {
    let operation = record.attributes["ai.operationId"].as_str().unwrap_or(&record.name);
    operation.starts_with("ai.")
        && (operation.ends_with(".doGenerate") || operation.ends_with(".doStream"))
}

pub(super) fn read(record: &Record, exchange: &mut Exchange) {
    let attributes = &record.attributes;
    let prompt = &attributes["ai.prompt.messages"];
    if record.has_dropped_attributes {
        exchange.gap(DROPPED);
    } else if prompt.is_null() {
        exchange.gap(INPUTS_OFF);
    }
    exchange.input = messages(exchange.given(prompt), "user");
    exchange.tools(&attributes["ai.prompt.tools"]);

    // The reply is put together as the SDK will repeat it in the next prompt.
    let mut parts = Vec::new();
    let tool_calls = exchange.written(&attributes["ai.response.toolCalls"]);
    for (key, kind) in [
        ("ai.response.reasoning", "reasoning"),
        ("ai.response.text", "text"),
        ("ai.response.object", "text"),
    ] {
        let text = &attributes[key];
        if exchange.is_cut(text) {
            exchange.lost_reply = Some(CUT_SHORT);
        } else if text.as_str().is_some_and(|text| !text.is_empty()) {
            parts.push(object! { "type" => kind, "text" => text.clone() });
        }
    }
    for mut call in messages(tool_calls, "assistant") {
        if let Value::Object(members) = &mut call {
            members.insert("type", "tool-call");
        }
        parts.push(call);
    }
    let has_ended =
        attributes["ai.response.finishReason"].as_str().is_some_and(|reason| reason != "error");
    if parts.is_empty() && has_ended && attributes["ai.response.text"].is_null() {
        exchange.lost_reply.get_or_insert(OUTPUTS_OFF);
    }
    if !parts.is_empty() && exchange.lost_reply.is_none() {
        exchange.output.push(object! { "role" => "assistant", "content" => Value::Array(parts) });
    }
}
