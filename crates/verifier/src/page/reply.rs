//! An agent's message that is more than text: what it said, and which tools it called.
//!
//! It is cut up as text, since a parsed number would lose digits and a parsed object its order.

use encoding::json::{self, Value};

use super::json::unquoted;

/// What was said, a call with its arguments, or anything else as JSON.
pub(super) struct Part {
    pub caption: Option<String>,
    pub text: String,
}

/// Members that only label a message or a part. They remain in its exact text.
const LABELS: &[&str] =
    &["role", "type", "id", "call_id", "toolCallId", "index", "model", "usage", "stop_reason"];

/// The parts of `text`, if it is a message in the shape of a model's API. Nothing else is left out:
/// what is not understood becomes JSON.
pub(super) fn parts(text: &str) -> Option<Vec<Part>> {
    json::parse(text).ok().filter(is_from_an_api)?;
    let mut parts = Vec::new();
    add(text.trim_start(), &mut parts);
    Some(parts).filter(|parts| !parts.is_empty())
}

/// An agent may answer in JSON of its making, whose `type`, `id` or `model` is then part of the answer.
fn is_from_an_api(message: &Value) -> bool {
    let kind = message["type"].as_str().unwrap_or_default();
    let is_a_call = kind.ends_with("_call") || kind.ends_with("tool_use") || kind == "tool-call";
    message["role"].as_str() == Some("assistant") || is_a_call && message.get("name").is_some()
}

/// `text` is valid JSON.
fn add(text: &str, parts: &mut Vec<Part>) {
    if text.starts_with('{') {
        object(json::members(text).unwrap_or_default(), parts);
    } else if text.starts_with('[') {
        for item in json::items(text).unwrap_or_default() {
            add(item, parts);
        }
    } else if !matches!(text, "null" | r#""""#) {
        parts.push(Part { caption: None, text: unquoted(text) });
    }
}

fn object(mut members: Vec<(String, &str)>, parts: &mut Vec<Part>) {
    let kind = find(&members, &["type"]).map(|at| unquoted(members[at].1)).unwrap_or_default();
    // Thinking, for one, has text too, and must not pass for what was said.
    let is_said = matches!(&*kind, "" | "message" | "function" | "text" | "output_text");
    let call = take_call(&mut members);
    let is_unknown = !is_said && call.is_none();
    if let Some(call) = call {
        parts.push(call);
    } else if is_said {
        for key in ["text", "content", "parts", "tool_calls", "function", "function_call"] {
            if let Some(at) = find(&members, &[key]) {
                add(members.remove(at).1, parts);
            }
        }
    }
    members.retain(|(key, text)| {
        let is_usual = key == "status" && *text == r#""completed""#;
        !LABELS.contains(&&**key) && !is_usual && !matches!(*text, "null" | "[]")
    });
    if is_unknown || !members.is_empty() {
        let caption = if is_said {
            "Also in this message".into()
        } else {
            format!("Part of the kind {kind}")
        };
        let rest = members.into_iter().map(|(key, text)| format!("{}:{text}", Value::from(key)));
        let text = format!("{{{}}}", Vec::from_iter(rest).join(","));
        parts.push(Part { caption: Some(caption), text });
    }
}

fn take_call(members: &mut Vec<(String, &str)>) -> Option<Part> {
    let name = find(members, &["name", "toolName"])?;
    let arguments = find(members, &["arguments", "input", "args"])?;
    let caption = format!("Calls {}", unquoted(members[name].1));
    let call = Part { caption: Some(caption), text: unquoted(members[arguments].1) };
    members.remove(name.max(arguments));
    members.remove(name.min(arguments));
    Some(call)
}

/// The position of the first of `keys` that is there.
fn find(members: &[(String, &str)], keys: &[&str]) -> Option<usize> {
    keys.iter().find_map(|key| members.iter().position(|(name, _)| name == key))
}
