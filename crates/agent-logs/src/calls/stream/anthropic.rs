//! Anthropic's `RawMessageStreamEvent`.

use encoding::{json::Value, object};

use super::assembly::{Stream, grow, out_of_place};
use crate::{
    error::Error,
    value::{embedded_json, integer, is_present, kind, set, take, text},
    warning::Note,
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "message_start", "content_block_start", "content_block_delta", "content_block_stop", "message_delta",
    "message_stop", "ping",
];

pub(super) fn is_event(value: &Value) -> bool {
    EVENTS.contains(&kind(value))
}

pub(super) fn add(stream: &mut Stream, mut event: Value) -> Result<(), Error> {
    let index = integer(&event["index"]).unwrap_or(0);
    let mut delta = take(&mut event, "delta");
    match (kind(&event), stream.key) {
        ("ping", _) => {}
        ("message_start", "") => {
            stream.key = "content";
            stream.head = take(&mut event, "message");
            set(&mut stream.head, "role", "assistant");
        }
        ("message_start", _) | (_, "") => return Err(out_of_place()),
        ("message_stop", _) => stream.is_whole = true,
        ("message_delta", _) => {
            grow(&mut stream.head, &delta);
            for key in ["context_management", "input_transformations"] {
                if is_present(&event[key]) {
                    set(&mut stream.head, key, take(&mut event, key));
                }
            }
        }
        ("content_block_start", _) => {
            if stream.pieces.insert(index, take(&mut event, "content_block")).is_some() {
                return Err(out_of_place());
            }
        }
        ("content_block_stop", _) => {
            finish_input(stream.pieces.get_mut(&index).ok_or_else(out_of_place)?)
        }
        _ => {
            let block = stream.pieces.get_mut(&index).ok_or_else(out_of_place)?;
            match text(&take(&mut delta, "type")) {
                "text_delta" | "thinking_delta" | "signature_delta" | "compaction_delta" => {
                    grow(block, &delta)
                }
                // The input is text until its block stops.
                "input_json_delta" => {
                    grow(block, &object! { "input" => take(&mut delta, "partial_json") })
                }
                "citations_delta" => {
                    grow(
                        block,
                        &object! { "citations" => Value::Array(vec![take(&mut delta, "citation")]) },
                    );
                }
                other => stream.note(Note::unknown("delta type", other)),
            }
        }
    }
    Ok(())
}

fn finish_input(block: &mut Value) {
    let input = if block["input"].as_str() == Some("") {
        Some(object! {})
    } else {
        embedded_json(&block["input"])
    };
    if let Some(input) = input {
        set(block, "input", input);
    }
}
