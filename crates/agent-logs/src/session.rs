//! Where a log names the conversation that a line belongs to.

use encoding::json::Value;

use crate::value::{items, name};

/// The members in which a logger does so. They are bookkeeping wherever they stand.
#[rustfmt::skip]
pub(crate) const MEMBERS: &[&str] = &[
    "session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId",
    "litellm_session_id",
];

/// The session of a message, a call, or a line that wraps one.
pub(crate) fn of(line: &Value) -> Option<String> {
    name(line, MEMBERS)
        .or_else(|| name(line, &["conversation", "conversation/id"]))
        .or_else(|| name(&line["metadata"], MEMBERS))
}

/// Whether `value` is an array whose items name more than one session.
pub(crate) fn are_mixed(value: &Value) -> bool {
    let mut sessions = items(value).iter().filter_map(of);
    sessions.next().is_some_and(|first| sessions.any(|other| other != first))
}
