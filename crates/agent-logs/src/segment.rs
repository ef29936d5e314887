//! How what a model wrote becomes a segment, with nothing in it that the model was given.

use encoding::json::Value;

use crate::{
    Body,
    dialects::{anthropic, openai_chat},
    entry::Origin,
    message,
    sink::{Sink, unlisted},
    table::{ASIDES, LABELS, Outcome, Row, Sort},
    value::{self, first, is_present, items, kind},
};

/// Records an assistant's message: first what the provider put inside it, then the segment.
pub(crate) fn message(message: &Value, sink: &mut Sink) -> Outcome {
    let key = message::content_key(message);
    // Beside `parts`, these only repeat them.
    let repeats: &[&str] = if key == "parts" { &["content", "toolInvocations"] } else { &[] };
    sink.check_members(message, &[&[key], LABELS, openai_chat::WRITTEN, repeats, ASIDES]);
    for call in items(&message["tool_calls"]) {
        sink.note_call(&call["id"], first(call, &["function/name", "custom/name"]));
    }
    let is_content_alone = !openai_chat::WRITTEN.iter().any(|key| is_present(&message[key]));
    let parts = match &message[key] {
        Value::String(text) if is_content_alone => {
            self::text(text.clone(), sink);
            return Ok(());
        }
        part if message::part_row(part).is_some() => std::slice::from_ref(part),
        content => items(content),
    };

    let mut written = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        written.extend(sort(part, sink).map_err(|error| error.within(index).within(key))?);
    }
    if is_content_alone && (!parts.is_empty() || message[key].as_array().is_some()) {
        if written.is_empty() && !parts.is_empty() {
            return Ok(());
        }
        if let Some(text) = written.iter().map(only_text).collect() {
            self::text(text, sink);
            return Ok(());
        }
    }
    let mut segment = only(message, &[&[key], LABELS, openai_chat::WRITTEN]);
    if !parts.is_empty() {
        value::set(&mut segment, key, Value::Array(written));
    }
    whole(&segment, sink);
    Ok(())
}

/// Records what a part of an assistant's message was given, and returns what the model wrote of it.
fn sort(part: &Value, sink: &mut Sink) -> Result<Option<Value>, crate::Error> {
    let Some(row) = message::part_row(part) else {
        if matches!(part, Value::String(_) | Value::Undecodable) {
            return Ok(Some(part.clone()));
        }
        sink.unknown("part type", kind(part));
        return Ok(None);
    };
    if matches!(row.1, Sort::Given(_) | Sort::Bookkeeping) {
        return message::part(part, Origin::EXTERNAL, sink).map(|()| None);
    }
    sink.check_members(part, &[row.2, LABELS, ASIDES]);
    if let Sort::Holds(_, read) = row.1 {
        read(part, Origin::TOOL_OUTPUT, sink)?;
    }
    sink.note_call(first(part, &["toolCallId", "id"]), first(part, &["toolName", "name"]));
    Ok(Some(anthropic::without_quotations(written(row, part))))
}

/// Records an item that a model wrote.
pub(crate) fn item(row: &Row, item: &Value, sink: &mut Sink) {
    sink.note_call(&item["call_id"], &item["name"]);
    whole(&written(row, item), sink);
}

fn written(row: &Row, value: &Value) -> Value {
    let mut written = only(value, &[row.2, LABELS]);
    if let Sort::Holds(given, _) = row.1 {
        given.iter().for_each(|path| drop(value::take(&mut written, path)));
    }
    written
}

/// `value` without the members that could hold content and are on none of these lists.
fn only(value: &Value, lists: &[&[&str]]) -> Value {
    let mut kept = value.clone();
    unlisted(value, lists).for_each(|key| {
        if let Value::Object(object) = &mut kept {
            object.remove(key);
        }
    });
    kept
}

/// A part's text, if that is all it is.
fn only_text(part: &Value) -> Option<&str> {
    let is_text = matches!(kind(part), "text" | "output_text" | "input_text")
        && unlisted(part, &[&["text", "content", "state"], LABELS]).next().is_none();
    if is_text { first(part, &["text", "content"]).as_str() } else { part.as_str() }
}

/// Records `written` as JCS.
pub(crate) fn whole(written: &Value, sink: &mut Sink) {
    let content = sink.jcs(written).unwrap_or_else(|why| {
        // The segment keeps its place, and the gap before it says that it is not the whole message.
        sink.gap(Origin::EXTERNAL, &format!("in the agent's own message, {why}"));
        written.to_string()
    });
    text(content, sink);
}

pub(crate) fn text(content: String, sink: &mut Sink) {
    if sink.is_inherited {
        sink.bytes(Origin::EXTERNAL.titled("inherited history"), Some("text/plain"), content);
    } else {
        sink.push(Body::Written { author: sink.agent().clone(), content, ephemeral: false });
    }
}
