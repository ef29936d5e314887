//! The tombstone of a message. ASTP has none for a segment, so it is ours, after that of §4.9.3.

use astp_core::protocol::audit::Event;
use encoding::{Preimage, Timestamp, Uuid, json, object};
use serde::{Deserialize, Serialize};

use crate::{Codicil, Message, MessageHash, TombstoneHash, erasure::CODICIL_APPEND};

/// The record that a message's text and salt were erased, by whom and under what authority.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MessageTombstone {
    /// This tombstone's identifier.
    pub tombstone_id: Uuid,
    /// The episode.
    pub episode_id: Uuid,
    /// The erased message.
    pub message_id: Uuid,
    /// Its hash, which neither erasure nor sealing moves.
    pub message_hash: MessageHash,
    /// When.
    pub erased_at: Timestamp,
    /// The obligation invoked, such as `GDPR-Art17`.
    pub erasure_authority: String,
    /// The request's identifier.
    pub erasure_request_id: String,
    /// Who erased it.
    pub erased_by: String,
}

impl MessageTombstone {
    /// `"CTXSEAL_MESSAGE_TOMBSTONE:v1:" ‖ UUID(tombstone_id) ‖ UUID(episode_id) ‖ UUID(message_id)
    /// ‖ HASH(message_hash) ‖ TIMESTAMP(erased_at) ‖ STRING(erasure_authority)
    /// ‖ STRING(erasure_request_id) ‖ STRING(erased_by)`
    pub fn preimage(&self) -> Preimage {
        Preimage::new("CTXSEAL_MESSAGE_TOMBSTONE:v1:")
            .field(self.tombstone_id)
            .field(self.episode_id)
            .field(self.message_id)
            .field(self.message_hash)
            .field(self.erased_at)
            .field(&self.erasure_authority)
            .field(&self.erasure_request_id)
            .field(&self.erased_by)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> TombstoneHash {
        self.preimage().finish()
    }

    /// Whether it is about `message`, of the episode `episode_id`.
    pub(crate) fn witnesses(&self, episode_id: Uuid, message: &Message) -> bool {
        (self.episode_id, self.message_id, self.message_hash)
            == (episode_id, message.message_id, message.hash())
    }

    /// The codicil that carries this tombstone. It shares the tombstone's identifier.
    pub fn codicil(&self) -> Codicil {
        let fields = object! {
            "tombstone_id" => self.tombstone_id,
            "episode_id" => self.episode_id,
            "message_id" => self.message_id,
            "message_hash" => self.message_hash,
            "erased_at" => self.erased_at,
            "erasure_authority" => &self.erasure_authority,
            "erasure_request_id" => &self.erasure_request_id,
            "erased_by" => &self.erased_by,
        };
        let (content, content_hash) = Codicil::content_of(&fields);
        Codicil {
            codicil_id: self.tombstone_id,
            episode_id: self.episode_id,
            author: encoding::nfc(&self.erased_by).into(),
            content,
            content_hash,
            created_at: self.erased_at,
            schema_version: "ctxseal-message-tombstone/1".into(),
        }
    }

    /// The `CODICIL_APPEND` event that binds [`Self::codicil`] to the episode's audit chain.
    pub fn append_event(&self) -> Event {
        let forward = object! {
            "codicil_id" => self.tombstone_id,
            "content_hash" => self.codicil().content_hash,
            "message_id" => self.message_id,
            "tombstone_hash" => self.hash(),
        };
        Event::new(self.episode_id, CODICIL_APPEND, forward)
            .affecting(&[self.message_id, self.tombstone_id])
    }
}

impl Codicil {
    /// The message's tombstone inside, if this codicil is exactly the one that carries it.
    pub fn message_tombstone(&self) -> Option<MessageTombstone> {
        json::from_str::<MessageTombstone>(&self.content)
            .ok()
            .filter(|tombstone| tombstone.codicil() == *self)
    }
}
