//! Anthropic Messages: whole conversations, or one message a line under `message`.

use astp_context::EntryType;
use encoding::json::Value;

use crate::{
    Error, message, openai_responses,
    sink::{Origin, Sink},
};

/// Whether a part of a message's content is one that only this format has.
pub(crate) fn has_block(part: &Value) -> bool {
    let kind = message::kind(part);
    matches!(
        kind,
        "tool_result" | "tool_use" | "document" | "image" | "search_result" | "container_upload"
    ) || is_server_result(kind)
        || part.get("citations").is_some()
}

/// The result of a tool that ran at the provider, which the log keeps inside the agent's message.
fn is_server_result(kind: &str) -> bool {
    kind.ends_with("_tool_result") || kind == "mcp_tool_listing"
}

pub(crate) fn read(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    if value["message"].get("role").is_none() {
        return message::conversation(value, sink, turn, block);
    }
    message::wrapped(value, "message", sink, turn)
}

fn turn(turn: &Value, sink: &mut Sink) -> Result<(), Error> {
    let blocks = turn["content"].as_array().unwrap_or_default();
    let is_result = |block: &Value| is_server_result(message::kind(block));
    if turn["role"].as_str() != Some("assistant") || blocks.is_empty() {
        return message::by_role(turn, sink, block);
    }
    for result in blocks.iter().filter(|block| is_result(block)) {
        server_result(result, sink)?;
    }
    // A segment's hash is unsalted and never erased, so results and quotations stay out of it.
    let written = blocks.iter().filter(|block| !is_result(block)).map(without_quotations).collect();
    message::segment(&message::with_member(turn, "content", Some(written)), sink);
    Ok(())
}

fn without_quotations(block: &Value) -> Value {
    let Some(citations) = block["citations"].as_array() else { return block.clone() };
    let places =
        citations.iter().map(|citation| message::with_member(citation, "cited_text", None));
    message::with_member(block, "citations", Some(places.collect()))
}

fn server_result(result: &Value, sink: &mut Sink) -> Result<(), Error> {
    let output = Origin::of(EntryType::ToolOutput).from(&result["tool_use_id"]);
    let content = &result["content"];
    match message::kind(result) {
        "web_search_tool_result" if let Some(hits @ [_, ..]) = content.as_array() => {
            hits.iter().for_each(|hit| {
                sink.value(Origin::of(EntryType::Retrieval).from(&hit["url"]), hit)
            });
        }
        "web_fetch_tool_result" if let Some(page) = content.get("content") => {
            return document(page, Origin::of(EntryType::External).from(&content["url"]), sink);
        }
        _ if content.is_null() => sink.value(output, result),
        _ => return message::content(result, "content", output, sink, block),
    }
    Ok(())
}

fn block(part: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    match message::kind(part) {
        "text" => message::text_part(part, origin, sink),
        "tool_result" => {
            let output = Origin::of(EntryType::ToolOutput).from(&part["tool_use_id"]);
            return message::content(part, "content", output, sink, block);
        }
        "search_result" => {
            sink.pass_over_members(part, &["title"]);
            let hit = Origin::of(EntryType::Retrieval).from(&part["source"]);
            return message::content(part, "content", hit, sink, block);
        }
        "document" | "image" if part.get("source").is_some() => {
            return document(part, origin.file().from(&part["title"]), sink);
        }
        "container_upload" => sink.pointer(origin.file().from(&part["file_id"])),
        // Loggers wrap other providers' messages in the same way.
        _ => return openai_responses::part(part, origin, sink),
    }
    Ok(())
}

/// A document or an image, and the `context` that a model reads beside a document.
fn document(part: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    let source = &part["source"];
    let media_type = source["media_type"].as_str();
    match message::kind(source) {
        "base64" => sink.base64(origin, media_type, &source["data"]),
        "text" => sink.typed_value(origin, media_type, &source["data"]),
        "content" => message::content(source, "content", origin, sink, block)?,
        "url" => sink.url(origin, &source["url"]),
        "file" => sink.pointer(origin.from(&source["file_id"])),
        _ => {
            sink.value(origin, part);
            return Ok(());
        }
    }
    sink.pass_over_members(part, &["title"]);
    if !part["context"].is_null() {
        sink.value(origin, &part["context"]);
    }
    Ok(())
}
