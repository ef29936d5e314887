//! Where a log names the conversation that a line belongs to, and the person whom it is with.

use std::sync::Arc;

use astp_context::CallLabels;
use encoding::{json::Value, object};

use crate::value::*;

/// The members in which a logger names a session. They are bookkeeping wherever they stand.
#[rustfmt::skip]
pub(crate) const SESSION: &[&str] = &[
    "session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId",
    "chat_id", "chatId", "litellm_session_id",
];

/// The members of a call that name its subject.
pub(crate) const SUBJECT: &[&str] = &["user", "user_id", "safety_identifier", "metadata/user_id"];

/// A store takes a label of up to 4,096 bytes with its key.
const MAX_LENGTH: usize = 4080;

/// The first name at these paths, as a label.
pub(crate) fn label(holder: &Value, paths: &[&str]) -> Option<Arc<str>> {
    let name = name(holder, paths)?;
    if name.len() <= MAX_LENGTH {
        return Some(name.into());
    }
    // The hash keeps two long names apart.
    Some(format!("{}…{}", shortened(&name, 64), encoding::sha3(name.as_bytes())).into())
}

/// The session of a message, a call, or a line that wraps one.
pub(crate) fn session(line: &Value) -> Option<Arc<str>> {
    label(line, SESSION)
        .or_else(|| label(line, &["conversation", "conversation/id", "session"]))
        .or_else(|| label(&line["metadata"], SESSION))
}

/// What a request, or a logger's wrapper around one, says of its conversation.
pub(crate) fn of_call(call: &Value) -> CallLabels {
    if let Some(packed) = of_claude_code(&call["metadata"]["user_id"]) {
        return CallLabels { session: session(call).or(packed.session), ..packed };
    }
    let codex = &call["client_metadata"];
    let codex_subject = || label(codex, &["user_id", "x-codex-installation-id"]);
    CallLabels {
        session: session(call).or_else(|| label(codex, &["thread_id", "session_id"])),
        subject: label(call, SUBJECT).or_else(codex_subject),
        service: None,
    }
}

/// Claude Code packs three ids into one: as JSON, or earlier as `user_DEVICE_account_ID_session_ID`.
/// With an API key there is no account, and the device stands for the person.
pub(crate) fn of_claude_code(user_id: &Value) -> Option<CallLabels> {
    let ids = embedded_json(user_id).or_else(|| {
        let (device, rest) = text(user_id).strip_prefix("user_")?.split_once("_account_")?;
        let (account, session) = rest.split_once("_session_")?;
        Some(object! { "device_id" => device, "account_uuid" => account, "session_id" => session })
    })?;
    Some(CallLabels {
        session: Some(label(&ids, &["session_id"])?),
        subject: label(&ids, &["account_uuid", "user_id", "device_id"]),
        service: None,
    })
}
