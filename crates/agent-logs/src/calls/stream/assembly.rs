//! What has come of a stream so far.

use std::collections::BTreeMap;

use encoding::json::Value;

use crate::{
    error::Error,
    value::{is_present, set},
    warning::Note,
};

/// A response under way.
#[derive(Default)]
pub(crate) struct Stream {
    /// The response without its content.
    pub head: Value,
    /// The member of `head` that `pieces` fill.
    pub(super) key: &'static str,
    /// The choices, blocks or items so far, by index.
    pub(super) pieces: BTreeMap<i64, Value>,
    /// Whether its last event has come.
    pub is_whole: bool,
    /// Whether the provider sent an error in it.
    pub has_failed: bool,
    notes: Vec<Note>,
}

/// All that came of a stream.
pub(crate) struct Streamed {
    pub response: Value,
    pub is_whole: bool,
    pub has_failed: bool,
    pub notes: Vec<Note>,
}

impl Stream {
    pub(super) fn note(&mut self, note: Note) {
        if self.notes.len() < 64 && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(crate) fn is_geminis(&self) -> bool {
        self.key == "candidates"
    }

    pub(crate) fn finish(self) -> Streamed {
        let Self { mut head, key, mut pieces, is_whole, has_failed, notes } = self;
        pieces.values_mut().for_each(super::chat::join_fragments);
        if !key.is_empty() && !is_present(&head[key]) {
            set(&mut head, key, Value::from_iter(pieces.into_values()));
        }
        Streamed { response: head, is_whole, has_failed, notes }
    }
}

pub(super) fn out_of_place() -> Error {
    Error::shape("this event follows no start of its own; log whole streams, one at a time")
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
