//! Messages with `role` and `parts`. Compare OpenTelemetry's schemas for `gen_ai.input.messages`.

use encoding::json::Value;

use crate::{
    entry::Origin,
    sink::Sink,
    table::{Outcome, Row, Sort::*, text},
    value::first,
};

/// The convention's parts, then those that Pydantic AI has in their place.
pub(crate) const PARTS: &[Row] = &[
    Row("text", ByRole(text), &["content"]),
    Row("reasoning", Written, &["content"]),
    Row("tool_call", Written, &["arguments"]),
    Row("server_tool_call", Written, &["server_tool_call"]),
    Row("tool_call_response", Given(response), &["response", "result"]),
    Row("server_tool_call_response", Given(response), &["server_tool_call_response"]),
    Row("blob", ByRole(file), &["content", "mime_type", "modality"]),
    Row("file", ByRole(file), &["file_id", "mime_type", "modality"]),
    Row("uri", ByRole(file), &["uri", "mime_type", "modality"]),
    Row("thinking", Written, &["content"]),
    Row("binary", ByRole(file), &["content", "media_type"]),
    Row("image-url", Given(file), &["url"]),
    Row("audio-url", Given(file), &["url"]),
    Row("video-url", Given(file), &["url"]),
    Row("document-url", Given(file), &["url"]),
];

fn response(part: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let tool = sink.answered_tool(&part["id"]);
    let origin = Origin::TOOL_OUTPUT.titled(tool.as_deref()).named(&part["name"]).from(&part["id"]);
    match ["response", "result", "server_tool_call_response"].iter().find_map(|key| part.get(key)) {
        Some(result) => sink.value(origin, result),
        None => sink.gap(origin, "its part has no `response`"),
    }
    Ok(())
}

fn file(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let media_type = first(part, &["mime_type", "media_type"]).as_str();
    sink.file_data(
        origin.file().from(&part["file_id"]),
        media_type,
        first(part, &["content", "uri", "url"]),
    );
    Ok(())
}
