//! A message: a segment or signal whose text is salted, and so can be kept, proven and erased.
//!
//! ASTP leaves a node's payload to its writer (§2.5.3), so these constructions are ours.

use encoding::{Bytes, List, Preimage, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{
    Committer, ContentHash, Salt, SealedCall, Segment, Violation, stored_message::StoredMessage,
};

encoding::digest_types! {
    /// The hash of a [`Message`], which stands as the content hash of its segment or signal.
    MessageHash;
    /// The hash of the ids of a message's inputs, in the order that they were given.
    InputsHash;
}

encoding::vocabulary! {
    /// Where the time of an entry or a message comes from.
    TimeSource {
        /// The log or the caller said when it happened.
        Given = "given",
        /// It is only the time of recording.
        Recorded = "recorded",
    }
}

encoding::vocabulary! {
    /// Which part of the Episode root binds a message.
    MessageKind {
        /// The spine, so that it can be proven alone.
        Segment = "segment",
        /// The exclusion set (§5.6).
        Ephemeral = "ephemeral",
        /// The signal manifest.
        Signal = "signal",
    }
}

/// Who wrote a text, when, and after what. Without the salt it confirms no guess at the text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredMessage", into = "StoredMessage")]
pub struct Message {
    /// Its identifier, which is its segment's `node_id`.
    pub message_id: Uuid,
    /// Its position among the episode's segments; none for a signal.
    pub sequence_index: Option<u64>,
    /// Who wrote it.
    pub author: Text,
    /// When.
    pub written_at: Timestamp,
    /// Where that time comes from.
    pub time_source: TimeSource,
    /// The commitment to its text: see [`commit_message`].
    pub text_hash: ContentHash,
    /// What it binds of what came before it.
    pub before: Before,
}

/// What a message binds of what came before it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Before {
    /// `ctxseal-message/1`, for a turn of a transcript: the entries whose
    /// `provided_before_sequence_index` is its index (§4.8.2). An ephemeral segment or a signal has none.
    Inputs(InputsHash),
    /// `ctxseal-message/2`, for the reply to a call: that call, with its whole context.
    Call(Box<SealedCall>),
}

impl Message {
    /// The `schema_version` of a segment whose message binds its inputs.
    pub const SCHEMA_VERSION: &str = "ctxseal-message/1";

    /// Whether a segment of this `schema_version` has a [`MessageHash`] for its content hash.
    pub fn is_schema(schema_version: &str) -> bool {
        [Self::SCHEMA_VERSION, SealedCall::SCHEMA_VERSION].contains(&schema_version)
    }

    /// The `schema_version` of its segment.
    pub fn schema_version(&self) -> &'static str {
        match self.before {
            Before::Inputs(_) => Self::SCHEMA_VERSION,
            Before::Call(_) => SealedCall::SCHEMA_VERSION,
        }
    }

    /// The call that it answered, if its context is known.
    pub fn call(&self) -> Option<&SealedCall> {
        if let Before::Call(call) = &self.before { Some(call) } else { None }
    }

    /// `"CTXSEAL_MESSAGE:v1:" ‖ UUID(message_id) ‖ UINT|NULL(sequence_index) ‖ STRING(author)
    /// ‖ TIMESTAMP(written_at) ‖ STRING(time_source) ‖ HASH(text_hash) ‖ HASH(inputs_hash)`
    ///
    /// For the reply to a call, it is the preimage of [`SealedCall`].
    pub fn preimage(&self) -> Preimage {
        let fields = |prefix: Preimage| {
            prefix
                .field(self.message_id)
                .field(self.sequence_index)
                .field(&self.author)
                .field(self.written_at)
                .field(self.time_source)
                .field(self.text_hash)
        };
        match &self.before {
            Before::Inputs(hash) => fields(Preimage::new("CTXSEAL_MESSAGE:v1:")).field(hash),
            Before::Call(call) => call.preimage(fields),
        }
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> MessageHash {
        self.preimage().finish()
    }

    /// The segment of `episode_id` that seals this message. `None` for a signal.
    pub fn segment(&self, episode_id: Uuid) -> Option<Segment> {
        let plain = Segment::new(self.message_id, self.sequence_index?, self.hash().0);
        Some(Segment { schema_version: self.schema_version().into(), ..plain.under(episode_id) })
    }

    /// Whether `leaf` seals this message in `episode_id`. A leaf of version 2 may seal either payload.
    pub fn is_sealed_by(&self, leaf: &Segment, episode_id: Uuid) -> bool {
        let version = &leaf.schema_version;
        let is_its_version =
            version == self.schema_version() || version == SealedCall::SCHEMA_VERSION;
        let expected = self.segment(episode_id);
        let expected =
            expected.map(|segment| Segment { schema_version: version.clone(), ..segment });
        is_its_version && expected.as_ref() == Some(leaf)
    }
}

impl InputsHash {
    /// `"CTXSEAL_MESSAGE_INPUTS:v1:" ‖ LIST(UUID(entry_id)…)`
    pub fn preimage(entry_ids: &[Uuid]) -> Preimage {
        Preimage::new("CTXSEAL_MESSAGE_INPUTS:v1:").field(List(entry_ids))
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn of(entry_ids: &[Uuid]) -> Self {
        Self::preimage(entry_ids).finish()
    }
}

/// Everything that precedes the text's `BYTES` field.
fn opening(salt: &Salt) -> Preimage {
    Preimage::new("CTXSEAL_MESSAGE_TEXT:v1:").field(Bytes(salt.expose()))
}

/// `SHA3-256("CTXSEAL_MESSAGE_TEXT:v1:" ‖ BYTES(salt) ‖ BYTES(text))`
pub fn commit_message(salt: &Salt, text: &[u8]) -> Result<ContentHash, Violation> {
    let mut committer = Committer::for_message(salt, text.len() as u64)?;
    committer.update(text);
    committer.finish()
}

impl ContentHash {
    /// The whole preimage of [`commit_message`], which copies `text`.
    pub fn message_preimage(salt: &Salt, text: &[u8]) -> Preimage {
        opening(salt).field(Bytes(text))
    }
}

impl Committer {
    /// Starts a [`commit_message`] to exactly `length` bytes.
    pub fn for_message(salt: &Salt, length: u64) -> Result<Self, Violation> {
        Self::after(opening(salt), length)
    }
}
