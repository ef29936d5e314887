//! What Claude Code adds to a turn by itself: files, memories, reminders and hooks' output.

use encoding::json::Value;

use super::queue;
use crate::{
    ConversationId,
    entry::Origin,
    message,
    sink::Sink,
    table::Outcome,
    value::{at, first, is_present, items, kind},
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

pub(super) fn read(line: &Value, session: ConversationId, sink: &mut Sink) -> Outcome {
    let attachment = &line["attachment"];
    let name = kind(attachment);
    let origin = Origin::ATTACHMENT.titled(name).named(first(attachment, &["filename", "path"]));
    let text = TEXTS.iter().find(|(own, _)| *own == name).map(|(_, path)| at(attachment, path));
    let file = at(attachment, "content/file");
    match text {
        _ if name == "queued_command" => {
            queue::note_attached(&attachment["prompt"], session, sink);
            return message::content(attachment, "prompt", Origin::EXTERNAL, sink);
        }
        // Newer versions keep the very words that the model saw.
        _ if is_present(&line["rendered"]) => rendered(&line["rendered"], origin, sink)?,
        _ if BOOKKEEPING.contains(&name) => sink.pass_over(name),
        Some(Value::String(text)) if text.is_empty() && name == "hook_success" => {
            sink.pass_over(name)
        }
        Some(Value::Array(texts)) => texts.iter().for_each(|text| sink.value(origin, text)),
        Some(Value::Null) if file.get("base64").is_some() => {
            sink.base64(origin, file["type"].as_str(), &file["base64"]);
        }
        Some(Value::Null) => sink.value(origin, attachment),
        Some(text) => sink.value(origin, text),
        None => {
            if !REMINDERS.contains(&name) {
                sink.unknown("attachment type", name);
            }
            sink.value(origin, attachment);
        }
    }
    Ok(())
}

fn rendered(rendered: &Value, origin: Origin, sink: &mut Sink) -> Outcome {
    let is_messages = items(rendered).iter().all(|own| own.get("content").is_some());
    match rendered.as_array() {
        Some(messages) if is_messages => {
            messages.iter().try_for_each(|own| message::content(own, "content", origin, sink))
        }
        _ => message::part(rendered, origin, sink),
    }
}
