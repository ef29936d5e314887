//! `ChatCompletionChunk`, as OpenAI, Azure and compatible servers send it.

use encoding::{json::Value, object};

use super::assembly::{Stream, grow};
use crate::value::{has_any, integer, is_filled, items, members, set, take, text};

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
        let empty =
            || object! { "message" => object! { "tool_calls" => Value::Array(Vec::new()) } };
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

fn add_tool_call(calls: &mut Vec<Value>, piece: &Value) {
    let recent = calls.len().saturating_sub(128);
    let find = |key| calls[recent..].iter().rposition(|call| call[key] == piece[key]);
    let by_id = find("id")
        .filter(|at| is_filled(&piece["id"]) && calls[recent + at]["index"] == piece["index"]);
    match by_id.or_else(|| find("index")).map(|at| &mut calls[recent + at]) {
        Some(call) if !starts_another(call, piece) => grow(call, piece),
        _ => calls.push(piece.clone()),
    }
}

/// Some servers give every call the same `index`, or none. Others give each piece a new id.
fn starts_another(call: &Value, piece: &Value) -> bool {
    let name = text(&piece["function"]["name"]);
    let earlier_name = text(&call["function"]["name"]);
    if name.is_empty() || earlier_name.is_empty() {
        return false;
    }
    let arguments = text(&piece["function"]["arguments"]).trim_start();
    let so_far = text(&call["function"]["arguments"]).trim_end();
    let has_new_id = is_filled(&piece["id"]) && piece["id"] != call["id"];
    name != earlier_name
        || so_far.ends_with('}')
            && (arguments.starts_with('{') || has_new_id && arguments.is_empty())
        || so_far.is_empty() && has_new_id && arguments.is_empty()
}
