//! The Vercel AI SDK. Compare its `ModelMessage` and `UIMessage`, in versions 4 to 6.

use encoding::json::Value;

use crate::{
    entry::Origin,
    message,
    sink::Sink,
    table::{Outcome, Row, Sort::*, whole},
    value::{first, kind},
};

const FILE: &[&str] = &["data", "url", "mediaType", "mimeType", "filename"];

/// A `text` part is as Anthropic's.
#[rustfmt::skip]
pub(crate) const PARTS: &[Row] = &[
    Row("reasoning", Written, &["text", "state", "signature"]),
    Row("reasoning", Written, &["reasoning", "details"]),
    Row("redacted-reasoning", Written, &["data"]),
    Row("tool-call", Written, &["toolCallId", "toolName", "input", "args"]),
    Row("tool-result", Given(result), &["toolCallId", "toolName", "output", "result"]),
    Row("tool-approval-request", Bookkeeping, &["approvalId", "toolCallId"]),
    Row("tool-approval-response", Given(whole), &["approvalId", "reason"]),
    Row("image", ByRole(file), &["image", "mediaType", "mimeType"]),
    Row("file", ByRole(file), FILE),
    Row("file", ByRole(file), &["url", "mediaType", "filename"]),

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

/// The row of a `UIMessage` part whose type holds the user's own name: `tool-NAME` or `data-NAME`.
pub(crate) fn named_part(kind: &str) -> Option<&'static Row> {
    let listed_as = match kind.split_once('-')?.0 {
        "tool" => "dynamic-tool",
        "data" => "data-",
        _ => return None,
    };
    PARTS.iter().find(|row| row.0 == listed_as)
}

fn result(part: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    sink.answered_tool(&part["toolCallId"]);
    let origin = Origin::TOOL_OUTPUT.named(&part["toolName"]).from(&part["toolCallId"]);
    match (part.get("output"), part.get("result")) {
        (Some(output), _) => match kind(output) {
            "text" | "json" | "error-text" | "error-json" => sink.value(origin, &output["value"]),
            "content" => return message::content(output, "value", origin, sink),
            _ => sink.value(origin, output),
        },
        (None, Some(result)) => sink.value(origin, result),
        (None, None) => sink.gap(origin, "its part has no `output`"),
    }
    Ok(())
}

fn call_result(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let call = part.get("toolInvocation").unwrap_or(part);
    let origin = origin.titled(kind(part).strip_prefix("tool-")).named(&call["toolName"]);
    for key in ["approval", "output", "result", "errorText"] {
        if !call[key].is_null() {
            sink.value(origin.from(&call["toolCallId"]), &call[key]);
        }
    }
    Ok(())
}

fn source(part: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    whole(part, Origin::RETRIEVAL.from(&part["url"]).titled(part["title"].as_str()), sink)
}

fn file(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let origin = origin.file().named(&part["filename"]).from(&part["fileId"]);
    let media_type = first(part, &["mediaType", "mimeType"]).as_str();
    sink.file_data(origin, media_type, first(part, &["data", "image", "url"]));
    Ok(())
}
