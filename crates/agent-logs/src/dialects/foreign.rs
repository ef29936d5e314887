//! Dialects that we know and do not read. Each would be half read, so it is refused by name.

use encoding::json::Value;

use crate::{
    Error,
    sink::Sink,
    table::Outcome,
    value::{has_any, items, kind, role},
};

type Test = fn(&Value) -> bool;

/// Known by a top-level value.
const LINES: &[(&str, Test)] = &[
    ("Gemini CLI", |line| has_any(line, &["projectHash", "$set"]) || kind(line) == "gemini"),
    ("Gemini CLI", |line| kind(line) == "init" && line.get("session_id").is_some()),
    ("the Gemini API", |line| {
        items(&line["contents"]).iter().any(|own| own.get("parts").is_some())
    }),
    ("the Gemini API", |line| line["candidates"].as_array().is_some()),
    ("Amazon Bedrock Converse", |line| {
        line.get("stopReason").and(line["output"].get("message")).is_some()
    }),
    ("Amazon Bedrock's invocation log", |line| {
        line["schemaType"].as_str() == Some("ModelInvocationLog")
    }),
    ("Cursor", |line| line.get("role").is_some() && line["message"].get("content").is_some()),
    ("`codex exec --json`, which omits the prompts", |line| kind(line) == "thread.started"),
    ("GitHub Copilot CLI", |line| kind(line) == "session.start"),
    ("ShareGPT", |line| items(&line["conversations"]).iter().any(|own| own.get("from").is_some())),
    ("a console exporter (not OTLP)", |line| {
        line["context"].get("span_id").is_some() && line.get("attributes").is_some()
    }),
    ("Jaeger (not OTLP)", |line| {
        items(&line["data"]).iter().any(|own| own.get("traceID").is_some())
    }),
    ("MCP saved with Python's member names, not by_alias=True", |line| {
        line.get("content").is_some() && has_any(line, &["structured_content", "result_type"])
    }),
];

/// Known by a message, which may also be a top-level value.
const MESSAGES: &[(&str, Test)] = &[
    ("LangChain", |message| {
        matches!(kind(message), "human" | "ai") || has_any(message, &["lc", "additional_kwargs"])
    }),
    ("Pydantic AI", |message| has_untyped(&message["parts"], &["part_kind"])),
    ("the Gemini API", |message| {
        role(message) == "model" || has_untyped(&message["parts"], &["text", "functionResponse"])
    }),
    ("Amazon Bedrock Converse", |message| {
        matches!(role(message), "user" | "assistant")
            && has_untyped(&message["content"], &["text", "toolUse", "toolResult"])
    }),
];

/// Whether one of these `parts` has no `type`, but one of these members.
fn has_untyped(parts: &Value, keys: &[&str]) -> bool {
    items(parts).iter().any(|part| part.get("type").is_none() && has_any(part, keys))
}

fn refuse(tests: &[(&'static str, Test)], value: &Value, sink: &Sink) -> Outcome {
    let found = tests.iter().find(|(_, test)| test(value));
    found.map_or(Ok(()), |(dialect, _)| Err(Error::Foreign { line: sink.line, dialect }))
}

pub(crate) fn refuse_line(line: &Value, sink: &Sink) -> Outcome {
    refuse(LINES, line, sink).and_then(|()| refuse_message(line, sink))
}

pub(crate) fn is_message(message: &Value) -> bool {
    MESSAGES.iter().any(|(_, test)| test(message))
}

pub(crate) fn refuse_message(message: &Value, sink: &Sink) -> Outcome {
    refuse(MESSAGES, message, sink)
}
