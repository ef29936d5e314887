//! What a model wrote, in one form whatever the API, so that an echo of a part equals that part.
//!
//! Nulls, empty lists and labels go, since clients add and drop them. A tool's input is left alone.

use astp_context::ReplyPart;
use encoding::{
    json::{self, Value},
    object,
};

use super::table::{Row, Sort};
use crate::value::{
    self, first, is_filled, is_present, items, kind, members, object_of, without_nulls,
};

/// The members that hold a tool's input.
const INPUTS: &[&str] = &["arguments", "input", "args", "rawInput", "env"];

/// The parts of a reply that `part` stands for.
pub(super) fn parts(row: &Row, part: &Value) -> Vec<ReplyPart> {
    match row.1 {
        Sort::Words => words(part),
        Sort::ToolCall => vec![tool_call(part)],
        Sort::Aside => vec![ReplyPart::Aside(listed_members(row, part))],
        _ => vec![ReplyPart::Other(listed_members(row, part))],
    }
}

/// Text, and then its citations. These quote what the model was given, which has an entry of its own.
fn words(part: &Value) -> Vec<ReplyPart> {
    let text = value::text(first(part, &["text", "content"]));
    let mut parts = Vec::new();
    if !text.is_empty() {
        parts.push(ReplyPart::Text(text.into()));
    }
    for key in ["citations", "annotations"] {
        let mut citations = items(&part[key]).to_vec();
        for citation in &mut citations {
            value::take(citation, "cited_text");
        }
        parts.extend(aside(key, &Value::Array(citations)));
    }
    parts
}

/// A member of a message that clients may leave out, as a part.
pub(super) fn aside(key: &str, member: &Value) -> Option<ReplyPart> {
    if !is_filled(member) {
        return None;
    }
    let part = match (key, member) {
        ("reasoning" | "reasoning_content" | "thinking", Value::String(_)) => {
            object! { "type" => "reasoning", "text" => member.clone() }
        }
        _ => object! { "type" => key, key => without_absent(member) },
    };
    Some(ReplyPart::Aside(part))
}

/// A call of a client's tool. Arguments that are JSON text are read, as clients write them anew.
pub(super) fn tool_call(call: &Value) -> ReplyPart {
    let function = [&call["function"], &call["custom"]].into_iter().find(|inner| is_present(inner));
    let function = function.unwrap_or(call);
    let arguments = first(function, &["arguments", "input", "args"]);
    let is_free_text = kind(call).starts_with("custom");
    let parsed =
        arguments.as_str().filter(|_| !is_free_text).and_then(|text| json::parse(text).ok());
    let parsed = parsed.filter(|parsed| parsed.as_object().is_some());
    ReplyPart::Other(without_nulls([
        ("type", "tool_call".into()),
        ("id", first(call, &["call_id", "toolCallId", "id"]).clone()),
        ("name", first(function, &["name", "toolName"]).clone()),
        ("namespace", first(call, &["namespace", "toolset_name"]).clone()),
        ("arguments", parsed.unwrap_or_else(|| arguments.clone())),
        ("encrypted_arguments", call["encrypted_function_args"].clone()),
    ]))
}

/// The type and name of `part`, and the members of its row that the model wrote.
fn listed_members(row: &Row, part: &Value) -> Value {
    let is_listed = |key: &str| matches!(key, "type" | "name") || row.2.contains(&key);
    let listed = members(part).filter(|(key, _)| is_listed(key) && *key != "state");
    let mut written = object_of(listed.map(|(key, member)| (key, member.clone())));
    if let Sort::Holds(fetched, _) = row.1 {
        for path in fetched {
            value::take(&mut written, path);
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
