//! OpenAI Responses. Compare `openai.types.responses`, and `openai.types.beta` for several agents.

use astp_context::{EntryType, Role};
use encoding::json::Value;

use super::{
    definitions, openai_chat,
    piece::{Origin, Piece},
    table::{LABELS, Nested, Row, Sort::*, as_json, result_of, unknown_members, whole},
};
use crate::{
    value::{at, first, is_filled, is_present, items, kind, take},
    warning::{Cause, Loss},
};

/// `ResponseInputItem` and `ResponseOutputItem`, apart from `message`. Codex's own come last.
#[rustfmt::skip]
pub(super) const ITEMS: &[Row] = &[
    Row("function_call", ToolCall, &["call_id", "arguments", "namespace", "encrypted_function_args"]),
    Row("custom_tool_call", ToolCall, &["call_id", "input", "namespace"]),
    Row("reasoning", Aside, &["summary", "content", "encrypted_content"]),
    Row("local_shell_call", Written, &["call_id", "action"]),
    Row("apply_patch_call", Written, &["call_id", "operation"]),
    Row("tool_search_call", Written, &["call_id", "arguments", "execution"]),
    Row("clock_call", Written, &["call_id"]),
    Row("multi_agent_call", Written, &["call_id", "action", "arguments"]),
    Row("video_metadata_call", Written, &["call_id", "execution", "file_id", "video_id"]),
    Row("video_read_call", Written, &["call_id", "execution", "file_id", "video_id", "modalities", "frames"]),
    Row("program", Written, &["call_id", "code", "fingerprint"]),
    Row("mcp_approval_request", Written, &["arguments", "server_label"]),

    Row("file_search_call", Holds(&["results"], search), &["queries", "results"]),
    Row("web_search_call", Holds(&["results", "action/sources"], search), &["action", "results"]),
    Row("code_interpreter_call", Holds(&["outputs"], code), &["code", "container_id", "outputs"]),
    Row("image_generation_call", Holds(&["result", "error"], picture), &[
        "result", "error", "action", "background", "output_format", "quality", "revised_prompt", "size",
        "svg_usage",
    ]),
    Row("mcp_call", Holds(&["output", "error"], output), &[
        "arguments", "server_label", "approval_request_id", "output", "error",
    ]),
    Row("shell_call", Holds(&["environment/skills"], skills), &["call_id", "action", "environment"]),
    Row("computer_call", Holds(&["pending_safety_checks"], safety_checks), &[
        "call_id", "action", "actions", "pending_safety_checks",
    ]),

    Row("function_call_output", Given(output), &["call_id", "output", "namespace"]),
    Row("custom_tool_call_output", Given(output), &["call_id", "output"]),
    Row("local_shell_call_output", Given(output), &["call_id", "output"]),
    Row("shell_call_output", Given(output), &["call_id", "output"]),
    Row("apply_patch_call_output", Given(patched), &["call_id", "output"]),
    Row("clock_call_output", Given(output), &["call_id", "output"]),
    Row("multi_agent_call_output", Given(output), &["call_id", "output", "action"]),
    Row("video_metadata_call_output", Given(output), &["call_id", "output", "execution"]),
    Row("video_read_call_output", Given(video), &["call_id", "output", "execution"]),
    Row("program_output", Given(output), &["call_id", "result"]),
    Row("computer_call_output", Given(screenshot), &["call_id", "output", "acknowledged_safety_checks"]),
    Row("tool_search_output", Given(found_tools), &["call_id", "tools", "execution"]),
    Row("mcp_list_tools", Given(listed_tools), &["server_label", "tools", "error"]),
    Row("additional_tools", Given(more_tools), &["tools"]),
    Row("configuration_update", Given(configuration), &["reasoning", "text", "tools"]),
    Row("agent_message", Given(from_an_agent), &["author", "recipient", "content"]),
    Row("mcp_approval_response", Given(whole_item), &["approval_request_id", "reason"]),
    Row("compaction", Given(compaction), &["encrypted_content"]),
    Row("current_time_reminder", Given(whole_item), &["current_time"]),
    Row("reasoning_deadline", Given(whole_item), &["deadline", "reason"]),
    Row("item_reference", Given(reference), &[]),
    Row("compaction_trigger", Bookkeeping, &[]),

    Row("compaction_summary", Given(whole_item), &["encrypted_content"]),
    Row("context_compaction", Given(whole_item), &["encrypted_content"]),
    Row("ghost_snapshot", Bookkeeping, &["ghost_commit"]),
];

/// The parts of a message or of a call's output.
pub(super) const PARTS: &[Row] = &[
    Row("input_text", Words, &["text"]),
    Row("output_text", Words, &["text", "annotations"]),
    Row("summary_text", Words, &["text"]),
    Row("reasoning_text", Words, &["text"]),
    Row("input_image", Given(media), &["image_url", "file_id", "detail"]),
    Row("computer_screenshot", Given(media), &["image_url", "file_id", "detail"]),
    Row("input_audio", Given(media), &["audio_url", "format", "file_id"]),
    Row("input_audio", Given(media), &["file_id", "format"]),
    Row("input_video_reference", Given(media), &["execution", "file_id", "video_id"]),
    Row("input_file", Given(openai_chat::file), openai_chat::FILE),
    Row("encrypted_content", Given(as_json), &["encrypted_content"]),
    // These two are a code interpreter's.
    Row("logs", Given(as_json), &["logs"]),
    Row("image", Given(media), &["url"]),
];

