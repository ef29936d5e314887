//! OpenAI Responses. Compare `openai.types.responses`, and `openai.types.beta` for several agents.

use encoding::json::Value;

use super::openai_chat;
use crate::{
    calls::request::without_credentials,
    entry::Origin,
    message,
    sink::Sink,
    table::{self, Outcome, Row, Sort::*, text, whole},
    value::{at, first, is_present, items, kind},
};

/// `ResponseInputItem` and `ResponseOutputItem`, apart from `message`. Codex's own come last.
#[rustfmt::skip]
const ITEMS: &[Row] = &[
    Row("function_call", Written, &["call_id", "arguments", "namespace", "encrypted_function_args"]),
    Row("custom_tool_call", Written, &["call_id", "input", "namespace"]),
    Row("reasoning", Written, &["summary", "content", "encrypted_content"]),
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
    Row("mcp_list_tools", Given(found_tools), &["server_label", "tools", "error"]),
    Row("additional_tools", Given(more_tools), &["tools"]),
    Row("configuration_update", Given(configuration), &["reasoning", "text", "tools"]),
    Row("agent_message", Given(from_an_agent), &["author", "recipient", "content"]),
    Row("mcp_approval_response", Given(whole), &["approval_request_id", "reason"]),
    Row("compaction", Given(whole), &["encrypted_content"]),
    Row("current_time_reminder", Given(whole), &["current_time"]),
    Row("reasoning_deadline", Given(whole), &["deadline", "reason"]),
    Row("item_reference", Given(reference), &[]),
    Row("compaction_trigger", Bookkeeping, &[]),

    Row("compaction_summary", Given(whole), &["encrypted_content"]),
    Row("context_compaction", Given(whole), &["encrypted_content"]),
    Row("ghost_snapshot", Bookkeeping, &["ghost_commit"]),
];

/// The parts of a message or of a call's output.
pub(crate) const PARTS: &[Row] = &[
    Row("input_text", ByRole(text), &["text"]),
    Row("output_text", ByRole(cited_text), &["text", "annotations"]),
    Row("summary_text", ByRole(text), &["text"]),
    Row("reasoning_text", ByRole(text), &["text"]),
    Row("input_image", Given(media), &["image_url", "file_id", "detail"]),
    Row("computer_screenshot", Given(media), &["image_url", "file_id", "detail"]),
    Row("input_audio", Given(media), &["audio_url", "format", "file_id"]),
    Row("input_audio", Given(media), &["file_id", "format"]),
    Row("input_video_reference", Given(media), &["execution", "file_id", "video_id"]),
    Row("input_file", Given(openai_chat::file), openai_chat::FILE),
    Row("encrypted_content", Given(whole), &["encrypted_content"]),
    // These two are a code interpreter's.
    Row("logs", Given(whole), &["logs"]),
    Row("image", Given(media), &["url"]),
];

/// The settings and labels in `ResponseCreateParams`, beyond those of Chat Completions.
#[rustfmt::skip]
pub(crate) const REQUEST: &[&str] = &[
    "access_programs", "background_options", "betas", "client_metadata", "context_management", "image",
    "include", "multi_agent", "reasoning", "storage_routing", "text", "truncation",
];

/// What a `Response` adds to its request's.
#[rustfmt::skip]
pub(crate) const RESPONSE: &[&str] = &[
    "status", "error", "incomplete_details", "input_transformations", "prompt_cache_diagnostics",
    "tool_usage", "billing", "content_filters", "output_text", "output_parsed",
];

/// The events of a stream that only announce, or spell out, what `response.output_item.done` repeats.
#[rustfmt::skip]
pub(crate) const PROGRESS: &[&str] = &[
    "audio", "code_interpreter_call", "code_interpreter_call_code", "compaction", "content_part",
    "custom_tool_call_input", "file_search_call", "function_call_arguments", "image_generation_call",
    "mcp_call", "mcp_call_arguments", "mcp_list_tools", "output_item", "output_text",
    "reasoning_summary_part", "reasoning_summary_text", "reasoning_text", "refusal", "shell_call_command",
    "shell_call_output_content", "web_search_call", "in_progress", "queued",
];

pub(crate) fn item_row(item: &Value) -> Option<&'static Row> {
    table::row(&[ITEMS], item["type"].as_str()?, item)
}

/// The origin of a call's result.
fn result_of(item: &Value) -> Origin<'_> {
    Origin::TOOL_OUTPUT.from(&item["id"]).named(&item["name"]).from(&item["call_id"])
}

