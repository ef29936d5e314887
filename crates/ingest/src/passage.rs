//! A call, or a stretch of a transcript, that waits to be compared with what is on record.

use encoding::{Timestamp, Uuid};

use crate::{
    Result,
    logs::{Body, Content, Conversation, Turn},
    receipts::Fact,
    store::Batch,
};

/// Turns of one conversation that a log has together.
pub(crate) struct Passage {
    pub conversation: Conversation,
    pub turns: Vec<Turn>,
    /// The warnings about each turn, by its index. They are given only if it is recorded.
    pub warnings: Vec<(usize, String)>,
    /// Of a call: the latest time on its conversation's record before it.
    pub after: Option<Timestamp>,
}

impl Passage {
    pub(crate) fn new(conversation: Conversation) -> Self {
        Self { conversation, turns: Vec::new(), warnings: Vec::new(), after: None }
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.warnings.push((self.turns.len(), warning));
    }

    pub(crate) fn fact(&self) -> Option<Fact<'_>> {
        let is_gap =
            |turn: &Turn| matches!(turn.body, Body::Given { content: Content::Incomplete, .. });
        let id = self.conversation.call_id.as_deref()?;
        Some(if self.turns.iter().all(is_gap) { Fact::EmptyCall(id) } else { Fact::Call(id) })
    }

    /// The episode in which a call with this id is recorded already.
    pub(crate) fn recorded_in(&self, batch: &Batch) -> Result<Option<Uuid>> {
        let ids = match self.fact() {
            Some(fact @ Fact::EmptyCall(id)) => {
                fact.recall(batch)?.or(Fact::Call(id).recall(batch)?)
            }
            Some(fact) => fact.recall(batch)?,
            None => None,
        };
        Ok(ids.and_then(|ids| ids.first().copied()))
    }
}
