//! Putting a streamed response back together, as the response that it would have been.

use std::collections::BTreeMap;

use encoding::{
    json::{self, Value},
    object,
};

use super::{
    chunks::{self, grow},
    response, sse,
};
use crate::{
    error::{Error, Result},
    message::gemini::in_camel_case,
    value::*,
    warning::Note,
};

#[rustfmt::skip]
const ANTHROPIC: &[&str] = &[
    "message_start", "content_block_start", "content_block_delta", "content_block_stop", "message_delta",
    "message_stop", "ping",
];

/// The Responses events that only announce, or spell out, what `response.output_item.done` repeats.
#[rustfmt::skip]
const PROGRESS: &[&str] = &[
    "audio", "code_interpreter_call", "code_interpreter_call_code", "compaction", "content_part",
    "custom_tool_call_input", "file_search_call", "function_call_arguments", "image_generation_call",
    "mcp_call", "mcp_call_arguments", "mcp_list_tools", "output_item", "output_text",
    "reasoning_summary_part", "reasoning_summary_text", "reasoning_text", "refusal", "shell_call_command",
    "shell_call_output_content", "web_search_call", "in_progress", "queued",
];

pub(crate) fn is_event(value: &Value) -> bool {
    chunks::is_chunk(value)
        || ANTHROPIC.contains(&kind(value))
        || kind(value).starts_with("response.")
        || response::is_of_gemini(value)
}

/// Whether `event` opens a stream whose other events do not say which stream they are of.
pub(crate) fn is_start(event: &Value) -> bool {
    matches!(kind(event), "message_start" | "response.created")
}

/// Whether `event` is of no use outside a stream: a sign of life, or a count of tokens after the end.
pub(crate) fn is_filler(event: &Value) -> bool {
    let step = kind(event).strip_prefix("response.").unwrap_or_default();
    let is_progress = PROGRESS.contains(&step.split('.').next().unwrap_or_default());
    is_progress && step != "output_item.done"
        || kind(event) == "ping"
        || event.get("usageMetadata").is_some() && event.get("candidates").is_none()
        || chunks::is_chunk(event) && !chunks::has_content(event) && !chunks::has_role(event)
}

/// The JSON in `text`, with a note if half of a character was replaced in it.
pub(crate) fn parse(text: &str, notes: &mut Vec<Note>) -> Option<Value> {
    let parsed = json::parse_lenient(text).ok()?;
    if parsed.has_replacement {
        notes.push(Note::replaced_character());
    }
    Some(parsed.value)
}

fn out_of_place() -> Error {
    Error::shape("this event follows no start of its own; log whole streams, one at a time")
}

/// A response under way.
#[derive(Default)]
pub(crate) struct Stream {
    /// The response without its content.
    pub head: Value,
    /// The member of `head` that `pieces` fill.
    pub key: &'static str,
    /// The choices, blocks or items so far, by index.
    pieces: BTreeMap<i64, Value>,
    /// Whether its last event has come.
    pub is_whole: bool,
    /// Whether the provider sent an error in it.
    pub has_failed: bool,
    pub notes: Vec<Note>,
}

impl Stream {
    /// What follows an event that has no place cannot be trusted to go on from what came before.
    pub(super) fn of(events: Vec<Value>) -> Self {
        let mut stream = Self::default();
        for event in events {
            if stream.add(event).is_err() {
                break;
            }
        }
        stream
    }

    /// The events in an HTTP body, as far as they can be read. `None` if it has none.
    pub(super) fn of_text(body: &str, notes: &mut Vec<Note>) -> Option<Self> {
        // Without `alt=sse`, Gemini streams one array.
        if body.starts_with(['{', '[']) {
            let pieces = json::Split::new(body.as_bytes(), usize::MAX).opening_arrays();
            let events = Vec::from_iter(pieces.map_while(|piece| parse(&piece.ok()?.text, notes)));
            return events.iter().any(is_event).then(|| Self::of(events));
        }
        let mut stream = Self::default();
        let all = sse::data(body);
        for (index, data) in all.iter().enumerate() {
            match parse(data, notes).map(|event| stream.add(event)) {
                Some(Ok(())) => {}
                None if index == 0 => return None,
                _ => return Some(stream),
            }
        }
        // Some servers give no reason for finishing, and only say that they are done.
        stream.is_whole |= body.trim_end().ends_with("[DONE]") && !stream.has_failed;
        if all.is_empty() { None } else { Some(stream) }
    }

