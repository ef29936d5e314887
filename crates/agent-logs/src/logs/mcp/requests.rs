//! What MCP requests still wait for.
//!
//! Each side numbers its own requests, and clients reuse ids. So a request is known by its id together
//! with what it awaits, and a result by its shape.

use std::collections::BTreeMap;

use encoding::json::Value;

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

/// Those of one session: how many wait, and the tool or resource that they name, which is null if they
/// name several.
#[derive(Default)]
pub(super) struct Requests(BTreeMap<(String, Awaits), (usize, Value)>);

impl Requests {
    pub(super) fn open(&mut self, id: &Value, awaits: Awaits, source: &Value) {
        let (count, named) = self.0.entry((id.to_string(), awaits)).or_insert((0, source.clone()));
        *count += 1;
        if named != source {
            *named = Value::Null;
        }
    }

    /// The source of a request under `id` that awaited one of these, and which.
    pub(super) fn close(&mut self, id: &Value, any_of: &[Awaits]) -> Option<(Awaits, Value)> {
        let mut keys = any_of.iter().map(|awaits| (id.to_string(), *awaits));
        let key = keys.find(|key| self.0.contains_key(key))?;
        let (count, source) = self.0.remove(&key)?;
        if count > 1 {
            self.0.insert(key.clone(), (count - 1, source.clone()));
        }
        Some((key.1, source))
    }

    /// The source of each result that a model awaited and the log does not hold.
    pub(super) fn unanswered(self) -> impl Iterator<Item = Value> {
        let awaited = self
            .0
            .into_iter()
            .filter(|((_, awaits), _)| !matches!(awaits, Awaits::Other | Awaits::TaskNews));
        awaited.flat_map(|(_, (count, source))| std::iter::repeat_n(source, count))
    }
}
