//! The lists by which each API's items and parts are sorted into given, written and bookkeeping.

use Sort::*;
use encoding::json::Value;

use super::parts::{Origin, Parts};
use crate::value::kind;

/// A `type`, what it is, and its members other than the [`LABELS`].
pub(super) struct Row(pub &'static str, pub Sort, pub &'static [&'static str]);

/// Reads what a model was given in one item or part.
type Read = fn(&mut Parts, &Value, Origin);

#[derive(Clone, Copy)]
pub(super) enum Sort {
    /// It was given to the model, wherever it stands.
    Given(Read),
    /// Text, which the model wrote if it is in an assistant's message.
    Words,
    /// A file, which the model made if it is in an assistant's message.
    File,
    /// The model's call of a tool that the client runs.
    ToolCall,
    /// The model wrote it, and a client may leave it out of an echo.
    Aside,
    /// Anything else that the model wrote.
    Written,
    /// The model wrote it, but for the members at these paths, which the provider fetched.
    Holds(&'static [&'static str], Read),
    /// It was neither given nor written.
    Bookkeeping,
}

/// Where APIs share a type, a row's first member tells them apart.
fn find(rows: &'static [Row], kind: &str, value: &Value) -> Option<&'static Row> {
    let mut rows = rows.iter().filter(|row| row.0 == kind);
    let fits = |row: &&Row| row.2.first().is_none_or(|key| value.get(key).is_some());
    rows.clone().find(fits).or_else(|| rows.next())
}

pub(super) fn item_row(item: &Value) -> Option<&'static Row> {
    find(ITEMS, item["type"].as_str()?, item)
}

/// The type of a part of the AI SDK's `UIMessage` may hold a name: `tool-NAME` or `data-NAME`.
pub(super) fn part_row(part: &Value) -> Option<&'static Row> {
    find(PARTS, kind(part), part).or_else(|| match kind(part).split_once('-')?.0 {
        "tool" => find(PARTS, "dynamic-tool", part),
        "data" => find(PARTS, "data-", part),
        _ => None,
    })
}

/// Members that label any message, item or part, or that SDKs, providers and loggers add to one.
#[rustfmt::skip]
pub(super) const LABELS: &[&str] = &[
    "role", "name", "type", "id", "tool_call_id", "status", "phase", "model", "stop_reason",
    "stop_sequence", "usage", "logprobs", "cache_control", "prompt_cache_breakpoint", "caller",
    "created_by", "agent",
    "timestamp", "created", "created_at", "createdAt", "time", "ts",
    "metadata", "_meta", "finish_reason", "container", "context_management",
    "diagnostics", "input_transformations", "stop_details", "clear_at", "output_config",
    "providerOptions", "providerMetadata", "experimental_providerMetadata", "callProviderMetadata",
    "provider_specific_fields", "provider_data", "internal_chat_message_metadata_passthrough", "parsed",
    "parsed_output", "parsed_arguments", "extra_content", "extras",
];

const RESULT: &[&str] = &["tool_use_id", "content", "toolset_name"];
const FILE: &[&str] = &["file_data", "file_id", "file_url", "filename", "detail", "format"];
const SDK_FILE: &[&str] = &["data", "url", "mediaType", "mimeType", "filename"];
const INLINE: &[&str] = &["base64", "url", "file_id", "mime_type", "filename"];
const SOURCED: &[&str] = &["source_type", "data", "text", "url", "mime_type", "filename"];

