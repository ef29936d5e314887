//! What MCP requests still wait for.
//!
//! Each side numbers its own requests, and clients reuse ids. So a request is known by its id together
//! with what it awaits, and a result by its shape.

use std::collections::{BTreeMap, HashSet};

use encoding::json::Value;

use crate::{entry::Origin, sink::Sink};

/// What a request awaits. An error goes to the first of these that waits under its id: if that is
/// wrong, a gap is declared, and no stranger's error is recorded as a tool's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Awaits {
    /// Something that no model is given.
    Other,
    ToolResult,
    Resource,
    Prompt,
    /// A task's state or result. Its source is the task's id.
    TaskNews,
    /// The end of the task with this id.
    Task,
    /// The same request again, with the input that the server asked for. Its id is its source.
    Retry,
}

/// Those of one session.
#[derive(Default)]
pub(crate) struct Requests {
    /// The name that a logger gave it.
    pub(super) session: Option<String>,
    /// How many wait, and the tool or resource that they name, which is null if they name several.
    open: BTreeMap<(String, Awaits), (usize, Value)>,
    pub(super) conversation: Option<crate::ConversationId>,
    pub(super) finished_tasks: HashSet<String>,
}

impl Requests {
    pub(super) fn open(&mut self, id: &Value, awaits: Awaits, source: &Value) {
        let (count, named) =
            self.open.entry((id.to_string(), awaits)).or_insert((0, source.clone()));
        *count += 1;
        if named != source {
            *named = Value::Null;
        }
    }

    /// The source of a request under `id` that awaited one of these, and which.
    pub(super) fn close(&mut self, id: &Value, any_of: &[Awaits]) -> Option<(Awaits, Value)> {
        let mut keys = any_of.iter().map(|awaits| (id.to_string(), *awaits));
        let key = keys.find(|key| self.open.contains_key(key))?;
        let (count, source) = self.open.remove(&key)?;
        if count > 1 {
            self.open.insert(key.clone(), (count - 1, source.clone()));
        }
        Some((key.1, source))
    }
}

/// Goes on with the session of this name. The first to be named takes what came before it, since a
/// handshake has no session yet.
pub(super) fn turn_to(session: String, sink: &mut Sink) {
    let file = &mut sink.file;
    if let Some(last) = file.mcp.session.take().filter(|last| *last != session) {
        let next = file.other_mcp.remove(&session).unwrap_or_default();
        file.other_mcp.insert(last, std::mem::replace(&mut file.mcp, next));
    }
    file.mcp.session = Some(session);
}

/// Declares a gap for each result that a model awaited and the log does not hold.
pub(crate) fn finish(sink: &mut Sink) {
    finish_session(sink);
    for requests in std::mem::take(&mut sink.file.other_mcp).into_values() {
        sink.file.mcp = requests;
        finish_session(sink);
    }
}

fn finish_session(sink: &mut Sink) {
    for ((_, awaits), (count, source)) in std::mem::take(&mut sink.file.mcp.open) {
        if !matches!(awaits, Awaits::Other | Awaits::TaskNews) {
            super::enter(sink);
            let origin = Origin::TOOL_OUTPUT.named(&source);
            (0..count)
                .for_each(|_| sink.gap(origin, "the log holds an MCP request but not its result"));
        }
    }
}
