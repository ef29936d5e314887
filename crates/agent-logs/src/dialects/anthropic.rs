//! Anthropic Messages. Compare `anthropic.types.beta`, which has all that `anthropic.types` has.

use encoding::json::Value;

use crate::{
    entry::Origin,
    message,
    sink::Sink,
    table::{Outcome, Row, Sort::*, text, whole},
    value::{self, items, kind},
};

const RESULT: &[&str] = &["tool_use_id", "content", "toolset_name"];

/// `BetaContentBlockParam`, and the blocks inside a `tool_result`.
pub(crate) const BLOCKS: &[Row] = &[
    Row("text", ByRole(text), &["text", "citations", "annotations", "state"]),
    Row("thinking", Written, &["thinking", "signature"]),
    Row("redacted_thinking", Written, &["data"]),
    Row("tool_use", Written, &["input", "toolset_name"]),
    Row("server_tool_use", Written, &["input"]),
    Row("mcp_tool_use", Written, &["input", "server_name"]),
    Row("image", Given(document), &["source", "transformations"]),
    Row("document", Given(document), &["source", "title", "context", "citations"]),
    Row("search_result", Given(search_result), &["content", "source", "title", "citations"]),
    Row("container_upload", Given(upload), &["file_id"]),
    Row("tool_result", Given(tool_result), RESULT),
    Row("mcp_tool_result", Given(tool_result), RESULT),
    Row("web_search_tool_result", Given(web_search), RESULT),
    Row("web_fetch_tool_result", Given(web_fetch), RESULT),
    Row("advisor_tool_result", Given(tool_result), RESULT),
    Row("code_execution_tool_result", Given(tool_result), RESULT),
    Row("bash_code_execution_tool_result", Given(tool_result), RESULT),
    Row("text_editor_code_execution_tool_result", Given(tool_result), RESULT),
    Row("tool_search_tool_result", Given(tool_result), RESULT),
    Row("tool_reference", Given(whole), &["tool_name"]),
    Row("browser_state", Given(whole), &["tabs", "state_changes"]),
    Row(
        "compaction",
        Given(compaction),
        &["content", "encrypted_content", "signature", "tool_changes"],
    ),
    Row("tool_addition", Given(tools), &["tool"]),
    Row("tool_removal", Given(tools), &["tool"]),
    Row("mcp_tool_listing", Given(tools), &["mcp_server_name", "tools"]),
    Row("fallback", Bookkeeping, &["from", "to", "trigger"]),
];

/// The settings and labels in `MessageCreateParams`, beyond OpenAI's.
#[rustfmt::skip]
pub(crate) const REQUEST: &[&str] = &[
    "anthropic_beta", "anthropic_version", "billing_policy", "cache_control", "compaction", "container",
    "diagnostics", "fallback_credit_token", "fallbacks", "inference_geo", "output_config", "resumption",
    "speed", "stop_sequences", "thinking", "user_profile_id", "workspace_id",
];

/// A citation quotes what the model was given, which has its own entry.
pub(crate) fn without_quotations(mut block: Value) -> Value {
    if let Some(Value::Array(citations)) = block.pointer_mut("/citations") {
        citations.iter_mut().for_each(|citation| drop(value::take(citation, "cited_text")));
    }
    block
}

fn tool_result(result: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let tool = sink.answered_tool(&result["tool_use_id"]);
    let output = Origin::TOOL_OUTPUT.from(&result["tool_use_id"]).titled(tool.as_deref());
    message::content(result, "content", output, sink)
}

fn web_search(result: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let hits = items(&result["content"]);
    for hit in hits {
        sink.value(Origin::RETRIEVAL.from(&hit["url"]).titled(hit["title"].as_str()), hit);
    }
    if hits.is_empty() { tool_result(result, origin, sink) } else { Ok(()) }
}

fn web_fetch(result: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    match result["content"].get("content") {
        Some(page) => source(page, Origin::EXTERNAL.named(&result["content"]["url"]), sink),
        None => tool_result(result, origin, sink),
    }
}

fn search_result(hit: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let origin = Origin::RETRIEVAL.from(&hit["source"]);
    sink.optional(origin.titled("title"), &hit["title"]);
    message::content(hit, "content", origin.titled(hit["title"].as_str()), sink)
}

fn document(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    source(block, origin.file().from(&block["title"]), sink)
}

/// A document or an image, with the `title` and `context` that a model reads beside a document.
fn source(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.optional(origin.titled("title"), &block["title"]);
    let (source, origin) = (&block["source"], origin.titled(block["title"].as_str()));
    let media_type = source["media_type"].as_str();
    match kind(source) {
        "base64" => sink.base64(origin, media_type, &source["data"]),
        "text" => sink.typed_value(origin, media_type, &source["data"]),
        "content" => message::content(source, "content", origin, sink)?,
        "url" => sink.url(origin, &source["url"]),
        "file" => sink.pointer(origin.from(&source["file_id"])),
        other => {
            sink.unknown("source type", other);
            sink.value(origin, source);
        }
    }
    sink.check_members(source, &[&["type", "media_type", "data", "content", "url", "file_id"]]);
    sink.optional(origin, &block["context"]);
    Ok(())
}

fn upload(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.pointer(origin.file().from(&block["file_id"]));
    Ok(())
}

/// The summary that takes the place of the turns before it.
fn compaction(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    for key in ["content", "encrypted_content", "tool_changes"] {
        sink.optional(origin.titled("summary"), &block[key]);
    }
    Ok(())
}

fn tools(block: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let is_listing = kind(block) == "mcp_tool_listing";
    let origin = if is_listing { Origin::TOOL_OUTPUT } else { Origin::ATTACHMENT };
    whole(block, origin.titled("Tool definitions"), sink)
}
