//! Gemini's `Content`. A `Part` has no `type`, and its members may be in camel case or snake case.

use encoding::{json::Value, object};

use super::{losses::placeholder, parts::standard_base64};
use crate::value::*;

/// Members whose members are a tool's or a user's, and keep their spelling.
#[rustfmt::skip]
const VERBATIM: &[&str] = &[
    "args", "response", "parameters", "parametersJsonSchema", "responseSchema", "responseJsonSchema", "labels",
];

/// Members that only say how to treat the content beside them.
const SETTINGS: &[&str] = &["role", "videoMetadata", "mediaResolution", "partMetadata"];

/// Whether `message` is a `Content`.
pub(crate) fn is_content(message: &Value) -> bool {
    let parts = one_or_more(&message["parts"]);
    let is_part = |part: &Value| {
        part.as_object().is_some() && !has_any(part, &["type", "part_kind", "content"])
    };
    !parts.is_empty() && parts.iter().all(is_part)
}

/// `value` with Google's members in camel case, as they are on the wire.
pub(crate) fn in_camel_case(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(in_camel_case).collect(),
        Value::Object(object) => object_of(object.iter().map(|(key, member)| {
            let key = camel_case(key);
            let is_verbatim = VERBATIM.contains(&key.as_str());
            (key, if is_verbatim { member.clone() } else { in_camel_case(member) })
        })),
        other => other.clone(),
    }
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let mut joined = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.push_str(letters.as_str());
    }
    joined
}

/// The messages of `contents`. A client may send a streamed reply back as one turn for each chunk.
pub(crate) fn turns(contents: &Value) -> Vec<Value> {
    let mut turns = Vec::new();
    let is_one_reply =
        |left: &Value, right: &Value| role(left) == "model" && role(right) == "model";
    for run in one_or_more(contents).chunk_by(is_one_reply) {
        let parts = run.iter().flat_map(parts);
        turns.push(message(role(&run[0]), parts));
    }
    turns
}

/// A lone part or a text may stand for a `Content`.
pub(crate) fn parts(content: &Value) -> &[Value] {
    one_or_more(content.get("parts").unwrap_or(content))
}

/// A message with OpenTelemetry's typed parts. Text that a stream cut up is joined again.
pub(crate) fn message<'a>(role: &str, parts: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut typed: Vec<Value> = Vec::new();
    let mut signatures = Vec::new();
    for part in parts {
        let mut part = in_camel_case(part);
        if let Some(signature) = take(&mut part, "thoughtSignature").as_str() {
            let signature = standard_base64(signature);
            signatures.push(object! { "type" => "reasoning", "signature" => signature });
        }
        for part in typed_parts(&part) {
            if role == "model"
                && matches!(kind(&part), "text" | "reasoning")
                && let Some(last) = typed.last_mut().filter(|last| kind(last) == kind(&part))
                && let Some(Value::String(so_far)) = last.pointer_mut("/content")
            {
                so_far.push_str(text(&part["content"]));
            } else if role != "model" || part["content"].as_str() != Some("") {
                typed.push(part);
            }
        }
    }
    // A signature sits on whichever chunk came last, so it has no place among the parts.
    typed.extend(signatures);
    let role = if role.is_empty() { "user" } else { role };
    object! { "role" => role, "parts" => Value::Array(typed) }
}

fn typed_parts(part: &Value) -> Vec<Value> {
    if part.as_object().is_none() {
        return vec![part.clone()];
    }
    let mut typed = Vec::new();
    for (key, inner) in members(part) {
        if key == "text" && !inner.is_null() {
            let kind = if is_true(&part["thought"]) { "reasoning" } else { "text" };
            typed.push(object! { "type" => kind, "content" => inner.clone() });
        } else if could_be_content(inner) && !SETTINGS.contains(&key) {
            typed.push(typed_part(key, inner));
        }
    }
    typed.extend(items(&part["functionResponse"]["parts"]).iter().flat_map(typed_parts));
    typed
}

/// Calls and their results go by name, since a client may make up ids that the reply did not have.
fn typed_part(key: &str, inner: &Value) -> Value {
    let name = inner["name"].clone();
    let media_type = inner["mimeType"].clone();
    match key {
        "functionCall" => {
            let arguments = Some(inner["args"].clone()).filter(is_present).unwrap_or(object! {});
            object! { "type" => "tool_call", "name" => name, "arguments" => arguments }
        }
        "functionResponse" => {
            let response = inner["response"].clone();
            object! { "type" => "tool_call_response", "name" => name, "response" => response }
        }
        "inlineData" => {
            let data = match inner["data"].as_str() {
                Some(data) if placeholder(data).is_none() => standard_base64(data).into(),
                other => Value::from(other),
            };
            object! { "type" => "blob", "mime_type" => media_type, "content" => data }
        }
        "fileData" => {
            object! { "type" => "uri", "mime_type" => media_type, "uri" => inner["fileUri"].clone() }
        }
        "executableCode" | "toolCall" => {
            object! { "type" => "server_tool_call", "name" => key, "server_tool_call" => inner.clone() }
        }
        "codeExecutionResult" | "toolResponse" => {
            let result = select(inner, |_, member| !member.is_null());
            object! { "type" => "server_tool_call_response", "server_tool_call_response" => result }
        }
        _ => object! { "type" => key, key => inner.clone() },
    }
}
