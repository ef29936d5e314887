//! The Vercel AI SDK. Compare its `ModelMessage` and `UIMessage`, in versions 4 to 6.

use astp_context::{EntryType, Role};
use encoding::json::Value;

use super::{
    piece::{Origin, Piece},
    table::{Nested, Row, Sort::*, as_json, result_of, whole},
};
use crate::{
    value::{first, kind},
    warning::{Cause, Loss},
};

const FILE: &[&str] = &["data", "url", "mediaType", "mimeType", "filename"];

/// A `text` part is as Anthropic's.
#[rustfmt::skip]
pub(super) const PARTS: &[Row] = &[
    Row("reasoning", Aside, &["text", "state", "signature"]),
    Row("reasoning", Aside, &["reasoning", "details"]),
    Row("redacted-reasoning", Aside, &["data"]),
    Row("tool-call", ToolCall, &["toolCallId", "toolName", "input", "args"]),
    Row("tool-result", Given(result), &["toolCallId", "toolName", "output", "result"]),
    Row("tool-approval-request", Bookkeeping, &["approvalId", "toolCallId"]),
    Row("tool-approval-response", Given(as_json), &["approvalId", "reason"]),
    Row("image", File(file), &["image", "mediaType", "mimeType"]),
    Row("file", File(file), FILE),
    Row("file", File(file), &["url", "mediaType", "filename"]),

    // In a tool's result.
    Row("media", Given(file), FILE),
    Row("image-data", Given(file), FILE),
    Row("file-data", Given(file), FILE),
    Row("file-url", Given(file), FILE),
    Row("file-id", Given(file), &["fileId"]),
    Row("image-file-id", Given(file), &["fileId"]),

    // In a `UIMessage`, where a call holds its result.
    Row("dynamic-tool", Holds(&["output", "errorText", "approval"], call_result), &[
        "toolCallId", "toolName", "title", "state", "input", "rawInput", "output", "errorText", "approval",
    ]),
    Row("tool-invocation", Holds(&["toolInvocation/result"], call_result), &["toolInvocation"]),
    Row("source-url", Given(source), &["sourceId", "url", "title"]),
    Row("source-document", Given(source), &["sourceId", "mediaType", "title", "filename"]),
    Row("source", Given(source), &["source"]),
    Row("step-start", Bookkeeping, &[]),
    Row("data-", Bookkeeping, &["data"]),
];

/// The row of a `UIMessage` part whose type holds a name of the user's: `tool-NAME` or `data-NAME`.
pub(super) fn named_part(kind: &str) -> Option<&'static Row> {
    let listed_as = match kind.split_once('-')?.0 {
        "tool" => "dynamic-tool",
        "data" => "data-",
        _ => return None,
    };
    PARTS.iter().find(|row| row.0 == listed_as)
}

fn result(part: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let origin = origin.result().named(&part["toolName"]).from(&part["toolCallId"]);
    let pieces = match (part.get("output"), part.get("result")) {
        (Some(output), _) => match kind(output) {
            "text" | "json" | "error-text" | "error-json" => origin.value(&output["value"]),
            "content" => nested(&output["value"], origin),
            _ => origin.value(output),
        },
        (None, Some(result)) => origin.value(result),
        (None, None) => origin.gap(Loss(Cause::EmptyTurn, "a tool's result has no `output`")),
    };
    result_of(part, &["toolCallId"], pieces)
}

/// The client ran the tool, though its result stands in the assistant's message.
fn call_result(part: &Value, _: Origin, _: Nested) -> Vec<Piece> {
    let call = part.get("toolInvocation").unwrap_or(part);
    let origin = Origin::of(Role::Tool).titled(kind(part).strip_prefix("tool-"));
    let origin = origin.named(&call["toolName"]).from(&call["toolCallId"]);
    let results = ["approval", "output", "result", "errorText"].map(|key| &call[key]);
    results
        .iter()
        .filter(|result| !result.is_null())
        .flat_map(|result| origin.value(result))
        .collect()
}

fn source(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    whole(
        part,
        origin.typed(EntryType::Retrieval).from(&part["url"]).titled(part["title"].as_str()),
    )
}

fn file(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = origin.file().named(&part["filename"]).from(&part["fileId"]);
    let media_type = first(part, &["mediaType", "mimeType"]).as_str();
    origin.file_data(media_type, first(part, &["data", "image", "url"]))
}
