//! What MCP results hold. Compare `ContentBlock` and `ResourceContents` in `mcp.types`.

use astp_context::{ReplyPart, exact_json};
use encoding::{json::Value, object};

use crate::{
    error::Error,
    message::{Origin, Piece, unknown_members, whole},
    value::{embedded_json, is_present, items, kind},
    warning::{Cause, Loss, Note},
};

type Outcome = Result<Vec<Piece>, Error>;

/// Members of any block that are for the client, not its model.
const FOR_THE_CLIENT: &[&str] = &["type", "annotations", "_meta"];

/// The pieces of each item of an array.
fn each(array: &Value, mut read: impl FnMut(&Value) -> Outcome) -> Outcome {
    let mut pieces = Vec::new();
    for (index, item) in
        array.as_array().ok_or_else(|| Error::shape("expected an array"))?.iter().enumerate()
    {
        pieces.extend(read(item).map_err(|error| error.within(index))?);
    }
    Ok(pieces)
}

/// A block, or an array of them.
fn blocks(block: &Value, origin: Origin) -> Outcome {
    if block.as_array().is_some() {
        return each(block, |block| blocks(block, origin));
    }
    let (given, known): (_, &[&str]) = match kind(block) {
        "text" if block["text"].is_null() => {
            (origin.gap(Loss(Cause::EmptyTurn, "a text block has no text")), &[])
        }
        "text" => (origin.value(&block["text"]), &["text"]),
        "image" | "audio" => {
            (origin.base64(block["mimeType"].as_str(), &block["data"]), &["data", "mimeType"])
        }
        "resource" => (resource(&block["resource"], origin)?, &["resource"]),
        "resource_link" => {
            (link(block, origin), &["uri", "name", "title", "description", "mimeType", "icons"])
        }
        // These two are only in sampling.
        "tool_use" => (whole(block, origin), &["id", "name", "input"]),
        "tool_result" => {
            (tool_result(block, origin, false)?, &["toolUseId", "content", "structuredContent"])
        }
        _ if block.get("type").is_none() => return Ok(whole(block, origin)),
        other => {
            let mut pieces = Vec::from(Note::unknown("block type", other));
            pieces.extend(whole(block, origin));
            return Ok(pieces);
        }
    };
    let mut pieces = unknown_members(block, &[known, FOR_THE_CLIENT]);
    pieces.extend(given);
    Ok(pieces)
}

/// A tool's result. If its structured content `is_recorded_apart`, that is left out in every form.
pub(super) fn tool_result(result: &Value, origin: Origin, is_recorded_apart: bool) -> Outcome {
    let content = &result["content"];
    let structured = &result["structuredContent"];
    // Servers repeat structured content as text for older clients; it was still given only once.
    let repeats = |block: &Value| {
        !structured.is_null() && embedded_json(&block["text"]).as_ref() == Some(structured)
    };
    let mut pieces = Vec::new();
    for block in items(content).iter().filter(|block| !(is_recorded_apart && repeats(block))) {
        pieces.extend(blocks(block, origin).map_err(|error| error.within("content"))?);
    }
    if content.as_array().is_none() {
        pieces.extend(origin.optional(content));
    }
    let is_new = if structured.is_null() {
        !is_present(content)
    } else {
        !items(content).iter().any(repeats)
    };
    if is_new && !is_recorded_apart {
        pieces.extend(origin.value(structured));
    }
    Ok(pieces)
}

pub(super) fn resources(contents: &Value, origin: Origin) -> Outcome {
    if contents.as_array() == Some(&[]) {
        return Ok(origin.value(&Value::Null));
    }
    each(contents, |content| resource(content, origin))
}

fn resource(resource: &Value, origin: Origin) -> Outcome {
    let known = ["uri", "name", "title", "mimeType", "text", "blob"];
    let mut pieces = unknown_members(resource, &[&known, FOR_THE_CLIENT]);
    let origin = origin.named(&resource["uri"]);
    let media_type = resource["mimeType"].as_str();
    pieces.extend(match (&resource["text"], &resource["blob"]) {
        (Value::Null, Value::Null) => origin.pointer(),
        (text, Value::Null) => origin.typed_value(media_type, text),
        (Value::Null, blob) => origin.base64(media_type, blob),
        _ => return Err(Error::shape("expected a resource with `text` or `blob`, not both")),
    });
    Ok(pieces)
}

/// The messages of a prompt or of a request for sampling. The server wrote them, whatever their roles.
pub(super) fn messages(holder: &Value, origin: Origin) -> Outcome {
    let read = |message: &Value| {
        let mut pieces = unknown_members(message, &[&["role", "content", "_meta"]]);
        pieces.extend(blocks(&message["content"], origin)?);
        Ok(pieces)
    };
    each(&holder["messages"], read).map_err(|error| error.within("messages"))
}

/// What the client's model wrote for a server.
pub(super) fn sampled(result: &Value) -> Vec<Piece> {
    written(match result["content"]["text"].as_str() {
        Some(text) => text.into(),
        None => {
            exact_json(&object! { "role" => "assistant", "content" => result["content"].clone() })
        }
    })
}

pub(super) fn written(text: String) -> Vec<Piece> {
    vec![Piece::Written(ReplyPart::Text(text))]
}

/// A model reads the link's words, and may have been given what it points to.
fn link(block: &Value, origin: Origin) -> Vec<Piece> {
    let origin = origin.from(&block["uri"]).titled(block["name"].as_str());
    let mut pieces = origin.value(block);
    pieces.extend(origin.pointer());
    pieces
}
