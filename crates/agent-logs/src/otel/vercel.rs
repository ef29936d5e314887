//! The Vercel AI SDK's `experimental_telemetry`, up to its version 6.

use encoding::{json::Value, object};

use super::{
    bodies::{Bodies, CUT_SHORT, DROPPED, choices, messages},
    record::Record,
};
use crate::{
    value::*,
    warning::{Cause, Loss},
};

const INPUTS_OFF: Loss = Loss(
    Cause::CaptureOff,
    "content capture is off; leave recordInputs on in experimental_telemetry",
);
const OUTPUTS_OFF: Loss = Loss(
    Cause::CaptureOff,
    "content capture is off; leave recordOutputs on in experimental_telemetry",
);

pub(super) fn is_call(record: &Record) -> bool {
    let operation = record.attributes["ai.operationId"].as_str().unwrap_or(&record.name);
    operation.starts_with("ai.")
        && (operation.ends_with(".doGenerate") || operation.ends_with(".doStream"))
}

pub(super) fn read(record: &Record) -> Bodies {
    let attributes = &record.attributes;
    let prompt = &attributes["ai.prompt.messages"];
    let mut bodies = Bodies::default();
    if record.has_dropped_attributes {
        bodies.lose(DROPPED);
    } else if prompt.is_null() {
        bodies.lose(INPUTS_OFF);
    }
    let input = messages(bodies.given(prompt), "user");
    bodies.set("messages", Value::Array(input));
    bodies.set_tools(&attributes["ai.prompt.tools"]);
    let tool_choice = bodies.given(&attributes["ai.prompt.toolChoice"]);
    bodies.set("tool_choice", tool_choice);

    // The reply is put together as the SDK will repeat it in the next prompt.
    let tool_calls = bodies.written(&attributes["ai.response.toolCalls"]);
    let mut parts = Vec::new();
    for (key, kind) in [("reasoning", "reasoning"), ("text", "text"), ("object", "text")] {
        let text = &attributes[&*format!("ai.response.{key}")];
        if bodies.is_cut(text) {
            bodies.lost_reply = Some(CUT_SHORT);
        }
        if is_filled(text) {
            parts.push(object! { "type" => kind, "text" => text.clone() });
        }
    }
    for mut call in into_items(tool_calls) {
        set(&mut call, "type", "tool-call");
        take(&mut call, "toolCallType");
        parts.push(call);
    }
    if parts.is_empty() && attributes["ai.response.text"].is_null() {
        bodies.lost_reply.get_or_insert(OUTPUTS_OFF);
    } else {
        bodies.response =
            choices(vec![object! { "role" => "assistant", "content" => Value::Array(parts) }]);
    }
    bodies
}
