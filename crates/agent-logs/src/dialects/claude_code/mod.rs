//! Claude Code's transcripts and the Agent SDK's messages, and any log that wraps a `message` as they do.

mod attachment;
mod queue;

use std::collections::{BTreeMap, HashSet};

use encoding::json::Value;
use queue::Queue;

use crate::{
    ConversationId,
    entry::Origin,
    message, session,
    sink::{Hashed, Sink},
    table::Outcome,
    value::{first, kind, name, role},
};

/// Lines that no model sees, or that repeat what other lines hold.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "artifact-autoreact-ledger", "artifact-comment-monitor", "atis-latch", "attribution-snapshot",
    "bridge-session", "continued-in", "cost-state", "custom-title", "file-history-delta",
    "file-history-snapshot", "frame-link", "history-suppression", "isolation-latch", "last-prompt",
    "marble-origami-reset", "marble-origami-snapshot", "mode", "permission-mode", "pr-link", "relocated",
    "session-owner", "speculation-accept", "summary", "tag", "task-summary", "tools-used", "worktree-state",
    // The Agent SDK's.
    "auth_status", "control_cancel_request", "control_request", "control_response", "keep_alive",
    "prompt_suggestion", "rate_limit_event", "result", "stream_event", "tool_progress", "tool_use_summary",
];

/// The other lines that [`read`] takes, beside those with a `message`.
#[rustfmt::skip]
const READ: &[&str] = &[
    "attachment", "content-replacement", "fork-context-ref", "marble-origami-commit", "progress",
    "queue-operation", "system",
];

/// The `subtype`s of `system` lines that only the interface shows.
#[rustfmt::skip]
const NOTICES: &[&str] = &[
    "", "agents_killed", "api_error", "api_metrics", "api_retry", "away_summary", "bridge_status",
    "compact_boundary", "elicitation_complete", "files_persisted", "hook_progress", "hook_response",
    "hook_started", "informational", "init", "local_command_output", "memory_saved",
    "microcompact_boundary", "model_consent_fallback", "model_refusal_fallback",
    "model_refusal_no_fallback", "notification", "permission_denied", "permission_retry",
    "scheduled_task_fire", "session_state_changed", "status", "stop_hook_summary", "task_notification",
    "task_progress", "task_started", "task_updated", "thinking_tokens", "turn_duration",
];

/// What stands beside a `message`. `toolUseResult` is the interface's copy of a result.
#[rustfmt::skip]
const BESIDE_A_MESSAGE: &[&str] = &[
    "message", "type", "uuid", "parentUuid", "timestamp", "cwd", "version",
    "gitBranch", "userType", "entrypoint", "slug", "agentId", "requestId", "promptId", "toolUseResult",
    "sourceToolAssistantUUID", "permissionMode", "advisorModel", "agentName", "apiError",
    "attributionAgent", "attributionMcpServer", "attributionMcpTool", "attributionPlugin",
    "attributionSkill", "classifierBoundary", "created_at", "droppedPromptUuids", "effort", "error",
    "errorDetails", "forkedFrom", "id", "imagePasteIds", "interruptedMessageId", "logicalParentUuid",
    "mcpMeta", "model", "origin", "parent_tool_use_id", "parentId", "permissionDecision", "perTurnEffort",
    "planContent", "priority", "promptSource", "queueOrigin", "queuePriority", "request_id",
    "requestedModel", "scheduledFireId", "scheduledTaskId", "serverClassifierContext",
    "serverClassifierRequest", "sessionKind", "sourceToolUseID", "subagent_type", "summarizeMetadata",
    "supersedesUuids", "task_description", "teamName", "thinkingMetadata", "todos", "tool_use_result",
    "toolDenialKind", "turnCompanion", "turnOrigin", "turnPosition", "usageLimitNote", "userFeedback",
    "wireIngestContext", "wireToolInputs",
];

#[derive(Default)]
pub(crate) struct Sessions {
    /// The fingerprint of each line read so far. Resuming a session, or a subagent's progress, repeats lines.
    seen: HashSet<u64>,
    queues: BTreeMap<ConversationId, Queue>,
    /// The sessions in which the main agent has had a message.
    started: HashSet<ConversationId>,
}

pub(crate) fn is_line(line: &Value) -> bool {
    line["message"].get("role").is_some()
        || BOOKKEEPING.contains(&kind(line))
        || READ.contains(&kind(line)) && line.get("role").is_none()
}

pub(crate) fn read(line: &Value, sink: &mut Sink) -> Outcome {
    let subtype = line["subtype"].as_str().unwrap_or_default();
    match kind(line) {
        other if BOOKKEEPING.contains(&other) => sink.pass_over(other),
        _ if line["message"].get("role").is_some() => {
            let session = enter(line, sink)?;
            return wrapped(line, session, sink);
        }
        "attachment" => {
            let session = enter(line, sink)?;
            if is_new(line, &line["attachment"], sink) {
                return attachment::read(line, session, sink)
                    .map_err(|error| error.within("attachment"));
            }
        }
        "queue-operation" => {
            let session = enter(line, sink)?;
            queue::operation(line, session, sink);
        }
        "progress" => return progress(line, sink),
        "system" if subtype == "local_command" => given(line, "content", "local command", sink)?,
        "system" if NOTICES.contains(&subtype) => sink.pass_over("system"),
        "system" => sink.unknown("system line", subtype),
        "marble-origami-commit" => given(line, "summaryContent", "summary", sink)?,
        "content-replacement" => given(line, "replacements", "shortened results", sink)?,
        "fork-context-ref" => {
            enter(line, sink)?;
            sink.pointer(
                Origin::EXTERNAL.titled("inherited history").from(&line["parentSessionId"]),
            );
        }
        other => sink.unknown("line type", other),
    }
    Ok(())
}

