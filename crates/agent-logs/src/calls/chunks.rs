//! `ChatCompletionChunk`, as OpenAI, Azure and compatible servers send it, and how deltas add up.

use encoding::{
    json::{self, Value},
    object,
};

use crate::value::*;

/// Azure's filter chunks have choices with no `delta`.
pub(crate) fn is_chunk(value: &Value) -> bool {
    let is_piece = |choice: &Value| {
        has_any(choice, &["delta", "content_filter_offsets"])
            || !has_any(choice, &["message", "text"])
    };
    value["choices"].as_array().is_some_and(|choices| choices.iter().all(is_piece))
        && value.get("messages").is_none()
}

/// Whether `chunk` has more than a role, usage or a filter's results.
pub(crate) fn has_content(chunk: &Value) -> bool {
    let says_something =
        |choice| members(choice).any(|(key, member)| key != "role" && is_filled(member));
    items(&chunk["choices"]).iter().any(|choice| says_something(&choice["delta"]))
}

pub(crate) fn has_role(chunk: &Value) -> bool {
    items(&chunk["choices"]).iter().any(|choice| is_filled(&choice["delta"]["role"]))
}

/// Adds one of a chunk's `choices` to what has come of that choice.
pub(super) fn add_choice(so_far: &mut Value, mut choice: Value) {
    if so_far.is_null() {
        let calls = Value::Array(Vec::new());
        *so_far = object! { "message" => object! { "content" => "", "tool_calls" => calls } };
    }
    let mut delta = take(&mut choice, "delta");
    let pieces = take(&mut delta, "tool_calls");
    let reason = take(&mut choice, "finish_reason");
    grow(so_far, &object! { "message" => delta, "finish_reason" => reason });
    if let Some(Value::Array(calls)) = so_far.pointer_mut("/message/tool_calls") {
        for piece in items(&pieces) {
            add_tool_call(calls, piece);
        }
    }
}

/// Some servers give every call the same `index`, or none, so an id counts for more.
fn add_tool_call(calls: &mut Vec<Value>, piece: &Value) {
    let has_id = is_filled(&piece["id"]);
    let is_like = |call: &&mut Value| {
        call["index"] == piece["index"] && (!has_id || call["id"] == piece["id"])
    };
    match calls.iter_mut().rev().take(128).find(is_like) {
        Some(call) if !starts_another(call, piece) => grow(call, piece),
        _ => calls.push(piece.clone()),
    }
}

fn starts_another(call: &Value, piece: &Value) -> bool {
    let is_renamed = !tool(piece).is_empty() && !tool(call).is_empty() && tool(piece) != tool(call);
    let opens = match arguments(piece) {
        Value::String(text) if text.is_empty() => {
            !tool(piece).is_empty() && !is_filled(&piece["id"])
        }
        Value::String(text) => text.trim_start().starts_with('{'),
        other => !other.is_null(),
    };
    is_renamed || opens && is_whole(call)
}

/// Other servers give each piece of one call a new id. Such pieces are no whole calls, and are joined.
pub(super) fn join_fragments(choice: &mut Value) {
    let Some(Value::Array(calls)) = choice.pointer_mut("/message/tool_calls") else { return };
    calls.dedup_by(|later, earlier| {
        let goes_on = if tool(later).is_empty() {
            !is_filled(arguments(later)) || !is_whole(earlier)
        } else {
            let has_text = is_filled(arguments(later)) || is_filled(arguments(earlier));
            tool(later) == tool(earlier) && has_text && !is_whole(later) && !is_whole(earlier)
        };
        let is_fragment = goes_on && later["index"] == earlier["index"];
        if is_fragment {
            grow(earlier, later);
        }
        is_fragment
    });
}

fn tool(call: &Value) -> &str {
    text(first(call, &["function/name", "custom/name"]))
}

fn arguments(call: &Value) -> &Value {
    &call["function"]["arguments"]
}

/// Long arguments are not parsed again for each piece.
fn is_whole(call: &Value) -> bool {
    let Value::String(text) = arguments(call) else { return !arguments(call).is_null() };
    text.trim_end().ends_with('}') && (text.len() > 1 << 14 || json::parse_lenient(text).is_ok())
}

/// Adds `delta` to what has come: text is appended, and an item with an `index` grows its like.
pub(super) fn grow(whole: &mut Value, delta: &Value) {
    match (whole, delta) {
        (Value::String(text), Value::String(more)) => *text += more,
        (Value::Object(object), Value::Object(more)) => {
            for (key, member) in more.iter() {
                // Some servers repeat these in every chunk.
                let is_label =
                    ["role", "id", "type", "name", "format", "finish_reason"].contains(&key);
                match object.get_mut(key) {
                    Some(Value::String(label)) if is_label && !label.is_empty() => {}
                    Some(so_far) => grow(so_far, member),
                    None => object.insert(key, member.clone()),
                }
            }
        }
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                let is_like = |other: &&mut Value| {
                    !item["index"].is_null()
                        && other["index"] == item["index"]
                        && other["type"] == item["type"]
                };
                match items.iter_mut().rev().take(128).find(is_like) {
                    Some(so_far) => grow(so_far, item),
                    None => items.push(item.clone()),
                }
            }
        }
        (_, Value::Null) => {}
        (whole, delta) => *whole = delta.clone(),
    }
}
