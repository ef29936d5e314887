//! What Claude Code adds to a turn by itself: files, memories, reminders and hooks' output.

use astp_context::Role;
use encoding::json::Value;

use crate::{
    message::{self, Origin, Piece},
    value::{at, first, is_present, kind, one_or_more},
    warning::Note,
};

/// Attachments that are a text, and where that is.
const TEXTS: &[(&str, &str)] = &[
    ("critical_system_reminder", "content"),
    ("directory", "content"),
    ("edited_text_file", "snippet"),
    ("file", "content/file/content"),
    ("hook_additional_context", "content"),
    ("hook_success", "content"),
    ("nested_memory", "content/content"),
    ("plan_file_reference", "planContent"),
    ("selected_lines_in_ide", "content"),
    ("skill_listing", "content"),
    ("total_tokens_reminder", "text"),
];

/// Attachments from which Claude Code words a reminder. Each is recorded whole.
#[rustfmt::skip]
const REMINDERS: &[&str] = &[
    "advisor_tool", "agent_listing_delta", "agent_mention", "async_hook_response", "auto_mode",
    "auto_mode_exit", "bash_output_audience_note", "batching_reminder_sent", "budget_usd",
    "compact_file_reference", "compaction_reminder", "companion_intro", "context_efficiency",
    "context_sections", "date", "date_change", "deferred_tools_delta", "deferred_tools_record",
    "diagnostics", "dynamic_skill", "environment", "goal_status", "hook_blocking_error",
    "hook_stopped_continuation", "inlined_image_paths", "instructions", "invoked_skills",
    "mcp_instructions_delta", "mcp_resource", "model", "opened_file_in_ide", "output_style",
    "output_token_usage", "pdf_reference", "plan_mode", "plan_mode_exit", "plan_mode_reentry",
    "prompt_snapshot", "read_truncation_notice", "relevant_memories", "remote_session_change",
    "session_context", "silent_turn_reminder", "skill_discovery", "skill_mention", "task_reminder",
    "task_status", "team_context", "teammate_mailbox", "todo", "todo_reminder", "token_usage",
    "ultra_effort_enter", "ultra_effort_exit", "ultrathink_effort", "verify_plan_reminder",
    "workflow_size_guideline_change",
];

/// Attachments that no model sees.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "advisor_stripped", "already_read_file", "command_permissions", "credential_org", "edited_image_file",
    "hook_cancelled", "hook_error_during_execution", "hook_non_blocking_error", "hook_permission_decision",
    "hook_system_message", "max_turns_reached", "structured_output", "thinking_drop", "thinking_stripped",
];

pub(super) fn read(line: &Value) -> Vec<Piece> {
    let attachment = &line["attachment"];
    let name = kind(attachment);
    let origin =
        Origin::of(Role::User).file().titled(name).named(first(attachment, &["filename", "path"]));
    let text =
        TEXTS.iter().find(|(listed, _)| *listed == name).map(|(_, path)| at(attachment, path));
    let file = at(attachment, "content/file");
    match text {
        _ if name == "queued_command" => {
            message::content(&attachment["prompt"], Origin::of(Role::User))
        }
        // Newer versions keep the very words that the model saw.
        _ if is_present(&line["rendered"]) => rendered(&line["rendered"], origin),
        _ if BOOKKEEPING.contains(&name) => Note::passed_over(name).into(),
        Some(Value::String(text)) if text.is_empty() && name == "hook_success" => {
            Note::passed_over(name).into()
        }
        Some(Value::Array(texts)) => texts.iter().flat_map(|text| origin.value(text)).collect(),
        Some(Value::Null) if file.get("base64").is_some() => {
            origin.base64(file["type"].as_str(), &file["base64"])
        }
        Some(Value::Null) => origin.value(attachment),
        Some(text) => origin.value(text),
        None if REMINDERS.contains(&name) => origin.value(attachment),
        None => {
            let mut pieces = Vec::from(Note::unknown("attachment type", name));
            pieces.extend(origin.value(attachment));
            pieces
        }
    }
}

/// Messages, or parts.
fn rendered(rendered: &Value, origin: Origin) -> Vec<Piece> {
    let all = one_or_more(rendered);
    if all.iter().all(|message| message.get("content").is_some()) {
        all.iter().flat_map(|message| message::content(&message["content"], origin)).collect()
    } else {
        message::content(&Value::Array(all.to_vec()), origin)
    }
}