/// Takes a line's session, time and agent.
fn enter(line: &Value, sink: &mut Sink) -> Result<ConversationId, crate::Error> {
    sink.time_line(line)?;
    // Claude Code dates a line when it is made, which may be long before it joins the history.
    sink.is_dated_loosely = line.get("uuid").is_some();
    if line["isSidechain"] == true.into() {
        sink.delegate_to(line["agentId"].as_str().unwrap_or("sidechain"));
    } else if let Some(call) = line["parent_tool_use_id"].as_str() {
        sink.delegate_to(call);
    }
    Ok(sink.enter(name(line, &["sessionId"]).or_else(|| session::of(line))))
}

/// Whether the session has not yet had this line's `uuid` with this `content`.
fn is_new(line: &Value, content: &Value, sink: &mut Sink) -> bool {
    let Some(uuid) = line["uuid"].as_str().filter(|uuid| !uuid.is_empty()) else { return true };
    let is_new =
        sink.claude_code.seen.insert(sink.fingerprint((sink.current, uuid, Hashed(content))));
    if !is_new {
        sink.pass_over("repeated line");
    }
    is_new
}

fn given(line: &Value, key: &str, title: &str, sink: &mut Sink) -> Outcome {
    enter(line, sink)?;
    if is_new(line, &line[key], sink) {
        sink.value(Origin::EXTERNAL.titled(title), &line[key]);
    }
    Ok(())
}

fn wrapped(line: &Value, session: ConversationId, sink: &mut Sink) -> Outcome {
    let message = &line["message"];
    if !is_new(line, &message["content"], sink) {
        return Ok(());
    }
    sink.check_members(line, &[BESIDE_A_MESSAGE]);
    let is_reply = role(message) == "assistant";
    if sink.delegate.is_none() {
        let is_first = sink.claude_code.started.insert(session);
        if is_first && is_reply && line.get("parent_tool_use_id").is_some() {
            let why =
                "the Agent SDK does not echo the prompt; record the session's transcript instead";
            sink.gap(Origin::EXTERNAL.titled("prompt"), why);
        }
        if is_reply {
            queue::settle(session, sink)?
        } else {
            queue::note_typed(message, session, sink)
        }
    }
    // No model wrote these. Claude Code puts them in the history, unless they report an error.
    if is_reply && message["model"].as_str() == Some("<synthetic>") {
        if line["isApiErrorMessage"] == true.into() || !line["error"].is_null() {
            sink.pass_over("API error");
            return Ok(());
        }
        return message::content(
            message,
            "content",
            Origin::EXTERNAL.titled("synthetic reply"),
            sink,
        );
    }
    message::turn(message, sink).map_err(|error| error.within("message"))
}

/// A subagent's lines, as its parent's transcript has them.
fn progress(line: &Value, sink: &mut Sink) -> Outcome {
    let (data, inner) = (&line["data"], &line["data"]["message"]);
    match kind(data) {
        "agent_progress" | "skill_progress" => {}
        other if other.ends_with("_progress") => {
            sink.pass_over("progress");
            return Ok(());
        }
        "" | "query_update" | "search_results_received" | "waiting_for_task" => {
            sink.pass_over("progress");
            return Ok(());
        }
        other => {
            sink.unknown("progress type", other);
            return Ok(());
        }
    }
    let session = enter(line, sink)?;
    let agent = first(line, &["data/agentId", "parentToolUseID"]).as_str().unwrap_or("sidechain");
    sink.delegate_to(agent);
    // The first of these lines has the prompt, most often also as its message.
    let is_first = sink.claude_code.seen.insert(sink.fingerprint((session, agent)));
    if is_first && data["prompt"].as_str() != Some(&queue::text(&inner["message"]["content"])) {
        sink.optional(Origin::EXTERNAL, &data["prompt"]);
    }
    sink.time_line(inner)?;
    match kind(inner) {
        _ if inner["message"].get("role").is_some() => wrapped(inner, session, sink),
        "attachment" if !is_new(inner, &inner["attachment"], sink) => Ok(()),
        "attachment" => attachment::read(inner, session, sink),
        other => {
            sink.unknown("line type", other);
            Ok(())
        }
    }
    .map_err(|error| error.within("message").within("data"))
}

/// Records the prompts that were delivered after the last reply.
pub(crate) fn finish(sink: &mut Sink) -> Outcome {
    for session in Vec::from_iter(sink.claude_code.queues.keys().copied()) {
        queue::settle(session, sink)?;
    }
    sink.claude_code.queues.clear();
    Ok(())
}
