//! The Responses API's `ResponseStreamEvent`.

use encoding::{json::Value, object};

use super::assembly::{Stream, grow, out_of_place};
use crate::{
    error::Error,
    value::{integer, is_filled, kind, take},
    warning::Note,
};

/// The events that only announce, or spell out, what `response.output_item.done` repeats.
#[rustfmt::skip]
const PROGRESS: &[&str] = &[
    "audio", "code_interpreter_call", "code_interpreter_call_code", "compaction", "content_part",
    "custom_tool_call_input", "file_search_call", "function_call_arguments", "image_generation_call",
    "mcp_call", "mcp_call_arguments", "mcp_list_tools", "output_item", "output_text",
    "reasoning_summary_part", "reasoning_summary_text", "reasoning_text", "refusal", "shell_call_command",
    "shell_call_output_content", "web_search_call", "in_progress", "queued",
];

fn step(event: &Value) -> Option<&str> {
    kind(event).strip_prefix("response.")
}

pub(super) fn is_event(value: &Value) -> bool {
    step(value).is_some()
}

pub(super) fn is_progress(event: &Value) -> bool {
    let is_listed = |step: &str| PROGRESS.contains(&step.split('.').next().unwrap_or_default());
    step(event).is_some_and(|step| step != "output_item.done" && is_listed(step))
}

pub(super) fn add(stream: &mut Stream, mut event: Value) -> Result<(), Error> {
    stream.key = "output";
    let response = take(&mut event, "response");
    let item = take(&mut event, "item");
    let index = integer(&event["output_index"]);
    match step(&event).unwrap_or_default() {
        "created" => stream.head = response,
        "completed" | "incomplete" | "failed" => {
            if !stream.head["id"].is_null() && stream.head["id"] != response["id"] {
                return Err(out_of_place());
            }
            stream.head = response;
            stream.has_failed = step(&event) == Some("failed");
            stream.is_whole = !stream.has_failed;
        }
        "output_item.done" => *item_at(stream, index) = item,
        // The next three are kept in case the stream stops before the item is done.
        "output_text.delta" if is_filled(&event["delta"]) => {
            let so_far = item_at(stream, index);
            grow(so_far, &object! { "role" => "assistant", "content" => event["delta"].clone() });
        }
        "output_item.added" if kind(&item) == "function_call" => {
            grow(item_at(stream, index), &item)
        }
        "function_call_arguments.delta" if is_filled(&event["delta"]) => {
            let so_far = item_at(stream, index);
            grow(
                so_far,
                &object! { "type" => "function_call", "arguments" => event["delta"].clone() },
            );
        }
        _ if is_progress(&event) => {}
        _ => stream.note(Note::unknown_aside("event type", kind(&event))),
    }
    Ok(())
}

/// A flag on an item that is not done. Like any flag, it stays out of the reply.
const UNFINISHED: &str = "is_unfinished";

/// The item at `index`. An event with none is about the item that is under way, or else the next.
fn item_at(stream: &mut Stream, index: Option<i64>) -> &mut Value {
    let last = stream.pieces.last_key_value().filter(|(_, last)| last.get(UNFINISHED).is_some());
    let index = index.or(last.map(|(index, _)| *index)).unwrap_or(stream.pieces.len() as i64);
    stream.pieces.entry(index).or_insert_with(|| object! { UNFINISHED => true })
}
