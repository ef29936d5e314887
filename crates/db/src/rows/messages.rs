//! Reading a segment or a signal as a message.

use astp_context::{Before, Committer, Message, MessageKind};
use astp_core::{episode::SEGMENT, protocol::Leaf};
use encoding::Uuid;

use super::{Db, NodeRow};
use crate::{Content, Error, Result, not_as_recorded};

impl NodeRow {
    pub fn kind(&self) -> MessageKind {
        match (self.signal, self.ephemeral) {
            (true, _) => MessageKind::Signal,
            (false, true) => MessageKind::Ephemeral,
            (false, false) => MessageKind::Segment,
        }
    }

    /// Whether it is a message, and not a plain hash.
    pub fn is_message(&self) -> bool {
        self.text_hash.is_some() || self.schema_version == Message::SCHEMA_VERSION
    }

    pub fn sequence_index(&self) -> Option<u64> {
        (!self.signal).then_some(self.place.position)
    }

    /// Its payload, or why it has none.
    pub fn message(&self) -> Result<Message> {
        let plain = "was recorded as a plain hash, which cannot be read or erased";
        if !self.is_message() {
            return Err(Error::NoContent(self.node_id, plain));
        }
        let (Some(written_at), Some(time_source), Some(text_hash), Some(inputs_hash)) =
            (self.written_at, self.time_source, self.text_hash, self.inputs_hash)
        else {
            return Err(not_as_recorded("payload", "message", self.node_id));
        };
        Ok(Message {
            message_id: self.node_id,
            sequence_index: self.sequence_index(),
            author: self.author.clone(),
            written_at,
            time_source,
            text_hash: text_hash.into(),
            before: Before::Inputs(inputs_hash.into()),
        })
    }

    /// Its text, or why there is none.
    pub fn retained(&self) -> Result<Content> {
        self.message()?;
        self.kept().content().ok_or(Error::NoContent(self.node_id, "was erased"))
    }

    /// Checks that a message's payload re-hashes, and its text too unless it is erased and gone.
    pub fn confirm(&self, db: &Db) -> Result<()> {
        let (message, kept) = (self.message()?, self.kept());
        if message.hash().0 != self.content_hash {
            return Err(not_as_recorded("author, time or place", "message", self.node_id));
        }
        let is_sound = match (kept.salt(db)?, kept.content()) {
            (Some(salt), Some(text)) if !self.erased => {
                let committer = Committer::for_message(&salt, text.length.into())?;
                text.commits_to(db, committer, Some(message.text_hash))?
            }
            (None, None) => self.erased,
            _ => false,
        };
        if is_sound { Ok(()) } else { Err(not_as_recorded("text", "message", self.node_id)) }
    }
}

impl NodeRow {
    pub fn leaf(&self, episode_id: Uuid) -> Leaf<'_> {
        Leaf {
            node_id: self.node_id,
            node_type: SEGMENT,
            schema_version: &self.schema_version,
            sequence_index: self.place.position,
            content_hash: self.content_hash,
            parent_node_id: Some(episode_id),
        }
    }
}
