//! What MCP results hold. Compare `ContentBlock` and `ResourceContents` in `mcp.types`.

use encoding::json::Value;

use crate::{
    error::{Error, Result},
    message::{Origin, Parts},
    value::*,
    warning::{Cause, Loss},
};

/// Members of any block that are for the client, not its model.
const FOR_THE_CLIENT: &[&str] = &["type", "annotations", "_meta"];

/// Reads each item of the array `key`.
pub(super) fn each(
    holder: &Value,
    key: &str,
    mut read: impl FnMut(&Value) -> Result<()>,
) -> Result<()> {
    let all =
        holder[key].as_array().ok_or_else(|| Error::shape("expected an array").within(key))?;
    for (index, item) in all.iter().enumerate() {
        read(item).map_err(|error| error.within(index).within(key))?;
    }
    Ok(())
}

fn block(parts: &mut Parts, block: &Value, origin: Origin) -> Result<()> {
    match kind(block) {
        "text" if block["text"].is_null() => {
            parts.gap(origin, Loss(Cause::EmptyTurn, "a text block has no text"));
        }
        "text" => parts.value(origin, &block["text"]),
        "image" | "audio" => parts.base64(origin, block["mimeType"].as_str(), &block["data"]),
        "resource" => resource(parts, &block["resource"], origin)?,
        // A model reads the link's words, and may have been given what it points to.
        "resource_link" => {
            let origin = origin.from(&block["uri"]).titled(text(&block["name"]));
            parts.value(origin, block);
            parts.pointer(origin);
        }
        // The next two are only in sampling.
        "tool_result" => tool_result(parts, block, origin, false)?,
        "tool_use" | "" => parts.whole(block, origin),
        other => parts.unknown("block type", other, block, origin),
    }
    let known: &[&str] = match kind(block) {
        "text" => &["text"],
        "image" | "audio" => &["data", "mimeType"],
        "resource" => &["resource"],
        "tool_result" => &["toolUseId", "content", "structuredContent"],
        _ => return Ok(()),
    };
    parts.check_members(block, &[known, FOR_THE_CLIENT]);
    Ok(())
}

/// A tool's result. If its structured content `is_apart`, that is left out in every form.
pub(super) fn tool_result(
    parts: &mut Parts,
    result: &Value,
    origin: Origin,
    is_apart: bool,
) -> Result<()> {
    let content = &result["content"];
    let structured = &result["structuredContent"];
    let mut is_said = structured.is_null() && is_present(content);
    for item in items(content) {
        // Servers repeat structured content as text for older clients; it was still given only once.
        let repeats =
            !structured.is_null() && embedded_json(&item["text"]).as_ref() == Some(structured);
        is_said |= repeats;
        if !(is_apart && repeats) {
            block(parts, item, origin).map_err(|error| error.within("content"))?;
        }
    }
    if content.as_array().is_none() {
        parts.optional(origin, content);
    }
    if !is_said && !is_apart {
        parts.value(origin, structured);
    }
    Ok(())
}

pub(super) fn resource(parts: &mut Parts, resource: &Value, origin: Origin) -> Result<()> {
    if !resource["text"].is_null() && !resource["blob"].is_null() {
        return Err(Error::shape("expected a resource with `text` or `blob`, not both"));
    }
    let known = ["uri", "name", "title", "mimeType", "text", "blob"];
    parts.check_members(resource, &[&known, FOR_THE_CLIENT]);
    parts.file(resource, origin.named(&resource["uri"]));
    Ok(())
}

/// The messages of a prompt or of a request for sampling. The server wrote them, whatever their roles.
pub(super) fn messages(parts: &mut Parts, holder: &Value, origin: Origin) -> Result<()> {
    each(holder, "messages", |message| {
        parts.check_members(message, &[&["role", "content", "_meta"]]);
        one_or_more(&message["content"]).iter().try_for_each(|item| block(parts, item, origin))
    })
}