/// The parts of a message or of a tool's result. Gateways and loggers mix the APIs, so they share one list.
#[rustfmt::skip]
const PARTS: &[Row] = &[
    // Anthropic's `BetaContentBlockParam`, and the blocks inside a `tool_result`.
    Row("text", Words, &["text", "citations", "annotations", "state"]),
    Row("thinking", Aside, &["thinking", "signature"]),
    Row("redacted_thinking", Aside, &["data"]),
    Row("tool_use", ToolCall, &["input", "toolset_name", "partial_json"]),
    Row("server_tool_use", Written, &["input", "id"]),
    Row("mcp_tool_use", Written, &["input", "id", "server_name"]),
    Row("image", Given(Parts::document), &["source", "transformations"]),
    Row("document", Given(Parts::document), &["source", "title", "context", "citations"]),
    Row("search_result", Given(Parts::search_result), &["content", "source", "title", "citations"]),
    Row("container_upload", Given(Parts::file), &["file_id"]),
    Row("tool_result", Given(Parts::result), RESULT),
    Row("mcp_tool_result", Given(Parts::result), RESULT),
    Row("web_search_tool_result", Given(Parts::web_search), RESULT),
    Row("web_fetch_tool_result", Given(Parts::web_fetch), RESULT),
    Row("advisor_tool_result", Given(Parts::result), RESULT),
    Row("code_execution_tool_result", Given(Parts::result), RESULT),
    Row("bash_code_execution_tool_result", Given(Parts::result), RESULT),
    Row("text_editor_code_execution_tool_result", Given(Parts::result), RESULT),
    Row("tool_search_tool_result", Given(Parts::result), RESULT),
    Row("tool_reference", Given(Parts::whole), &["tool_name"]),
    Row("browser_state", Given(Parts::whole), &["tabs", "state_changes"]),
    Row("compaction", Given(Parts::compaction), &["content", "encrypted_content", "signature", "tool_changes"]),
    Row("tool_addition", Given(Parts::tools), &["tool"]),
    Row("tool_removal", Given(Parts::tools), &["tool"]),
    Row("mcp_tool_listing", Given(Parts::tool_listing), &["mcp_server_name", "tools"]),
    Row("fallback", Bookkeeping, &["from", "to", "trigger"]),
    Row("cachePoint", Bookkeeping, &[]),

    // OpenAI's `ChatCompletionContentPartParam`.
    Row("image_url", File, &["image_url"]),
    Row("input_audio", Given(Parts::file), &["input_audio"]),
    Row("file", Given(Parts::file), &["file"]),
    Row("refusal", Aside, &["refusal"]),

    // OpenTelemetry's schemas for `gen_ai.input.messages`.
    Row("text", Words, &["content"]),
    Row("reasoning", Aside, &["content", "signature"]),
    Row("tool_call", ToolCall, &["arguments"]),
    Row("server_tool_call", Written, &["server_tool_call", "args"]),
    Row("tool_call_response", Given(Parts::result), &["response", "result"]),
    Row("server_tool_call_response", Given(Parts::result), &["server_tool_call_response"]),
    Row("blob", File, &["content", "mime_type", "modality"]),
    Row("file", File, &["file_id", "mime_type", "modality"]),
    Row("uri", File, &["uri", "mime_type", "modality"]),

    // Pydantic AI has these in their place.
    Row("thinking", Aside, &["content"]),
    Row("binary", File, &["content", "media_type"]),
    Row("image-url", Given(Parts::file), &["url"]),
    Row("audio-url", Given(Parts::file), &["url"]),
    Row("video-url", Given(Parts::file), &["url"]),
    Row("document-url", Given(Parts::file), &["url"]),

    // LangChain's content blocks, before and since its version 1.
    Row("tool_call", ToolCall, &["args"]),
    Row("file", File, SOURCED),
    Row("image", File, SOURCED),
    Row("audio", File, SOURCED),
    Row("file", File, INLINE),
    Row("image", File, INLINE),
    Row("audio", File, INLINE),
    Row("video", File, INLINE),
    Row("text-plain", File, &["text", "base64", "url", "file_id", "mime_type"]),

    // OpenAI Responses.
    Row("input_text", Words, &["text"]),
    Row("output_text", Words, &["text", "annotations"]),
    Row("summary_text", Words, &["text"]),
    Row("reasoning_text", Words, &["text"]),
    Row("input_image", Given(Parts::file), &["image_url", "file_id", "detail"]),
    Row("computer_screenshot", Given(Parts::file), &["image_url", "file_id", "detail"]),
    Row("input_audio", Given(Parts::file), &["audio_url", "format", "file_id"]),
    Row("input_audio", Given(Parts::file), &["file_id", "format"]),
    Row("input_video_reference", Given(Parts::file), &["execution", "file_id", "video_id"]),
    Row("input_file", Given(Parts::file), FILE),
    Row("encrypted_content", Given(Parts::whole), &["encrypted_content"]),
    // These two are a code interpreter's.
    Row("logs", Given(Parts::whole), &["logs"]),
    Row("image", Given(Parts::file), &["url"]),

    // The Vercel AI SDK's `ModelMessage`, in versions 4 to 6.
    Row("reasoning", Aside, &["text", "state", "signature"]),
    Row("reasoning", Aside, &["reasoning", "details"]),
    Row("redacted-reasoning", Aside, &["data"]),
    Row("tool-call", ToolCall, &["toolCallId", "toolName", "input", "args"]),
    Row("tool-result", Given(Parts::result), &["toolCallId", "toolName", "output", "result"]),
    Row("tool-approval-request", Bookkeeping, &["approvalId", "toolCallId"]),
    Row("tool-approval-response", Given(Parts::whole), &["approvalId", "reason"]),
    Row("image", File, &["image", "mediaType", "mimeType"]),
    Row("file", File, SDK_FILE),
    Row("file", File, &["url", "mediaType", "filename"]),

    // In a tool's result.
    Row("media", Given(Parts::file), SDK_FILE),
    Row("image-data", Given(Parts::file), SDK_FILE),
    Row("file-data", Given(Parts::file), SDK_FILE),
    Row("file-url", Given(Parts::file), SDK_FILE),
    Row("file-id", Given(Parts::file), &["fileId"]),
    Row("image-file-id", Given(Parts::file), &["fileId"]),

    // In a `UIMessage`, where a call holds its result.
    Row("dynamic-tool", Holds(&["output", "errorText", "approval"], Parts::ui_result), &[
        "toolCallId", "toolName", "title", "state", "input", "rawInput", "output", "errorText", "approval",
    ]),
    Row("tool-invocation", Holds(&["toolInvocation/result"], Parts::ui_result), &["toolInvocation"]),
    Row("source-url", Given(Parts::search_hit), &["sourceId", "url", "title"]),
    Row("source-document", Given(Parts::search_hit), &["sourceId", "mediaType", "title", "filename"]),
    Row("source", Given(Parts::search_hit), &["source"]),
    Row("step-start", Bookkeeping, &[]),
    Row("data-", Bookkeeping, &["data"]),
];

