//! The events of Bedrock's `ConverseStream`, as an SDK yields them. They become Anthropic's blocks.

use encoding::{json::Value, object};

use super::{
    anthropic::finish_input,
    assembly::{Stream, grow},
};
use crate::{
    value::{has_any, integer, members, set, without_nulls},
    warning::Note,
};

const EVENTS: &[&str] =
    &["messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop"];

pub(super) fn is_event(value: &Value) -> bool {
    has_any(value, EVENTS) || is_usage(value)
}

pub(super) fn is_usage(value: &Value) -> bool {
    members(value).count() == 1 && value["metadata"]["usage"].get("inputTokens").is_some()
}

pub(super) fn is_failure(value: &Value) -> bool {
    members(value).count() == 1 && members(value).all(|(key, _)| key.ends_with("Exception"))
}

pub(super) fn add(stream: &mut Stream, event: &Value) {
    stream.key = "content";
    set(&mut stream.head, "role", "assistant");
    let Some((name, event)) = members(event).find(|(key, _)| EVENTS.contains(key)) else { return };
    let index = integer(&event["contentBlockIndex"]).unwrap_or(0);
    match name {
        "messageStop" => {
            set(&mut stream.head, "stop_reason", event["stopReason"].clone());
            stream.is_whole = true;
        }
        "contentBlockStop" => {
            if let Some(block) = stream.pieces.get_mut(&index) {
                finish_input(block);
            }
        }
        _ => {
            for (sort, piece) in members(&event["start"]).chain(members(&event["delta"])) {
                match as_block(sort, piece) {
                    Some(block) => grow(stream.pieces.entry(index).or_default(), &block),
                    None => stream.note(Note::unknown("delta type", sort)),
                }
            }
        }
    }
}

fn as_block(sort: &str, piece: &Value) -> Option<Value> {
    Some(match sort {
        "text" => object! { "type" => "text", "text" => piece.clone() },
        "toolUse" => without_nulls([
            ("type", "tool_use".into()),
            ("id", piece["toolUseId"].clone()),
            ("name", piece["name"].clone()),
            ("input", piece["input"].as_str().unwrap_or_default().into()),
        ]),
        "reasoningContent" if piece.get("redactedContent").is_some() => {
            object! { "type" => "redacted_thinking", "data" => piece["redactedContent"].clone() }
        }
        "reasoningContent" => without_nulls([
            ("type", "thinking".into()),
            ("thinking", piece["text"].clone()),
            ("signature", piece["signature"].clone()),
        ]),
        _ => return None,
    })
}
