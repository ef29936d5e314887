//! The form of the lists by which each API's items and parts are sorted, and what the lists share.

use encoding::json::Value;

use super::piece::{Origin, Piece};
use crate::{
    labels,
    value::{kind, members, name, object_of},
    warning::{Cause, Loss, Note, unlisted},
};

/// Reads content that stands inside a part, such as that of a tool's result.
pub(super) type Nested = fn(&Value, Origin) -> Vec<Piece>;

/// Reads what a model was given in one item or part.
pub(super) type Read = fn(&Value, Origin, Nested) -> Vec<Piece>;

/// A `type`, what it is, and its members other than the [`LABELS`].
pub(super) struct Row(pub &'static str, pub Sort, pub &'static [&'static str]);

#[derive(Clone, Copy)]
pub(super) enum Sort {
    /// It was given to the model, wherever it stands.
    Given(Read),
    /// Text, which the model wrote if it is in an assistant's message.
    Words,
    /// A file, which the model made if it is in an assistant's message.
    File(Read),
    /// The model's call of a tool that the client runs.
    ToolCall,
    /// The model wrote it, and a client may leave it out of an echo.
    Aside,
    /// Anything else that the model wrote.
    Written,
    /// The model wrote it, but for the members at these paths, which the provider fetched.
    Holds(&'static [&'static str], Read),
    /// It was neither given nor written.
    Bookkeeping,
}

/// Members that label any message, item or part, or that SDKs, providers and loggers add to one.
#[rustfmt::skip]
pub(super) const LABELS: &[&str] = &[
    "role", "name", "type", "id", "tool_call_id", "status", "phase", "model", "stop_reason",
    "stop_sequence", "usage", "logprobs", "cache_control", "prompt_cache_breakpoint", "caller",
    "created_by", "agent",
    "timestamp", "created", "created_at", "createdAt", "time", "ts",
    "metadata", "_meta", "finish_reason", "container", "context_management",
    "diagnostics", "input_transformations", "stop_details", "clear_at", "output_config",
    "providerOptions", "providerMetadata", "experimental_providerMetadata", "callProviderMetadata",
    "provider_specific_fields", "provider_data", "internal_chat_message_metadata_passthrough", "parsed",
    "parsed_output", "parsed_arguments", "extra_content", "extras",
];

/// The row for `value`. Where APIs share a type, a row's first member tells them apart.
pub(super) fn row(tables: &[&'static [Row]], value: &Value) -> Option<&'static Row> {
    let kind = value["type"].as_str()?;
    let mut rows = tables.iter().copied().flatten().filter(|row| row.0 == kind);
    let fitting = rows.clone().find(|row| row.2.first().is_none_or(|key| value.get(key).is_some()));
    fitting.or_else(|| rows.next())
}

/// A note of each member of `holder` that is on none of these lists, and could hold content.
pub(crate) fn unknown_members(holder: &Value, lists: &[&[&str]]) -> Vec<Piece> {
    let keys = unlisted(holder, lists).into_iter().filter(|key| !labels::SESSION.contains(key));
    keys.map(|key| Piece::Note(Note::unknown("member", key))).collect()
}

/// All of an item or part, without the marks that come and go between one request and the next.
pub(crate) fn whole(part: &Value, origin: Origin) -> Vec<Piece> {
    if part.as_object().is_none() {
        return origin.value(part);
    }
    let is_mark =
        |key: &str| matches!(key, "cache_control" | "internal_chat_message_metadata_passthrough");
    let kept = members(part).filter(|(key, member)| !is_mark(key) && !member.is_null());
    origin.value(&object_of(kept.map(|(key, member)| (key, member.clone()))))
}

pub(super) fn as_json(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    whole(part, origin)
}

pub(super) const NO_TEXT: Loss = Loss(Cause::EmptyTurn, "a text part has no text");

/// A text part as its text, with the sources that it cites.
pub(super) fn words(part: &Value, origin: Origin) -> Vec<Piece> {
    let Some(text) = part.get("text").or(part.get("content")) else { return origin.gap(NO_TEXT) };
    let mut pieces = origin.value(text);
    if kind(part) == "output_text" {
        pieces.extend(origin.titled("sources").optional(&part["annotations"]));
    }
    pieces
}

/// Marks `pieces` as the result of the call that the first of these members names.
pub(super) fn result_of(holder: &Value, keys: &[&str], mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.insert(0, Piece::ResultOf(name(holder, keys).unwrap_or_default()));
    pieces
}
