//! Gemini's `Content`. A `Part` has no `type`, and its members may be in camel case or snake case.

use encoding::{json::Value, object};

use super::{piece::standard_base64, placeholder::placeholder};
use crate::value::{
    self, could_be_content, has_any, is_true, items, kind, members, object_of, one_or_more, role,
    text, without_nulls,
};

/// Members whose own members are a tool's or a user's, and keep their spelling.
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
            let member = if VERBATIM.contains(&key.as_str()) {
                member.clone()
            } else {
                in_camel_case(member)
            };
            (key, member)
        })),
        other => other.clone(),
    }
}

pub(crate) fn camel_case(key: &str) -> String {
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
    for run in one_or_more(contents)
        .chunk_by(|left, right| role(left) == "model" && role(right) == "model")
    {
        let parts =
            run.iter().flat_map(|content| one_or_more(content.get("parts").unwrap_or(content)));
        turns.push(message(role(&run[0]), parts));
    }
    turns
}

/// A message with OpenTelemetry's typed parts. Text that a stream cut up is joined again.
pub(crate) fn message<'a>(role: &str, parts: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut typed: Vec<Value> = Vec::new();
    let mut signatures = Vec::new();
    for part in parts {
        let mut part = in_camel_case(part);
        if let Some(signature) = value::take(&mut part, "thoughtSignature").as_str() {
            signatures
                .push(object! { "type" => "reasoning", "signature" => standard_base64(signature) });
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
    object! { "role" => if role.is_empty() { "user" } else { role }, "parts" => Value::Array(typed) }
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
            let arguments = if inner["args"].is_null() {
                object! {}
            } else {
                inner["args"].clone()
            };
            object! { "type" => "tool_call", "name" => name, "arguments" => arguments }
        }
        "functionResponse" => {
            object! { "type" => "tool_call_response", "name" => name, "response" => inner["response"].clone() }
        }
        "inlineData" => {
            let data = inner["data"].as_str();
            let data = data.map(|data| {
                if placeholder(data).is_some() { data.into() } else { standard_base64(data) }
            });
            without_nulls([
                ("type", "blob".into()),
                ("mime_type", media_type),
                ("content", data.into()),
            ])
        }
        "fileData" => {
            object! { "type" => "uri", "mime_type" => media_type, "uri" => inner["fileUri"].clone() }
        }
        "executableCode" | "toolCall" => {
            object! { "type" => "server_tool_call", "name" => key, "server_tool_call" => inner.clone() }
        }
        "codeExecutionResult" | "toolResponse" => {
            let present = members(inner).filter(|(_, member)| !member.is_null());
            let result = object_of(present.map(|(key, member)| (key, member.clone())));
            object! { "type" => "server_tool_call_response", "server_tool_call_response" => result }
        }
        _ => object! { "type" => key, key => inner.clone() },
    }
}
