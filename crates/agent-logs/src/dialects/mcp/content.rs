//! What MCP results hold. Compare `ContentBlock` and `ResourceContents` in `mcp.types`.

use encoding::json::{self, Value};

use crate::{
    Error,
    calls::request,
    dialects::protocols,
    entry::Origin,
    segment,
    sink::Sink,
    table::{self, Outcome, Row, Sort::*, text, whole},
    value::{each, is_present, items, kind},
};

/// Members of any block that are for the client, not its model.
const FOR_THE_CLIENT: &[&str] = &["type", "annotations", "_meta"];

#[rustfmt::skip]
const BLOCKS: &[Row] = &[
    Row("text", Given(text), &["text"]),
    Row("image", Given(media), &["data", "mimeType"]),
    Row("audio", Given(media), &["data", "mimeType"]),
    Row("resource", Given(embedded), &["resource"]),
    Row("resource_link", Given(link), &["uri", "name", "title", "description", "mimeType", "icons"]),
    // Only in sampling.
    Row("tool_use", Given(whole), &["id", "name", "input"]),
    Row("tool_result", Given(tool_result), &["toolUseId", "content", "structuredContent"]),
];

/// Records a block, or an array of them.
pub(super) fn blocks(content: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    if content.as_array().is_some() {
        return each(content, |block| blocks(block, origin, sink));
    }
    if let Some(Row(_, Given(read), members)) = table::row(&[BLOCKS], kind(content), content) {
        sink.check_members(content, &[members, FOR_THE_CLIENT]);
        return read(content, origin, sink);
    }
    if content.get("type").is_some() {
        sink.unknown("block type", kind(content));
    }
    whole(content, origin, sink)
}

pub(super) fn tool_result(result: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    if protocols::attested_result(result, origin, sink)? {
        return Ok(());
    }
    let (content, structured) = (&result["content"], &result["structuredContent"]);
    // Servers repeat structured content as text for older clients; it was still given only once.
    let repeats = |block: &Value| {
        let text = block["text"].as_str().filter(|_| !structured.is_null());
        text.is_some_and(|text| json::parse(text).is_ok_and(|text| text == *structured))
    };
    let is_envelope = protocols::is_envelope(structured);
    for block in items(content).iter().filter(|block| !(is_envelope && repeats(block))) {
        blocks(block, origin, sink).map_err(|error| error.within("content"))?;
    }
    if content.as_array().is_none() {
        sink.optional(origin, content);
    }
    if is_envelope {
        protocols::envelope(structured, sink)?;
    } else if structured.is_null() && !is_present(content)
        || !(structured.is_null() || items(content).iter().any(repeats))
    {
        sink.value(origin, structured);
    }
    Ok(())
}

pub(super) fn resource(resource: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.check_members(
        resource,
        &[&["uri", "name", "title", "mimeType", "text", "blob"], FOR_THE_CLIENT],
    );
    let (origin, media_type) = (origin.named(&resource["uri"]), resource["mimeType"].as_str());
    match (&resource["text"], &resource["blob"]) {
        (Value::Null, Value::Null) => sink.pointer(origin),
        (text, Value::Null) => sink.typed_value(origin, media_type, text),
        (Value::Null, blob) => sink.base64(origin, media_type, blob),
        _ => return Err(Error::shape("expected a resource with `text` or `blob`, not both")),
    }
    Ok(())
}

/// The messages of a prompt or of a request for sampling. The server wrote them, whatever their roles.
pub(super) fn messages(holder: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let read = |message: &Value| {
        sink.check_members(message, &[&["role", "content", "_meta"]]);
        blocks(&message["content"], origin, sink)
    };
    each(&holder["messages"], read).map_err(|error| error.within("messages"))
}

/// A server's request for a completion from the client's model, which answers as an agent of its own.
pub(super) fn sampling_request(params: &Value, sink: &mut Sink) -> Outcome {
    sink.delegate_to("sampling");
    sink.optional(Origin::ATTACHMENT.titled("System prompt"), &params["systemPrompt"]);
    request::setting("Tools for sampling", &params["tools"], sink);
    if !params["messages"].is_null() {
        messages(params, Origin::EXTERNAL, sink)?;
    }
    sink.delegate = None;
    Ok(())
}

pub(super) fn sampled(result: &Value, sink: &mut Sink) {
    sink.delegate_to("sampling");
    match result["content"]["text"].as_str() {
        Some(text) => segment::text(text.into(), sink),
        None => segment::whole(
            &encoding::object! { "role" => "assistant", "content" => result["content"].clone() },
            sink,
        ),
    }
    sink.delegate = None;
}

fn media(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.base64(origin, block["mimeType"].as_str(), &block["data"]);
    Ok(())
}

fn embedded(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    resource(&block["resource"], origin, sink)
}

/// A model reads the link's words, and may have been given what it points to.
fn link(block: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let origin = origin.from(&block["uri"]).titled(block["name"].as_str());
    sink.value(origin, block);
    sink.pointer(origin);
    Ok(())
}
