//! Putting a streamed response back together.

use std::collections::BTreeMap;

use encoding::{
    json::{self, Value},
    object,
};

use super::{pairing, response};
use crate::{
    ConversationId, Error,
    dialects::openai_responses,
    sink::Sink,
    table::Outcome,
    value::{self, integer, is_present, items, kind, name, set, take},
};

/// The responses under way. Only chat chunks say which they belong to; the others are under `None`.
#[derive(Default)]
pub(crate) struct Streams {
    open: BTreeMap<Option<String>, Stream>,
    /// The conversation of a stream whose request is known.
    owner: Option<ConversationId>,
}

struct Stream {
    conversation: ConversationId,
    /// The response without its content.
    head: Value,
    /// The member of `head` that `pieces` fill.
    key: &'static str,
    /// The choices, blocks or items so far, by index.
    pieces: BTreeMap<i64, Value>,
}

#[rustfmt::skip]
const ANTHROPIC: &[&str] = &[
    "message_start", "content_block_start", "content_block_delta", "content_block_stop", "message_delta",
    "message_stop", "ping",
];

pub(crate) fn is_event(value: &Value) -> bool {
    is_chunk(value) || ANTHROPIC.contains(&kind(value)) || kind(value).starts_with("response.")
}

fn is_chunk(value: &Value) -> bool {
    let choices = value["choices"].as_array();
    choices.is_some_and(|choices| choices.iter().all(|choice| choice.get("delta").is_some()))
        && !super::request::is_request(value)
}

/// Reads all the events of one response to a request of `conversation`.
pub(super) fn read_whole(
    events: Vec<Value>,
    conversation: ConversationId,
    sink: &mut Sink,
) -> Outcome {
    let own = Streams { owner: Some(conversation), ..Streams::default() };
    let outer = std::mem::replace(&mut sink.file.streams, own);
    for (index, event) in events.into_iter().enumerate() {
        read(event, sink).map_err(|error| error.within(index))?;
    }
    finish(sink)?;
    sink.file.streams = outer;
    Ok(())
}

pub(crate) fn read(event: Value, sink: &mut Sink) -> Outcome {
    if is_chunk(&event) {
        chunk(event, sink)
    } else if response::is_failure(&event) {
        sink.pass_over("error");
        cut_off(None, sink)
    } else if kind(&event).starts_with("response.") {
        responses_event(event, sink)
    } else {
        anthropic_event(event, sink)
    }
}

/// Whether a stream whose events do not name it is under way.
pub(crate) fn is_open(sink: &Sink) -> bool {
    sink.file.streams.open.contains_key(&None)
}

/// Records what has come of each stream that the log leaves unfinished.
pub(crate) fn finish(sink: &mut Sink) -> Outcome {
    let ids = Vec::from_iter(sink.file.streams.open.keys().cloned());
    ids.into_iter().try_for_each(|id| cut_off(id, sink))
}

fn cut_off(id: Option<String>, sink: &mut Sink) -> Outcome {
    if sink.file.streams.open.contains_key(&id) {
        sink.warn("a streamed response stops before its end, and is recorded as far as it goes");
    }
    close(id, sink)
}

fn start(id: Option<String>, head: Value, key: &'static str, sink: &mut Sink) -> Outcome {
    cut_off(id.clone(), sink)?;
    let conversation = sink.file.streams.owner.unwrap_or_else(|| pairing::answer(&head, sink));
    sink.file.streams.open.insert(id, Stream { conversation, head, key, pieces: BTreeMap::new() });
    Ok(())
}

fn close(id: Option<String>, sink: &mut Sink) -> Outcome {
    let Some(Stream { conversation, mut head, key, pieces }) = sink.file.streams.open.remove(&id)
    else {
        return Ok(());
    };
    if !is_present(&head[key]) {
        set(&mut head, key, Value::from_iter(pieces.into_values()));
    }
    sink.resume(conversation);
    response::read(&head, sink)
}

/// The stream that an event with no id belongs to.
fn current(sink: &mut Sink) -> Result<&mut Stream, Error> {
    sink.file.streams.open.get_mut(&None).ok_or_else(interleaved)
}

fn interleaved() -> Error {
    Error::shape("this event follows no start of its own; log whole streams, one at a time")
}

/// Adds `delta` to what has come: text is appended, and an item with an `index` grows its like.
fn grow(whole: &mut Value, delta: Value) {
    match (whole, delta) {
        (Value::String(text), Value::String(more)) => *text += &more,
        (Value::Object(object), Value::Object(more)) => {
            for (key, member) in more.iter() {
                match object.get_mut(key) {
                    // Some servers repeat these in every chunk.
                    Some(Value::String(own))
                        if ["role", "id", "type", "name"].contains(&key) && !own.is_empty() => {}
                    Some(own) => grow(own, member.clone()),
                    None => object.insert(key, member.clone()),
                }
            }
        }
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                let is_like =
                    |own: &&mut Value| !item["index"].is_null() && own["index"] == item["index"];
                match items.iter_mut().rev().take(128).find(is_like) {
                    Some(own) => grow(own, item),
                    None => items.push(item),
                }
            }
        }
        (Value::Undecodable, _) | (_, Value::Null) => {}
        (whole, delta) => *whole = delta,
    }
}

