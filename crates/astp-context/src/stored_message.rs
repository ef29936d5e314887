//! A message's JSON form, which has either `inputs_hash` or `call`.

use encoding::{Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{Before, ContentHash, InputsHash, Message, SealedCall, TimeSource};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredMessage {
    message_id: Uuid,
    sequence_index: Option<u64>,
    author: Text,
    written_at: Timestamp,
    time_source: TimeSource,
    text_hash: ContentHash,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs_hash: Option<InputsHash>,
    #[serde(skip_serializing_if = "Option::is_none")]
    call: Option<Box<SealedCall>>,
}

impl TryFrom<StoredMessage> for Message {
    type Error = &'static str;

    fn try_from(stored: StoredMessage) -> Result<Self, Self::Error> {
        let before = match (stored.inputs_hash, stored.call) {
            (Some(hash), None) => Before::Inputs(hash),
            (None, Some(call)) => Before::Call(call),
            _ => return Err("a message needs either `inputs_hash` or `call`"),
        };
        Ok(Self {
            message_id: stored.message_id,
            sequence_index: stored.sequence_index,
            author: stored.author,
            written_at: stored.written_at,
            time_source: stored.time_source,
            text_hash: stored.text_hash,
            before,
        })
    }
}

impl From<Message> for StoredMessage {
    fn from(message: Message) -> Self {
        let (inputs_hash, call) = match message.before {
            Before::Inputs(hash) => (Some(hash), None),
            Before::Call(call) => (None, Some(call)),
        };
        Self {
            message_id: message.message_id,
            sequence_index: message.sequence_index,
            author: message.author,
            written_at: message.written_at,
            time_source: message.time_source,
            text_hash: message.text_hash,
            inputs_hash,
            call,
        }
    }
}
