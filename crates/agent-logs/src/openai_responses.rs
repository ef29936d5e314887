//! OpenAI Responses: requests, responses, and their items.

use astp_context::EntryType;
use encoding::json::Value;

use crate::{
    Error, message, openai_chat,
    sink::{Origin, Sink},
};

/// Whether a part of a message's content is of a type that only this format has.
pub(crate) fn has_part(kind: &str) -> bool {
    matches!(kind, "input_text" | "output_text" | "input_image" | "input_file")
}

/// Whether an item that is no message is of a type that this format has.
pub(crate) fn has_item(kind: &str) -> bool {
    is_written(kind)
        || is_output(kind)
        || matches!(
            kind,
            "item_reference" | "mcp_list_tools" | "mcp_approval_response" | "compaction"
        )
}

fn is_written(kind: &str) -> bool {
    // An unknown call might hold its result, which must not reach a segment's unsalted hash.
    const TOOLS: &[&str] = &[
        "function",
        "custom_tool",
        "computer",
        "shell",
        "local_shell",
        "apply_patch",
        "tool_search",
        "file_search",
        "web_search",
        "code_interpreter",
        "image_generation",
        "mcp",
    ];
    kind.strip_suffix("_call").is_some_and(|tool| TOOLS.contains(&tool))
        || matches!(kind, "reasoning" | "program" | "mcp_approval_request")
}

fn is_output(kind: &str) -> bool {
    kind.ends_with("_call_output") || matches!(kind, "tool_search_output" | "program_output")
}

/// Whether `value` is a request, a response, or both in one object.
pub(crate) fn is_exchange(value: &Value) -> bool {
    let has_items = |key| {
        value[key].as_array().is_some_and(|items| {
            items.iter().any(|item| item.get("role").or(item.get("type")).is_some())
        })
    };
    let has_text = value["input"].as_str().is_some()
        && ["model", "instructions"].iter().any(|key| value.get(key).is_some());
    ["type", "role", "messages"].iter().all(|key| value.get(key).is_none())
        && (has_items("input")
            || has_items("output")
            || has_text
            || value["object"].as_str() == Some("response"))
}

pub(crate) fn read(value: &Value, sink: &mut Sink) -> Result<(), Error> {
    if value.get("payload").is_some() {
        return message::wrapped(value, "payload", sink, item);
    } else if !is_exchange(value) {
        return message::conversation(value, sink, item, part);
    }
    let is_request = value.get("input").is_some();
    // The response to the request before it only repeats that request's settings.
    if !std::mem::take(&mut sink.awaits_response) || is_request {
        let previous = &value["previous_response_id"];
        if previous.is_null() || !(sink.thread.is_null() || sink.thread == *previous) {
            sink.end_conversation();
        }
        sink.running_conversation();
        message::pass_over_unread(value, &["instructions", "input", "output", "object"], sink);
        items(value, "instructions", EntryType::Attachment, sink)?;
    }
    sink.awaits_response = is_request && value.get("output").is_none();
    sink.thread = value["id"].clone();
    items(value, "input", EntryType::External, sink)?;
    items(value, "output", EntryType::External, sink)
}

/// Reads the member `key`: an array of items, or text that stands for one of `entry_type`.
fn items(exchange: &Value, key: &str, entry_type: EntryType, sink: &mut Sink) -> Result<(), Error> {
    match &exchange[key] {
        Value::Null => {}
        text @ (Value::String(_) | Value::Undecodable) if key != "output" => {
            sink.value(Origin::of(entry_type), text)
        }
        all => message::each(all, |own| item(own, sink)).map_err(|error| error.within(key))?,
    }
    Ok(())
}

fn item(item: &Value, sink: &mut Sink) -> Result<(), Error> {
    let output = Origin::of(EntryType::ToolOutput)
        .from(&item["id"])
        .from(&item["name"])
        .from(&item["call_id"]);
    match message::kind(item) {
        "" if item.get("role").is_none() && item.get("id").is_some() => {
            sink.pointer(Origin::of(EntryType::External).from(&item["id"]))
        }
        "" | "message" => return message::by_role(item, sink, part),
        kind if is_written(kind) => return written(item, output, sink),
        "computer_call_output" => return part(&item["output"], output, sink),
        kind if is_output(kind) || kind == "mcp_list_tools" => {
            match ["output", "result", "tools"].into_iter().find(|key| item.get(key).is_some()) {
                Some(key) => return message::content(item, key, output, sink, part),
                None => sink.gap(sink.provision(output, None), "its item has no `output`"),
            }
        }
        "item_reference" => sink.pointer(Origin::of(EntryType::External).from(&item["id"])),
        "mcp_approval_response" | "compaction" => sink.value(Origin::of(EntryType::External), item),
        kind => sink.pass_over(kind),
    }
    Ok(())
}

/// Something that the agent wrote. A call that ran at the provider holds its result too, which
/// becomes entries and stays out of the segment's unsalted hash.
fn written(call: &Value, output: Origin, sink: &mut Sink) -> Result<(), Error> {
    let (key, entry_type) = match message::kind(call) {
        "file_search_call" | "web_search_call" => ("results", EntryType::Retrieval),
        "code_interpreter_call" => ("outputs", EntryType::ToolOutput),
        "image_generation_call" => ("result", EntryType::ToolOutput),
        "mcp_call" => (
            if call["output"].is_null() && !call["error"].is_null() { "error" } else { "output" },
            EntryType::ToolOutput,
        ),
        _ => {
            message::segment(call, sink);
            return Ok(());
        }
    };
    message::segment(&message::with_member(call, key, None), sink);
    let origin = Origin { entry_type, ..output };
    match &call[key] {
        Value::Null => {
            sink.gap(sink.provision(origin, None), &format!("the log omits the call's `{key}`"))
        }
        image if key == "result" => sink.base64(origin, None, image),
        Value::Array(hits) if key == "results" && !hits.is_empty() => {
            hits.iter().for_each(|hit| search_hit(hit, origin, sink))
        }
        _ => return message::content(call, key, origin, sink, part),
    }
    Ok(())
}

fn search_hit(hit: &Value, origin: Origin, sink: &mut Sink) {
    let origin = origin.from(&hit["file_id"]).from(&hit["filename"]).from(&hit["url"]);
    match &hit["text"] {
        Value::Null if hit.get("file_id").is_some() => sink.pointer(origin),
        Value::Null => sink.value(origin, hit),
        text => {
            sink.pass_over_members(hit, &["attributes"]);
            sink.value(origin, text);
        }
    }
}

pub(crate) fn part(part: &Value, origin: Origin, sink: &mut Sink) -> Result<(), Error> {
    match message::kind(part) {
        "input_text" | "output_text" => message::text_part(part, origin, sink),
        "input_image" | "computer_screenshot" => {
            sink.url(origin.file().from(&part["file_id"]), &part["image_url"])
        }
        "image" if let Some(url) = part.get("url").or(part.get("image")) => {
            sink.url(origin.file(), url)
        }
        "input_file" => openai_chat::file_part(part, origin, sink),
        _ => return openai_chat::part(part, origin, sink),
    }
    Ok(())
}
