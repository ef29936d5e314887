//! What a model wrote, in one form whatever the API, so that an echo of a part equals that part.
//!
//! Nulls, empty lists and labels go, since clients add and drop them. A tool's input is left alone.

use std::collections::HashSet;

use astp_context::ReplyPart;
use encoding::{
    json::{self, Value},
    object,
};

use super::lists::{Row, Sort};
use crate::value::*;

/// Where servers like OpenAI's put what a model thought before it wrote `content`.
pub(super) const REASONING: &[&str] =
    &["reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks"];

/// What else a model writes beside `content`, apart from calls.
pub(super) const ASIDES: &[&str] =
    &["annotations", "refusal", "audio", "images", "incomplete_content"];

pub(super) const CALLS: &[&str] = &["tool_calls", "function_call"];

/// The members that hold a tool's input.
const INPUTS: &[&str] = &["arguments", "input", "args", "rawInput", "env"];

/// The parts of a reply that `part` stands for.
pub(super) fn parts(row: &Row, part: &Value) -> Vec<ReplyPart> {
    match row.1 {
        Sort::Given(_) | Sort::Bookkeeping => Vec::new(),
        Sort::Words => words(text(first(part, &["text", "content"])), part),
        Sort::ToolCall => vec![ReplyPart::Other(tool_call(part))],
        Sort::Aside => vec![ReplyPart::Aside(listed_members(row, part))],
        _ => vec![ReplyPart::Other(listed_members(row, part))],
    }
}

/// `text`, and the citations of `part`. These quote what the model was given, which is an entry already.
pub(super) fn words(text: &str, part: &Value) -> Vec<ReplyPart> {
    let mut parts = Vec::new();
    if !text.is_empty() {
        parts.push(ReplyPart::Text(text.into()));
    }
    for key in ["citations", "annotations"] {
        let mut citations = items(&part[key]).to_vec();
        for citation in &mut citations {
            take(citation, "cited_text");
        }
        parts.extend(aside(key, &Value::Array(citations)));
    }
    parts
}

/// These members of `message`, which clients may leave out. Servers write one text under two names.
pub(super) fn asides(message: &Value, keys: &[&str]) -> Vec<ReplyPart> {
    let mut parts = Vec::new();
    for part in keys.iter().filter_map(|key| aside(key, &message[key])) {
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    parts
}

fn aside(key: &str, member: &Value) -> Option<ReplyPart> {
    Some(ReplyPart::Aside(match (key, member) {
        _ if !is_filled(member) => return None,
        ("reasoning" | "reasoning_content" | "thinking", Value::String(text)) => {
            object! { "type" => "reasoning", "text" => text }
        }
        _ => object! { "type" => key, key => without_absent(member) },
    }))
}

/// Adds the calls beside a message's content. Some frameworks have each among its `parts` too.
pub(super) fn add_tool_calls(message: &Value, parts: &mut Vec<ReplyPart>) {
    let mut known = HashSet::new();
    for part in parts.iter() {
        if let ReplyPart::Other(call) = part {
            known.extend(call["id"].as_str());
        }
    }
    let listed = CALLS.iter().flat_map(|key| one_or_more(&message[key]));
    let mut calls = Vec::from_iter(listed.filter(|call| is_present(call)).map(tool_call));
    calls.retain(|call| !call["id"].as_str().is_some_and(|id| known.contains(id)));
    parts.extend(calls.into_iter().map(ReplyPart::Other));
}

/// A call of a client's tool. Arguments that are JSON text are read, as clients write them anew.
fn tool_call(call: &Value) -> Value {
    let inner = [&call["function"], &call["custom"]].into_iter().find(|inner| is_present(inner));
    let function = inner.unwrap_or(call);
    let arguments = first(function, &["arguments", "input", "args"]);
    let is_json =
        !kind(call).starts_with("custom") && text(arguments).trim_start().starts_with('{');
    let parsed = if is_json { json::parse(text(arguments)).ok() } else { None };
    without_nulls([
        ("type", "tool_call".into()),
        ("id", first(call, &["call_id", "toolCallId", "id"]).clone()),
        ("name", first(function, &["name", "toolName"]).clone()),
        ("namespace", first(call, &["namespace", "toolset_name"]).clone()),
        ("arguments", parsed.unwrap_or_else(|| arguments.clone())),
        ("encrypted_arguments", call["encrypted_function_args"].clone()),
    ])
}

/// The type and name of `part`, and the members of its row that the model wrote.
fn listed_members(row: &Row, part: &Value) -> Value {
    let is_listed = |key: &str| matches!(key, "type" | "name") || row.2.contains(&key);
    let mut written = select(part, |key, _| is_listed(key) && key != "state");
    if let Sort::Holds(fetched, _) = row.1 {
        for path in fetched {
            take(&mut written, path);
        }
    }
    without_absent(&written)
}

fn without_absent(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_absent).collect(),
        Value::Object(object) => {
            let mut kept = Vec::new();
            for (key, member) in object.iter() {
                if INPUTS.contains(&key) && !member.is_null() {
                    kept.push((key, member.clone()));
                } else if !member.is_null() && member.as_array() != Some(&[]) {
                    kept.push((key, without_absent(member)));
                }
            }
            object_of(kept)
        }
        other => other.clone(),
    }
}