/// OpenAI's `ResponseInputItem` and `ResponseOutputItem`, apart from `message`. Codex adds the last three.
#[rustfmt::skip]
const ITEMS: &[Row] = &[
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

    Row("file_search_call", Holds(&["results"], Parts::search), &["queries", "results"]),
    Row("web_search_call", Holds(&["results", "action/sources"], Parts::search), &["action", "results"]),
    Row("code_interpreter_call", Holds(&["outputs"], Parts::code), &["code", "container_id", "outputs"]),
    Row("image_generation_call", Holds(&["result", "error"], Parts::picture), &[
        "result", "error", "action", "background", "output_format", "quality", "revised_prompt", "size",
        "svg_usage",
    ]),
    Row("mcp_call", Holds(&["output", "error"], Parts::result), &[
        "arguments", "server_label", "approval_request_id", "output", "error",
    ]),
    Row("shell_call", Holds(&["environment/skills"], Parts::skills), &["call_id", "action", "environment"]),
    Row("computer_call", Holds(&["pending_safety_checks"], Parts::safety_checks), &[
        "call_id", "action", "actions", "pending_safety_checks",
    ]),

    Row("function_call_output", Given(Parts::result), &["call_id", "output", "namespace"]),
    Row("custom_tool_call_output", Given(Parts::result), &["call_id", "output"]),
    Row("local_shell_call_output", Given(Parts::result), &["call_id", "output"]),
    Row("shell_call_output", Given(Parts::result), &["call_id", "output"]),
    Row("apply_patch_call_output", Given(Parts::patched), &["call_id", "output"]),
    Row("clock_call_output", Given(Parts::result), &["call_id", "output"]),
    Row("multi_agent_call_output", Given(Parts::result), &["call_id", "output", "action"]),
    Row("video_metadata_call_output", Given(Parts::result), &["call_id", "output", "execution"]),
    Row("video_read_call_output", Given(Parts::video), &["call_id", "output", "execution"]),
    Row("program_output", Given(Parts::result), &["call_id", "result"]),
    Row("computer_call_output", Given(Parts::screenshot), &["call_id", "output", "acknowledged_safety_checks"]),
    Row("tool_search_output", Given(Parts::found_tools), &["call_id", "tools", "execution"]),
    Row("mcp_list_tools", Given(Parts::found_tools), &["server_label", "tools", "error"]),
    Row("additional_tools", Given(Parts::tools), &["tools"]),
    Row("configuration_update", Given(Parts::configuration), &["reasoning", "text", "tools"]),
    Row("agent_message", Given(Parts::agent_message), &["author", "recipient", "content"]),
    Row("mcp_approval_response", Given(Parts::whole_item), &["approval_request_id", "reason"]),
    Row("compaction", Given(Parts::compaction), &["encrypted_content"]),
    Row("current_time_reminder", Given(Parts::whole_item), &["current_time"]),
    Row("reasoning_deadline", Given(Parts::whole_item), &["deadline", "reason"]),
    Row("item_reference", Given(Parts::reference), &[]),
    Row("compaction_trigger", Bookkeeping, &[]),

    Row("compaction_summary", Given(Parts::whole_item), &["encrypted_content"]),
    Row("context_compaction", Given(Parts::whole_item), &["encrypted_content"]),
    Row("ghost_snapshot", Bookkeeping, &["ghost_commit"]),
];
