//! What Claude Code adds to a turn by itself: files, memories, reminders and hooks' output.

use astp_context::Role;
use encoding::json::Value;

use crate::{
    message::{Origin, Parts, user_message},
    value::*,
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

pub(super) fn read(line: &Value, parts: &mut Parts) {
    let attachment = &line["attachment"];
    let name = kind(attachment);
    let origin = Origin::USER.file().titled(name).named(first(attachment, &["filename", "path"]));
    let listed = TEXTS.iter().find(|(listed, _)| *listed == name);
    let words = listed.map_or(&Value::Null, |(_, path)| at(attachment, path));
    let file = at(attachment, "content/file");
    if name == "queued_command" {
        parts.read(&[user_message(&attachment["prompt"])], Role::User);
    } else if is_present(&line["rendered"]) {
        // Newer versions keep the very words that the model saw, as messages or as parts.
        for rendered in one_or_more(&line["rendered"]) {
            match rendered.get("content") {
                Some(content) => parts.content(content, origin),
                None => parts.part(rendered, origin),
            }
        }
    } else if BOOKKEEPING.contains(&name) || name == "hook_success" && words.as_str() == Some("") {
        parts.notes.push(Note::passed_over(name));
    } else if !words.is_null() {
        for text in one_or_more(words) {
            parts.value(origin, text);
        }
    } else if listed.is_some() && file.get("base64").is_some() {
        parts.base64(origin, file["type"].as_str(), &file["base64"]);
    } else if listed.is_some() || REMINDERS.contains(&name) {
        parts.value(origin, attachment);
    } else {
        parts.unknown("attachment type", name, attachment, origin);
    }
}
