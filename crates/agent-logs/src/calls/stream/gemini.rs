//! `streamGenerateContent`. Each chunk is a response that holds the next parts.

use encoding::{json::Value, object};

use super::assembly::Stream;
use crate::{
    message::gemini::in_camel_case,
    value::{at, integer, is_present, items, members, set, take},
};

const SOURCES: &str = "groundingMetadata/groundingChunks";

pub(super) fn add(stream: &mut Stream, chunk: &Value) {
    let mut chunk = in_camel_case(chunk);
    let candidates = take(&mut chunk, "candidates");
    stream.key = "candidates";
    replace_members(&mut stream.head, &chunk);
    for candidate in items(&candidates) {
        let empty = || object! { "content" => object! { "parts" => Value::Array(Vec::new()) } };
        let whole =
            stream.pieces.entry(integer(&candidate["index"]).unwrap_or(0)).or_insert_with(empty);
        let earlier = take(whole, SOURCES);
        replace_members(whole, candidate);
        // A chunk lists the sources that are new, or else all so far.
        if let Value::Array(mut sources) = earlier
            && let Some(grounding) = whole.pointer_mut("/groundingMetadata")
        {
            let latest = items(at(candidate, SOURCES));
            let repeated = if latest.starts_with(&sources) { sources.len() } else { 0 };
            sources.extend_from_slice(&latest[repeated..]);
            set(grounding, "groundingChunks", Value::Array(sources));
        }
        if let Some(Value::Array(parts)) = whole.pointer_mut("/content/parts") {
            parts.extend_from_slice(items(&candidate["content"]["parts"]));
        }
    }
    let is_blocked = is_present(&stream.head["promptFeedback"]["blockReason"]);
    let is_done = |candidate: &Value| is_present(&candidate["finishReason"]);
    stream.is_whole = is_blocked
        || !stream.pieces.is_empty() && stream.pieces.values().rev().take(128).all(is_done);
}

fn replace_members(whole: &mut Value, latest: &Value) {
    for (key, member) in members(latest) {
        if key != "content" && is_present(member) {
            set(whole, key, member.clone());
        }
    }
}
