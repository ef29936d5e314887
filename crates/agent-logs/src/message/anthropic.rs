//! Anthropic Messages. Compare `anthropic.types.beta`, which has all that `anthropic.types` has.

use astp_context::{EntryType, Role};
use encoding::json::Value;

use super::{
    piece::{Origin, Piece},
    table::{Nested, Row, Sort::*, as_json, result_of, unknown_members, whole},
};
use crate::{
    value::{items, kind},
    warning::Note,
};

const RESULT: &[&str] = &["tool_use_id", "content", "toolset_name"];

/// `BetaContentBlockParam`, and the blocks inside a `tool_result`.
#[rustfmt::skip]
pub(super) const BLOCKS: &[Row] = &[
    Row("text", Words, &["text", "citations", "annotations", "state"]),
    Row("thinking", Aside, &["thinking", "signature"]),
    Row("redacted_thinking", Aside, &["data"]),
    Row("tool_use", ToolCall, &["input", "toolset_name", "partial_json"]),
    Row("server_tool_use", Written, &["input", "id"]),
    Row("mcp_tool_use", Written, &["input", "id", "server_name"]),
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
    Row("tool_reference", Given(as_json), &["tool_name"]),
    Row("browser_state", Given(as_json), &["tabs", "state_changes"]),
    Row("compaction", Given(compaction), &["content", "encrypted_content", "signature", "tool_changes"]),
    Row("tool_addition", Given(tool_change), &["tool"]),
    Row("tool_removal", Given(tool_change), &["tool"]),
    Row("mcp_tool_listing", Given(tool_listing), &["mcp_server_name", "tools"]),
    Row("fallback", Bookkeeping, &["from", "to", "trigger"]),
];

fn tool_result(result: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let content = nested(&result["content"], origin.result().from(&result["tool_use_id"]));
    result_of(result, &["tool_use_id"], content)
}

fn web_search(result: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let hits = items(&result["content"]);
    if hits.is_empty() {
        return tool_result(result, origin, nested);
    }
    let retrieval = origin.result().typed(EntryType::Retrieval);
    let read = |hit: &Value| whole(hit, retrieval.from(&hit["url"]).titled(hit["title"].as_str()));
    hits.iter().flat_map(read).collect()
}

fn web_fetch(result: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let fetched = &result["content"];
    match fetched.get("content") {
        Some(page) => {
            source(page, origin.result().typed(EntryType::External).named(&fetched["url"]), nested)
        }
        None => tool_result(result, origin, nested),
    }
}

fn search_result(hit: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let origin = Origin::of(origin.role).typed(EntryType::Retrieval).from(&hit["source"]);
    let mut pieces = origin.titled("title").optional(&hit["title"]);
    pieces.extend(nested(&hit["content"], origin.titled(hit["title"].as_str())));
    pieces
}

fn document(block: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    source(block, origin.file().from(&block["title"]), nested)
}

/// A document or an image, with the `title` and `context` that a model reads beside a document.
fn source(block: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let mut pieces = origin.titled("title").optional(&block["title"]);
    let origin = origin.titled(block["title"].as_str());
    let source = &block["source"];
    let media_type = source["media_type"].as_str();
    match kind(source) {
        "base64" => pieces.extend(origin.base64(media_type, &source["data"])),
        "text" => pieces.extend(origin.typed_value(media_type, &source["data"])),
        "content" => pieces.extend(nested(&source["content"], origin)),
        "url" => pieces.extend(origin.url(&source["url"])),
        "file" => pieces.extend(origin.from(&source["file_id"]).pointer()),
        other => {
            pieces.push(Piece::Note(Note::unknown("source type", other)));
            pieces.extend(origin.value(source));
        }
    }
    pieces.extend(unknown_members(
        source,
        &[&["type", "media_type", "data", "content", "url", "file_id"]],
    ));
    pieces.extend(origin.optional(&block["context"]));
    pieces
}

fn upload(block: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    origin.file().from(&block["file_id"]).pointer()
}

/// The summary that takes the place of the turns before it.
fn compaction(block: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = origin.typed(EntryType::External).titled("summary");
    let keys = ["content", "encrypted_content", "tool_changes"];
    keys.iter().flat_map(|key| origin.optional(&block[key])).collect()
}

fn tool_change(block: &Value, _: Origin, _: Nested) -> Vec<Piece> {
    whole(&super::definitions(block), Origin::of(Role::Tools).titled("Tool definitions"))
}

fn tool_listing(block: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    whole(block, origin.result().titled("Tool definitions"))
}
