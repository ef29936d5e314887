//! Noticing that conversations which were not joined could have been.

use std::collections::HashSet;

use encoding::Uuid;

use crate::{
    Result, SESSION,
    logs::{Body, Content, Conversation, Place, Turn},
    print::{Key, Print},
    store::Batch,
};

/// How many of the store's episodes are looked at, so that a hint costs the same in any store.
const LOOKED_AT: usize = 1000;

/// Watches for a request that goes on from an earlier one, and for a session that comes again.
#[derive(Default)]
pub(crate) struct Hint {
    key: Key,
    /// The sessions so far, and the inputs of each request as one chain.
    seen: HashSet<Print>,
    /// The inputs so far of the request that is being read.
    chain: Option<Print>,
    has_session: bool,
    applies: bool,
}

impl Hint {
    /// Another conversation is now the current one: one that begins, or else an earlier one.
    pub(crate) fn turn_to(&mut self, begun: Option<&Conversation>) {
        self.seen.extend(self.chain.take().filter(|chain| *chain != Print::MIN));
        let Some(conversation) = begun.filter(|_| !self.applies) else { return };
        self.chain = conversation.is_request.then_some(Print::MIN);
        if let Some(session) = self.key.label(conversation.session.as_deref()) {
            self.has_session = true;
            self.applies = !self.seen.insert(session);
        }
    }

    /// Whether merging would have joined anything, in the logs or to an episode that is not one of `own`.
    pub(crate) fn applies(&self, batch: &Batch, own: &[Uuid]) -> Result<bool> {
        if self.applies || !self.has_session {
            return Ok(self.applies);
        }
        let own: HashSet<_> = own.iter().collect();
        let is_continued = |(id, session): &(Uuid, String)| {
            !own.contains(id)
                && self.key.label(Some(session)).is_some_and(|own| self.seen.contains(&own))
        };
        Ok(batch.labelled_lately(SESSION, own.len() + LOOKED_AT)?.iter().any(is_continued))
    }

    pub(crate) fn add(&mut self, turn: &Turn) {
        let Some(chain) = &mut self.chain else { return };
        match &turn.body {
            Body::Given { content: Content::Bytes(bytes), .. } if turn.place == Place::History => {
                *chain = self.key.print((*chain, bytes));
            }
            Body::Written { .. } if turn.place == Place::History => {
                self.applies |= self.seen.contains(chain)
            }
            _ => {}
        }
    }
}
