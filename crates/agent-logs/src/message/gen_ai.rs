//! Messages with `role` and `parts`. Compare OpenTelemetry's schemas for `gen_ai.input.messages`.

use encoding::json::Value;

use super::{
    piece::{Origin, Piece},
    table::{Nested, Row, Sort::*, result_of},
};
use crate::{
    value::first,
    warning::{Cause, Loss},
};

const INLINE: &[&str] = &["base64", "url", "file_id", "mime_type", "filename"];
const SOURCED: &[&str] = &["source_type", "data", "text", "url", "mime_type", "filename"];

#[rustfmt::skip]
pub(super) const PARTS: &[Row] = &[
    Row("text", Words, &["content"]),
    Row("reasoning", Aside, &["content", "signature"]),
    Row("tool_call", ToolCall, &["arguments"]),
    Row("server_tool_call", Written, &["server_tool_call", "args"]),
    Row("tool_call_response", Given(response), &["response", "result"]),
    Row("server_tool_call_response", Given(response), &["server_tool_call_response"]),
    Row("blob", File(file), &["content", "mime_type", "modality"]),
    Row("file", File(file), &["file_id", "mime_type", "modality"]),
    Row("uri", File(file), &["uri", "mime_type", "modality"]),

    // Pydantic AI has these in their place.
    Row("thinking", Aside, &["content"]),
    Row("binary", File(file), &["content", "media_type"]),
    Row("image-url", Given(file), &["url"]),
    Row("audio-url", Given(file), &["url"]),
    Row("video-url", Given(file), &["url"]),
    Row("document-url", Given(file), &["url"]),

    // LangChain's content blocks, before and since its version 1.
    Row("tool_call", ToolCall, &["args"]),
    Row("file", File(file), SOURCED),
    Row("image", File(file), SOURCED),
    Row("audio", File(file), SOURCED),
    Row("file", File(file), INLINE),
    Row("image", File(file), INLINE),
    Row("audio", File(file), INLINE),
    Row("video", File(file), INLINE),
    Row("text-plain", File(file), &["text", "base64", "url", "file_id", "mime_type"]),
];

fn response(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = origin.result().named(&part["name"]).from(&part["id"]);
    let keys = ["response", "result", "server_tool_call_response"];
    let pieces = match keys.iter().find_map(|key| part.get(key)) {
        Some(result) => origin.value(result),
        None => origin.gap(Loss(Cause::EmptyTurn, "a tool's result has no `response`")),
    };
    result_of(part, &["id", "name"], pieces)
}

fn file(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = origin.file().named(&part["filename"]).from(&part["file_id"]);
    let media_type = first(part, &["mime_type", "media_type"]).as_str();
    match (&part["text"], &part["uri"]) {
        (Value::Null, Value::Null) => {
            origin.file_data(media_type, first(part, &["content", "data", "base64", "url"]))
        }
        (Value::Null, uri) => origin.url(uri),
        (text, _) => origin.typed_value(media_type, text),
    }
}
