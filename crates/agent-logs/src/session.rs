//! Where a log names the conversation that a line belongs to.

use encoding::json::Value;

use crate::value::{items, name};

/// The members in which a logger does so. They are bookkeeping wherever they stand.
#[rustfmt::skip]
pub(crate) const MEMBERS: &[&str] = &[
    "session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId",
    "chat_id", "chatId", "litellm_session_id",
];

/// Those in which it names the person whom a message is from or for.
pub(crate) const SUBJECT: &[&str] = &["user_id", "userId"];

/// The session of a message, a call, or a line that wraps one.
pub(crate) fn of(line: &Value) -> Option<String> {
    name(line, MEMBERS)
        .or_else(|| name(line, &["conversation", "conversation/id", "session"]))
        .or_else(|| name(&line["metadata"], MEMBERS))
}

/// Whether `value` is an array whose items name more than one session.
pub(crate) fn are_mixed(value: &Value) -> bool {
    let mut sessions = items(value).iter().filter_map(of);
    sessions.next().is_some_and(|first| sessions.any(|other| other != first))
}