fn output(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let tool = sink.answered_tool(&item["call_id"]);
    let origin = result_of(item).titled(tool.as_deref());
    // An MCP call that failed has an error, and no output or an empty one.
    let has_failed = is_present(&item["error"]);
    match ["output", "result"].into_iter().find(|key| !item[key].is_null()) {
        Some(key) if has_failed && item[key].as_str() == Some("") => {}
        Some(key) => message::content(item, key, origin, sink)?,
        None if has_failed => {}
        None if kind(item) != "mcp_call" && item.get("output").is_some() => {
            sink.value(origin, &Value::Null)
        }
        None => sink.gap(origin, "the log omits the call's `output`"),
    }
    sink.optional(origin, &item["error"]);
    Ok(())
}

/// A patch's result may be its status alone.
fn patched(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    sink.value(result_of(item), first(item, &["output", "status"]));
    Ok(())
}

fn search(call: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let origin = Origin::RETRIEVAL.from(&call["id"]);
    sink.optional(origin.titled("sources"), at(call, "action/sources"));
    match &call["results"] {
        Value::Null => sink.gap(origin, "the log omits the call's `results`"),
        Value::Array(hits) if !hits.is_empty() => {
            hits.iter().for_each(|hit| search_hit(hit, origin, sink))
        }
        _ => return message::content(call, "results", origin, sink),
    }
    Ok(())
}

fn search_hit(hit: &Value, origin: Origin, sink: &mut Sink) {
    let origin = origin.from(&hit["file_id"]).named(&hit["filename"]).from(&hit["url"]);
    match &hit["text"] {
        Value::Null if hit.get("file_id").is_some() => sink.pointer(origin),
        Value::Null => sink.value(origin.titled(hit["title"].as_str()), hit),
        text => {
            sink.check_members(
                hit,
                &[&["text", "file_id", "filename", "url", "attributes", "vector_store_id"]],
            );
            sink.value(origin, text);
        }
    }
}

fn code(call: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    if call["outputs"].is_null() {
        sink.gap(result_of(call), "the log omits the call's `outputs`");
        return Ok(());
    }
    message::content(call, "outputs", result_of(call), sink)
}

fn picture(call: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    match (&call["result"], &call["error"]) {
        (Value::Null, Value::Null) => {
            sink.gap(result_of(call), "the log omits the call's `result`")
        }
        (Value::Null, _) => {}
        (image, _) => sink.base64(result_of(call), None, image),
    }
    sink.optional(result_of(call), &call["error"]);
    Ok(())
}

fn skills(call: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    sink.optional(Origin::ATTACHMENT.titled("Skills"), at(call, "environment/skills"));
    Ok(())
}

fn safety_checks(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let checks = first(item, &["pending_safety_checks", "acknowledged_safety_checks"]);
    sink.optional(Origin::EXTERNAL.titled("safety checks"), checks);
    Ok(())
}

fn screenshot(item: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    safety_checks(item, origin, sink)?;
    message::part(&item["output"], result_of(item), sink)
}

fn video(item: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let video = &item["output"];
    if video.as_object().is_none() {
        return output(item, origin, sink);
    }
    sink.check_members(video, &[&["frames", "audio"], table::LABELS]);
    let mut tracks =
        items(&video["frames"]).iter().chain([&video["audio"]]).filter(|own| !own.is_null());
    tracks.try_for_each(|track| media(track, result_of(item), sink))
}

fn found_tools(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    let origin = result_of(item).titled("Tool definitions");
    sink.value(origin, &without_credentials(&item["tools"]));
    sink.optional(origin, &item["error"]);
    Ok(())
}

fn more_tools(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    sink.value(Origin::ATTACHMENT.titled("Tool definitions"), &without_credentials(&item["tools"]));
    Ok(())
}

fn configuration(item: &Value, _: Origin, sink: &mut Sink) -> Outcome {
    sink.value(Origin::ATTACHMENT.titled("Configuration"), &without_credentials(item));
    Ok(())
}

fn from_an_agent(item: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    message::content(item, "content", origin.named(&item["author"]), sink)
}

fn reference(item: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    sink.pointer(origin.from(&item["id"]));
    Ok(())
}

/// Text that another model wrote, with the sources that it cites.
fn cited_text(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    text(part, origin, sink)?;
    sink.optional(origin.titled("sources"), &part["annotations"]);
    Ok(())
}

fn media(part: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let origin = origin.file().from(&part["video_id"]).from(&part["file_id"]);
    sink.url(origin, first(part, &["image_url", "audio_url", "url"]));
    Ok(())
}