/// `ChatCompletionChunk`.
fn chunk(mut chunk: Value, sink: &mut Sink) -> Outcome {
    let (id, choices) =
        (Some(name(&chunk, &["id"]).unwrap_or_default()), take(&mut chunk, "choices"));
    let says_something = |choice: &Value| {
        value::members(&choice["delta"])
            .any(|(key, own)| key != "role" && is_present(own) && own.as_str() != Some(""))
    };
    if !sink.file.streams.open.contains_key(&id) {
        // Usage and filter results come in chunks of their own, before and after the reply.
        if !items(&choices).iter().any(says_something) {
            sink.pass_over("empty chunk");
            return Ok(());
        }
        start(id.clone(), chunk, "choices", sink)?;
    }
    let Some(stream) = sink.file.streams.open.get_mut(&id) else { return Ok(()) };
    for choice in items(&choices) {
        let empty = || object! { "message" => object! { "role" => "assistant" } };
        let whole =
            stream.pieces.entry(integer(&choice["index"]).unwrap_or(0)).or_insert_with(empty);
        let (message, finish_reason) = (choice["delta"].clone(), choice["finish_reason"].clone());
        grow(whole, object! { "message" => message, "finish_reason" => finish_reason });
    }
    let is_done =
        |choice: &Value| choice["finish_reason"].as_str().is_some_and(|own| !own.is_empty());
    if stream.pieces.values().rev().all(is_done) { close(id, sink) } else { Ok(()) }
}

/// `RawMessageStreamEvent`.
fn anthropic_event(mut event: Value, sink: &mut Sink) -> Outcome {
    let (at, mut delta) = (integer(&event["index"]).unwrap_or(0), take(&mut event, "delta"));
    match kind(&event) {
        "message_start" => return start(None, take(&mut event, "message"), "content", sink),
        "message_stop" => return current(sink).map(drop).and_then(|()| close(None, sink)),
        "message_delta" => grow(&mut current(sink)?.head, delta),
        "content_block_start" => {
            if current(sink)?.pieces.insert(at, take(&mut event, "content_block")).is_some() {
                return Err(interleaved());
            }
        }
        "content_block_delta" => {
            let block = current(sink)?.pieces.get_mut(&at).ok_or_else(interleaved)?;
            match take(&mut delta, "type").as_str().unwrap_or_default() {
                "text_delta" | "thinking_delta" | "signature_delta" | "compaction_delta" => {
                    grow(block, delta)
                }
                // The input is text until its block stops.
                "input_json_delta" => {
                    grow(block, object! { "input" => take(&mut delta, "partial_json") })
                }
                "citations_delta" => {
                    grow(
                        block,
                        object! { "citations" => Value::Array(vec![take(&mut delta, "citation")]) },
                    );
                }
                other => sink.unknown("delta type", other),
            }
        }
        "content_block_stop" => {
            let block = current(sink)?.pieces.get_mut(&at).ok_or_else(interleaved)?;
            let text =
                block["input"].as_str().map(|text| if text.is_empty() { "{}" } else { text });
            if let Some(Ok(input)) = text.map(json::parse_lenient) {
                set(block, "input", input);
            }
        }
        "ping" => sink.pass_over("ping"),
        other => sink.unknown("event type", other),
    }
    Ok(())
}

/// `ResponseStreamEvent`.
fn responses_event(mut event: Value, sink: &mut Sink) -> Outcome {
    let (response, item) = (take(&mut event, "response"), take(&mut event, "item"));
    let step = &kind(&event)["response.".len()..];
    let at = integer(&event["output_index"]);
    match step {
        "created" => return start(None, response, "output", sink),
        "completed" | "incomplete" | "failed" => {
            if !is_open(sink) {
                start(None, response.clone(), "output", sink)?;
            }
            let stream = current(sink)?;
            if stream.head["id"] != response["id"] {
                return Err(interleaved());
            }
            stream.head = response;
            return close(None, sink);
        }
        "output_item.done" => {
            let pieces = &mut current(sink)?.pieces;
            pieces.insert(at.unwrap_or(pieces.len() as i64), item);
        }
        // Kept in case the stream stops before the item is done.
        "output_text.delta" if is_open(sink) => {
            let text = object! { "role" => "assistant", "content" => event["delta"].clone() };
            grow(current(sink)?.pieces.entry(at.unwrap_or(0)).or_default(), text);
        }
        _ if openai_responses::PROGRESS.contains(&step.split('.').next().unwrap_or_default()) => {
            sink.pass_over("stream event");
        }
        _ => sink.unknown("event type", kind(&event)),
    }
    Ok(())
}
