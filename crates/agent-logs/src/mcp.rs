//! MCP traffic: JSON-RPC messages in both directions, or a tool result by itself.

use astp_context::EntryType;
use encoding::{
    json::{self, Value},
    object,
};

use crate::{
    Error, message, protocols,
    sink::{Origin, Sink},
};

/// Whether `value` is a JSON-RPC message, alone or in a logger's wrapper, or a bare result.
pub(crate) fn is_message(value: &Value) -> bool {
    [value, &value["response"], &value["message"]].iter().any(|own| own.get("jsonrpc").is_some())
        || is_bare_result(value)
}

fn is_bare_result(value: &Value) -> bool {
    let marks = ["structuredContent", "_meta", "resultType", "isError"];
    value.get("role").is_none()
        && value["content"].as_array().is_some()
        && marks.iter().any(|key| value.get(key).is_some())
}

pub(crate) fn read(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    sink.running_conversation();
    if value.as_array().is_some() {
        message::each(value, |own| read(own, sink))
    } else if value.get("response").or(value.get("message")).is_some() {
        sink.time = message::time(value)?;
        let mut present =
            ["request", "response", "message"].into_iter().filter(|key| value.get(key).is_some());
        present.try_for_each(|key| read(&value[key], sink).map_err(|error| error.within(key)))
    } else if let Some(method) = value["method"].as_str() {
        request(method, value, sink);
        Ok(())
    } else if value.get("result").or(value.get("error")).is_some() {
        response(value, sink)
    } else if value["content"].as_array().is_some() {
        tool_result(value, Origin::of(EntryType::ToolOutput), sink)
    } else {
        Err(Error::shape("expected a JSON-RPC message, with `method`, `result` or `error`"))
    }
}

fn request(method: &str, request: &Value, sink: &mut Sink) {
    let params = &request["params"];
    let source = match method {
        "tools/call" => {
            let call = object! { "name" => params["name"].clone(), "arguments" => params["arguments"].clone() };
            message::segment(&call, sink);
            &params["name"]
        }
        "resources/read" => &params["uri"],
        _ => return sink.pass_over(method),
    };
    if let Some(earlier) = sink.open_requests.insert(request["id"].to_string(), source.clone()) {
        unanswered(&earlier, sink);
    }
}

/// Declares a gap for each call or read whose result the log does not hold.
pub(crate) fn close_requests(sink: &mut Sink) {
    std::mem::take(&mut sink.open_requests).values().for_each(|source| unanswered(source, sink));
}

fn unanswered(source: &Value, sink: &mut Sink) {
    let provision = sink.provision(Origin::of(EntryType::ToolOutput).from(source), None);
    sink.gap(provision, "the log holds an MCP request but not its result");
}

/// A result is known by its shape: ids repeat, each side has its own, and requests may be missing.
fn response(response: &Value, sink: &mut Sink) -> Result<(), Error> {
    let (id, result) = (response["id"].to_string(), &response["result"]);
    // A finished task holds the result of the call that started it.
    let result = result.get("result").filter(|_| result.get("taskId").is_some()).unwrap_or(result);
    let is_from_a_tool = result.get("role").is_none()
        && (result["content"].as_array().is_some() || result.get("structuredContent").is_some());
    let is_our_error = !response["error"].is_null() && sink.open_requests.contains_key(&id);
    if !(is_from_a_tool || is_our_error || result.get("contents").is_some()) {
        if result.get("taskId").or(result.get("task")).is_some()
            || result["resultType"].as_str() == Some("input_required")
        {
            // The result comes later, under another id.
            sink.open_requests.remove(&id);
        }
        sink.pass_over("other response");
        sink.pass_over_members(result, &["instructions", "messages", "tools", "content"]);
        return Ok(());
    }
    let source = sink.open_requests.remove(&id).unwrap_or_default();
    let output = Origin::of(EntryType::ToolOutput).from(&source);
    if is_our_error {
        sink.value(output, &response["error"]);
        Ok(())
    } else if is_from_a_tool {
        tool_result(result, output, sink).map_err(|error| error.within("result"))
    } else {
        let retrieval = Origin { entry_type: EntryType::Retrieval, ..output };
        if result["contents"].as_array() == Some(&[]) {
            sink.value(retrieval, &Value::Null);
        }
        message::each(&result["contents"], |own| resource(own, retrieval, sink))
            .map_err(|error| error.within("contents").within("result"))
    }
}

fn tool_result(result: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    if protocols::attested_result(result, origin, sink)? {
        return Ok(());
    }
    let (blocks, structured) = (result["content"].as_array(), &result["structuredContent"]);
    if structured.is_null() {
        return message::content(result, "content", origin, sink, block);
    }
    // Servers repeat structured content as text for older clients; it was still given only once.
    let repeats = |own: &Value| {
        own["text"]
            .as_str()
            .is_some_and(|text| json::parse(text).is_ok_and(|text| text == *structured))
    };
    let (blocks, is_envelope) = (blocks.unwrap_or_default(), protocols::is_envelope(structured));
    for own in blocks.iter().filter(|own| !(is_envelope && repeats(own))) {
        block(own, origin, sink)?;
    }
    if is_envelope {
        protocols::envelope(structured, sink)?;
    } else if !blocks.iter().any(repeats) {
        sink.value(origin, structured);
    }
    Ok(())
}

fn block(block: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    match message::kind(block) {
        "text" => message::text_part(block, origin, sink),
        "image" | "audio" => sink.base64(origin, block["mimeType"].as_str(), &block["data"]),
        "resource" => return resource(&block["resource"], origin, sink),
        "resource_link" => sink.pointer(origin.from(&block["uri"])),
        _ => sink.value(origin, block),
    }
    Ok(())
}

fn resource(resource: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    let (origin, media_type) = (origin.from(&resource["uri"]), resource["mimeType"].as_str());
    match (&resource["text"], &resource["blob"]) {
        (Value::Null, Value::Null) => sink.pointer(origin),
        (text, Value::Null) => sink.typed_value(origin, media_type, text),
        (Value::Null, blob) => sink.base64(origin, media_type, blob),
        _ => return Err(Error::shape("expected a resource with `text` or `blob`, not both")),
    }
    Ok(())
}
