//! The kinds of line in Claude Code's files, and their members.

/// Lines that no model sees, or that repeat what other lines hold.
#[rustfmt::skip]
pub(super) const BOOKKEEPING: &[&str] = &[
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

/// The other lines that are read, beside those with a `message`.
#[rustfmt::skip]
pub(super) const READ: &[&str] = &[
    "attachment", "content-replacement", "fork-context-ref", "marble-origami-commit", "progress",
    "queue-operation", "system",
];

/// The `subtype`s of `system` lines that only the interface shows.
#[rustfmt::skip]
pub(super) const NOTICES: &[&str] = &[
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
pub(super) const BESIDE_A_MESSAGE: &[&str] = &[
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