    /// Adds the next event. It is an error if the event cannot be of this stream.
    pub(crate) fn add(&mut self, event: Value) -> Result<()> {
        if response::is_failure(&event) {
            self.has_failed = true;
            // A gateway may put the error in the chunk that has the last words.
            if chunks::has_content(&event) {
                self.add_chat(event);
                self.is_whole = false;
            }
        } else if chunks::is_chunk(&event) {
            self.add_chat(event);
        } else if ANTHROPIC.contains(&kind(&event)) {
            self.add_anthropic(event)?;
        } else if kind(&event).starts_with("response.") {
            self.add_responses(event)?;
        } else if response::is_of_gemini(&event) {
            self.add_gemini(in_camel_case(&event));
        } else {
            self.note(Note::unknown_aside("event type", kind(&event)));
        }
        Ok(())
    }

    pub(super) fn take_response(&mut self) -> Value {
        for choice in self.pieces.values_mut() {
            chunks::join_fragments(choice);
        }
        if !self.key.is_empty() && !is_present(&self.head[self.key]) {
            let pieces = std::mem::take(&mut self.pieces).into_values();
            set(&mut self.head, self.key, Value::from_iter(pieces));
        }
        std::mem::take(&mut self.head)
    }

    fn note(&mut self, note: Note) {
        if self.notes.len() < 64 && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The choice that `piece` adds to.
    fn choice(&mut self, piece: &Value) -> &mut Value {
        self.pieces.entry(integer(&piece["index"]).unwrap_or(0)).or_default()
    }

    /// Whether each choice has the member `reason`.
    fn have_finished(&self, reason: &str) -> bool {
        let mut latest = self.pieces.values().rev().take(128);
        !self.pieces.is_empty() && latest.all(|choice| is_filled(&choice[reason]))
    }

    /// Copies these members of `event` to the head, where it has them.
    fn update_head(&mut self, event: &Value, keys: [&str; 2]) {
        for key in keys.into_iter().filter(|key| is_filled(&event[key])) {
            set(&mut self.head, key, event[key].clone());
        }
    }

    fn add_chat(&mut self, mut chunk: Value) {
        self.key = "choices";
        for choice in into_items(take(&mut chunk, "choices")) {
            chunks::add_choice(self.choice(&choice), choice);
        }
        self.is_whole = self.have_finished("finish_reason");
        self.update_head(&chunk, ["citations", "search_results"]);
        if !is_filled(&self.head["id"]) {
            self.head = chunk;
        }
    }

    /// Anthropic's `RawMessageStreamEvent`.
    fn add_anthropic(&mut self, mut event: Value) -> Result<()> {
        let index = integer(&event["index"]).unwrap_or(0);
        let mut delta = take(&mut event, "delta");
        match (kind(&event), self.key, self.pieces.get_mut(&index)) {
            ("ping", ..) => {}
            ("message_start", "", _) => {
                self.key = "content";
                self.head = take(&mut event, "message");
                set(&mut self.head, "role", "assistant");
            }
            (_, "", _) => return Err(out_of_place()),
            ("message_stop", ..) => self.is_whole = true,
            ("message_delta", ..) => {
                grow(&mut self.head, &delta);
                self.update_head(&event, ["context_management", "input_transformations"]);
            }
            ("content_block_start", _, None) => {
                self.pieces.insert(index, take(&mut event, "content_block"));
            }
            // The input is text until its block stops.
            ("content_block_stop", _, Some(block)) => match embedded_json(&block["input"]) {
                Some(input) => set(block, "input", input),
                None if block["input"].as_str() == Some("") => set(block, "input", object! {}),
                None => {}
            },
            ("content_block_delta", _, Some(block)) => match text(&take(&mut delta, "type")) {
                "text_delta" | "thinking_delta" | "signature_delta" | "compaction_delta" => {
                    grow(block, &delta);
                }
                "input_json_delta" => {
                    grow(block, &object! { "input" => take(&mut delta, "partial_json") });
                }
                "citations_delta" => {
                    let citations = Value::Array(vec![take(&mut delta, "citation")]);
                    grow(block, &object! { "citations" => citations });
                }
                other => self.note(Note::unknown("delta type", other)),
            },
            _ => return Err(out_of_place()),
        }
        Ok(())
    }

    /// OpenAI's `ResponseStreamEvent`.
    fn add_responses(&mut self, mut event: Value) -> Result<()> {
        self.key = "output";
        let response = take(&mut event, "response");
        let item = take(&mut event, "item");
        let delta = take(&mut event, "delta");
        match &kind(&event)["response.".len()..] {
            "created" => self.head = response,
            end @ ("completed" | "incomplete" | "failed") => {
                if !self.head["id"].is_null() && self.head["id"] != response["id"] {
                    return Err(out_of_place());
                }
                self.head = response;
                self.has_failed = end == "failed";
                self.is_whole = !self.has_failed;
            }
            "output_item.done" => *self.item(&event) = item,
            // The next three are kept in case the stream stops before the item is done.
            "output_item.added" if kind(&item) == "function_call" => grow(self.item(&event), &item),
            "output_text.delta" if is_filled(&delta) => {
                grow(self.item(&event), &object! { "role" => "assistant", "content" => delta });
            }
            "function_call_arguments.delta" if is_filled(&delta) => {
                grow(
                    self.item(&event),
                    &object! { "type" => "function_call", "arguments" => delta },
                );
            }
            _ if is_filler(&event) => {}
            _ => self.note(Note::unknown_aside("event type", kind(&event))),
        }
        Ok(())
    }

    /// The item that `event` is about. With no index, that is the one under way, or else the next.
    fn item(&mut self, event: &Value) -> &mut Value {
        // Like any flag, it stays out of the reply.
        const UNFINISHED: &str = "is_unfinished";
        let index = integer(&event["output_index"]).unwrap_or(match self.pieces.last_key_value() {
            Some((index, last)) if last.get(UNFINISHED).is_some() => *index,
            _ => self.pieces.len() as i64,
        });
        self.pieces.entry(index).or_insert_with(|| object! { UNFINISHED => true })
    }

    /// Each chunk of `streamGenerateContent` is a response that holds the next parts.
    fn add_gemini(&mut self, mut chunk: Value) {
        self.key = "candidates";
        for mut candidate in into_items(take(&mut chunk, "candidates")) {
            let so_far = self.choice(&candidate);
            let mut parts = into_items(take(so_far, "content/parts"));
            parts.extend(into_items(take(&mut candidate, "content/parts")));
            // A chunk lists the sources that are new, or else all so far.
            let mut sources = into_items(take(so_far, "groundingMetadata/groundingChunks"));
            let latest = items(at(&candidate, "groundingMetadata/groundingChunks"));
            sources.extend_from_slice(latest.strip_prefix(&sources[..]).unwrap_or(latest));
            replace_members(so_far, &candidate);
            set(so_far, "content", object! { "parts" => Value::Array(parts) });
            if let Some(grounding) = so_far.pointer_mut("/groundingMetadata")
                && !sources.is_empty()
            {
                set(grounding, "groundingChunks", Value::Array(sources));
            }
        }
        replace_members(&mut self.head, &chunk);
        let is_blocked = is_present(&self.head["promptFeedback"]["blockReason"]);
        self.is_whole = is_blocked || self.have_finished("finishReason");
    }
}

fn replace_members(so_far: &mut Value, latest: &Value) {
    for (key, member) in members(latest).filter(|(_, member)| is_present(member)) {
        set(so_far, key, member.clone());
    }
}
