//! `ctxseal-message/2`: a reply that binds what the model had before it.
//!
//! ```text
//! place_hash    SHA3-256("CTXSEAL_PLACE:v1:" ‖ HASH|NULL(place_hash of the previous place) ‖ UUID(turn_id)
//!                        ‖ STRING(role) ‖ LIST(UINT(part)…)|NULL ‖ BOOL(held_by_provider))
//! run           HASH(place_hash of its last place) ‖ UINT(length)
//! message_hash  SHA3-256("CTXSEAL_MESSAGE:v2:" ‖ UUID(message_id) ‖ UINT(sequence_index) ‖ STRING(author)
//!                        ‖ TIMESTAMP(written_at) ‖ STRING(time_source) ‖ HASH(text_hash)
//!                        ‖ STRING|NULL(model) ‖ STRING(outcome) ‖ STRING|NULL(response_id) ‖ STRING(seen_by)
//!                        ‖ TIMESTAMP|NULL(started_at) ‖ TIMESTAMP|NULL(ended_at) ‖ LIST(run…))
//! ```
//!
//! Each place hashes the one before it, so a run's last hash and its length fix every turn in it. Calls
//! share places, so a call adds only those of its new turns.

use encoding::{Field, List, Preimage, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::Role;

encoding::digest_types! {
    /// The hash of a [`Place`], and through it of the places before it.
    PlaceHash;
}

encoding::vocabulary! {
    /// How a call was seen.
    SeenBy {
        /// It passed through the recorder.
        Proxy = "proxy",
        /// The agent's instrumentation reported it.
        Telemetry = "telemetry",
        /// It was read from a log of requests and responses.
        Log = "log",
        /// The program that made it told the library.
        Caller = "caller",
    }
}

encoding::vocabulary! {
    /// How a call ended.
    Outcome {
        /// The whole reply arrived.
        Complete = "complete",
        /// The reply broke off.
        CutOff = "cut_off",
        /// The client went away before the reply ended.
        Abandoned = "abandoned",
        /// The provider answered with an error, or not at all.
        Failed = "failed",
        /// The request is on its way. The same call is reported again once it has ended.
        Pending = "pending",
        /// A log has the request, and says nothing of what came of it.
        Unanswered = "unanswered",
    }
}

impl SeenBy {
    /// How a call came to the recorder, after "the call was".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Proxy => "seen by the recorder's proxy",
            Self::Telemetry => "reported by the agent's telemetry",
            Self::Log => "read from a log",
            Self::Caller => "reported by its caller",
        }
    }
}

impl Outcome {
    /// What became of a call, as a clause.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Complete => "the reply arrived whole",
            Self::CutOff => "the reply broke off",
            Self::Abandoned => "the client went away",
            Self::Failed => "the call failed",
            Self::Pending => "no reply is on record",
            Self::Unanswered => "the log has no response",
        }
    }
}

/// A turn as it stood in a context.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The entry or the message.
    pub turn_id: Uuid,
    /// What it was to the model. Only a message has [`Role::Assistant`].
    pub role: Role,
    /// Which parts of a message were sent back, if not all: see [`Reply::select`](crate::Reply::select).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parts: Option<Vec<u64>>,
    /// Whether the request only named it, as history that the provider holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held_by_provider: bool,
}

/// Places that follow each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The hash of the last.
    pub last: PlaceHash,
    /// How many they are.
    pub length: u64,
}

/// What a message binds of the call that it answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedCall {
    /// The model's name.
    pub model: Option<Text>,
    /// How the call ended.
    pub outcome: Outcome,
    /// The provider's id of the response.
    pub response_id: Option<Text>,
    /// How the call was seen.
    pub seen_by: SeenBy,
    /// When the request was sent, by the source's word.
    pub started_at: Option<Timestamp>,
    /// When the reply ended, by the source's word.
    pub ended_at: Option<Timestamp>,
    /// What the model had before it, in order.
    pub context: Vec<Run>,
}

impl Place {
    /// The preimage of `place_hash`.
    pub fn preimage(&self, previous: Option<PlaceHash>) -> Preimage {
        Preimage::new("CTXSEAL_PLACE:v1:")
            .field(previous)
            .field(self.turn_id)
            .field(self.role)
            .field(self.parts.as_deref().map(List))
            .field(self.held_by_provider)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self, previous: Option<PlaceHash>) -> PlaceHash {
        self.preimage(previous).finish()
    }
}

impl Field for Run {
    fn encode(&self, out: &mut Vec<u8>) {
        self.last.encode(out);
        self.length.encode(out);
    }
}

impl SealedCall {
    /// The `schema_version` of a segment whose message binds a call.
    pub const SCHEMA_VERSION: &str = "ctxseal-message/2";

    /// The preimage of `message_hash`. `message` appends the fields from `message_id` to `text_hash`.
    pub(crate) fn preimage(&self, message: impl FnOnce(Preimage) -> Preimage) -> Preimage {
        message(Preimage::new("CTXSEAL_MESSAGE:v2:"))
            .field(&self.model)
            .field(self.outcome)
            .field(&self.response_id)
            .field(self.seen_by)
            .field(self.started_at)
            .field(self.ended_at)
            .field(List(&self.context))
    }
}