const NO_OUTPUT: Loss = Loss(Cause::MissingResult, "a tool call's output is not there");
const NOT_INCLUDED: Loss = Loss(
    Cause::MissingResult,
    "the provider ran a tool and did not return its results; ask for them with the request's `include`",
);

/// The origin of a call's result.
fn result<'a>(item: &'a Value, origin: Origin<'a>) -> Origin<'a> {
    origin.result().from(&item["id"]).named(&item["name"]).from(&item["call_id"])
}

fn output(item: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let origin = result(item, origin);
    let output = first(item, &["output", "result"]);
    let mut pieces = if is_present(&item["error"]) && !is_filled(output) {
        // An MCP call that failed has an error, and no output or an empty one.
        Vec::new()
    } else if output.is_null() && (kind(item) == "mcp_call" || item.get("output").is_none()) {
        origin.gap(NO_OUTPUT)
    } else {
        nested(output, origin)
    };
    pieces.extend(origin.optional(&item["error"]));
    result_of(item, &["call_id", "id"], pieces)
}

/// A patch's result may be its status alone.
fn patched(item: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    result(item, origin).value(first(item, &["output", "status"]))
}

fn search(call: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let origin = origin.typed(EntryType::Retrieval).from(&call["id"]);
    let mut pieces = origin.titled("sources").optional(at(call, "action/sources"));
    match &call["results"] {
        Value::Null => pieces.extend(origin.gap(NOT_INCLUDED)),
        Value::Array(hits) if !hits.is_empty() => {
            pieces.extend(hits.iter().flat_map(|hit| search_hit(hit, origin)));
        }
        other => pieces.extend(nested(other, origin)),
    }
    pieces
}

fn search_hit(hit: &Value, origin: Origin) -> Vec<Piece> {
    let origin = origin.from(&hit["file_id"]).named(&hit["filename"]).from(&hit["url"]);
    match &hit["text"] {
        Value::Null if hit.get("file_id").is_some() => origin.pointer(),
        Value::Null => whole(hit, origin.titled(hit["title"].as_str())),
        text => {
            let known = ["text", "file_id", "filename", "url", "attributes", "vector_store_id"];
            let mut pieces = unknown_members(hit, &[&known]);
            pieces.extend(origin.value(text));
            pieces
        }
    }
}

fn code(call: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    match &call["outputs"] {
        Value::Null => result(call, origin).gap(NOT_INCLUDED),
        outputs => nested(outputs, result(call, origin)),
    }
}

fn picture(call: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = result(call, origin);
    let mut pieces = match (&call["result"], &call["error"]) {
        (Value::Null, Value::Null) => origin.gap(NO_OUTPUT),
        (Value::Null, _) => Vec::new(),
        (image, _) => origin.base64(None, image),
    };
    pieces.extend(origin.optional(&call["error"]));
    pieces
}

fn skills(call: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    origin.typed(EntryType::Attachment).titled("Skills").optional(at(call, "environment/skills"))
}

fn safety_checks(item: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let checks = first(item, &["pending_safety_checks", "acknowledged_safety_checks"]);
    origin.typed(EntryType::External).titled("safety checks").optional(checks)
}

fn screenshot(item: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let mut pieces = safety_checks(item, origin, nested);
    pieces.extend(nested(&Value::Array(vec![item["output"].clone()]), result(item, origin)));
    pieces
}

fn video(item: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    let video = &item["output"];
    if video.as_object().is_none() {
        return output(item, origin, nested);
    }
    let mut pieces = unknown_members(video, &[&["frames", "audio"], LABELS]);
    for track in items(&video["frames"]).iter().chain([&video["audio"]]) {
        if !track.is_null() {
            pieces.extend(media(track, result(item, origin), nested));
        }
    }
    pieces
}

fn found_tools(item: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = result(item, origin).titled("Tool definitions");
    let mut pieces = origin.value(&definitions(&item["tools"]));
    pieces.extend(origin.optional(&item["error"]));
    pieces
}

/// The provider lists a remote server's tools, also where a client sends the list back.
fn listed_tools(item: &Value, _: Origin, nested: Nested) -> Vec<Piece> {
    found_tools(item, Origin::of(Role::Provider), nested)
}

fn compaction(item: &Value, _: Origin, _: Nested) -> Vec<Piece> {
    let origin = Origin::of(Role::Provider).typed(EntryType::External).titled("summary");
    origin.value(&item["encrypted_content"])
}

/// An item's id and status may come or go between one request and the next.
fn whole_item(item: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let mut item = item.clone();
    take(&mut item, "id");
    take(&mut item, "status");
    whole(&item, origin)
}

fn more_tools(item: &Value, _: Origin, _: Nested) -> Vec<Piece> {
    Origin::of(Role::Tools).titled("Tool definitions").value(&definitions(&item["tools"]))
}

fn configuration(item: &Value, _: Origin, nested: Nested) -> Vec<Piece> {
    whole_item(&definitions(item), Origin::of(Role::Settings).titled("Configuration"), nested)
}

fn from_an_agent(item: &Value, origin: Origin, nested: Nested) -> Vec<Piece> {
    nested(&item["content"], origin.typed(EntryType::External).named(&item["author"]))
}

fn reference(item: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    origin.from(&item["id"]).pointer()
}

fn media(part: &Value, origin: Origin, _: Nested) -> Vec<Piece> {
    let origin = origin.file().from(&part["video_id"]).from(&part["file_id"]);
    origin.url(first(part, &["image_url", "audio_url", "url"]))
}
