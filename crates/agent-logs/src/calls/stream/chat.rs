//! `ChatCompletionChunk`, as OpenAI, Azure and compatible servers send it.

use encoding::{
    json::{self, Value},
    object,
};

use super::assembly::{Stream, grow};
use crate::value::{first, has_any, integer, is_filled, items, members, set, take, text};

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

pub(super) fn add(stream: &mut Stream, mut chunk: Value) {
    let choices = take(&mut chunk, "choices");
    stream.key = "choices";
    if !is_filled(&stream.head["id"]) {
        stream.head = chunk;
    } else {
        for key in ["citations", "search_results"] {
            if is_filled(&chunk[key]) {
                set(&mut stream.head, key, take(&mut chunk, key));
            }
        }
    }
    for choice in items(&choices) {
        let mut delta = choice["delta"].clone();
        let calls = take(&mut delta, "tool_calls");
        let empty = || object! { "message" => object! { "content" => "", "tool_calls" => Value::Array(Vec::new()) } };
        let whole =
            stream.pieces.entry(integer(&choice["index"]).unwrap_or(0)).or_insert_with(empty);
        grow(
            whole,
            &object! { "message" => delta, "finish_reason" => choice["finish_reason"].clone() },
        );
        if let Some(Value::Array(so_far)) = whole.pointer_mut("/message/tool_calls") {
            for call in items(&calls) {
                add_tool_call(so_far, call);
            }
        }
    }
    let is_done = |choice: &Value| is_filled(&choice["finish_reason"]);
    stream.is_whole =
        !stream.pieces.is_empty() && stream.pieces.values().rev().take(128).all(is_done);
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
    let is_renamed = !name(piece).is_empty() && !name(call).is_empty() && name(piece) != name(call);
    let opens = match arguments(piece) {
        Value::String(text) if text.is_empty() => {
            !name(piece).is_empty() && !is_filled(&piece["id"])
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
        let goes_on = if name(later).is_empty() {
            !is_filled(arguments(later)) || !is_whole(earlier)
        } else {
            let has_text = is_filled(arguments(later)) || is_filled(arguments(earlier));
            name(later) == name(earlier) && has_text && !is_whole(later) && !is_whole(earlier)
        };
        let is_fragment = goes_on && later["index"] == earlier["index"];
        if is_fragment {
            grow(earlier, later);
        }
        is_fragment
    });
}

fn name(call: &Value) -> &str {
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
