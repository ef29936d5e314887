//! An episode's row, with its head.

use std::{collections::BTreeMap, sync::Arc};

use astp_context::{Role, Seal, TimeSource};
use encoding::{Digest, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use super::EpisodeKey;
use crate::{
    from_binary, from_json,
    sql::{Value, stored_as, table},
    to_binary, to_json,
};

/// An episode, as it stood when it was read. The fields from `entries` on are its head: where each
/// of its lists ends. Adding to a list moves the head.
#[derive(Debug, Clone)]
pub struct EpisodeRow {
    /// Its key.
    pub key: EpisodeKey,
    /// Its id.
    pub episode_id: Uuid,
    /// Who began it.
    pub authored_by: Text,
    /// When.
    pub opened_at: Timestamp,
    /// The time of its first turn.
    pub first_turn_at: Option<Timestamp>,
    /// Where that time comes from.
    pub first_turn_source: Option<TimeSource>,
    /// None if it was begun before the store had a ledger.
    pub workspace_id: Option<Text>,
    /// Its seal, once its root is fixed.
    pub seal: Option<Arc<Seal>>,
    /// Whether its root is fixed, but it has too few witnesses to be sealed (G-11).
    pub awaits_witnesses: bool,
    /// Whether the log has its seal, and the backup that the store was restored from did not.
    pub seal_is_lost: bool,
    /// The first episode of its conversation.
    pub conversation: Option<EpisodeKey>,
    /// When a turn last arrived through a service, which is to seal it once it is idle.
    pub active_at: Option<Timestamp>,
    /// Whether its source held something that could not be read, and that a model may have been given.
    pub has_unread_input: bool,
    /// The version of the schema under which it was begun; 2 for any before 3.
    pub begun_under: u32,
    /// How many entries it has.
    pub entries: u64,
    /// How many segments.
    pub segments: u64,
    /// How many signals.
    pub signals: u64,
    /// How many of its segments and signals are messages.
    pub messages: u64,
    /// How many calls.
    pub calls: u64,
    /// The random tag of the last, by which a cache knows that it is up to date.
    pub last_call: Option<i64>,
    /// What later calls must know of its erasures, if it had any.
    pub erasure_note: Option<Arc<ErasureNote>>,
    /// How many labels.
    pub label_count: u64,
    /// How many operations its ledger has.
    pub operations: u64,
    /// The sequence number of its last audit record, or 0.
    pub audit_sequence: u64,
    /// That record's hash.
    pub audit_hash: Option<Digest>,
    /// That record's time.
    pub audit_at: Option<Timestamp>,
    /// What the next turn is checked against. None once it is sealed, or until a turn is written.
    pub edge: Option<Arc<Edge>>,
    /// The handle to propose for its next erasable value.
    pub(crate) next_handle: i64,
    /// In PostgreSQL, its key under this master key.
    pub(crate) master: Option<i64>,
    pub(crate) sealed: Option<Vec<u8>>,
}
table!(EpisodeRow in "episodes" {
    key in id, episode_id, authored_by, opened_at, first_turn_at, first_turn_source, workspace_id, seal,
    awaits_witnesses, seal_is_lost, conversation, active_at, has_unread_input, begun_under, entries, segments,
    signals, messages, calls, last_call, erasure_note, label_count, operations, audit_sequence, audit_hash,
    audit_at, edge, next_handle, master, sealed,
});

/// What keeps an episode's erased turns from being recorded again. It holds nothing personal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErasureNote {
    /// How many erasures it stands for.
    pub count: u64,
    /// No call that started by this time is recorded any more.
    pub calls_until: Option<Timestamp>,
    /// Nor is a transcript's turn from before this time.
    pub turns_until: Option<Timestamp>,
    /// Whether the episode lost its labels.
    pub took_labels: bool,
    /// The roles of the system prompt, tools and settings that were erased by their ids.
    pub setup: Vec<Role>,
}
stored_as!(ErasureNote => |note| Value::Text(to_json(note).into()), |value| from_json(value.bytes()?).ok());

impl ErasureNote {
    /// Makes it stand for `other` too.
    pub fn merge(&mut self, other: &Self) {
        self.count += 1;
        self.calls_until = self.calls_until.max(other.calls_until);
        self.turns_until = self.turns_until.max(other.turns_until);
        self.took_labels |= other.took_labels;
        for role in &other.setup {
            if !self.setup.contains(role) {
                self.setup.push(*role);
            }
        }
    }
}

/// What a writer must know of an open episode's turns in order to add one without reading any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    /// How many leaves the spine has.
    pub leaf_count: u64,
    /// The roots of the spine's complete subtrees, largest first.
    pub peaks: Vec<Digest>,
    /// Each agent, by its name in NFC.
    pub agents: BTreeMap<Text, AgentEdge>,
}
stored_as!(Edge => |edge| Value::Bytes(to_binary(edge).into()), |value| from_binary(value.bytes()?).ok());

/// One agent's last segment in the spine, and what it has been given since.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentEdge {
    /// That segment's time, if the caller gave one.
    pub wrote_at: Option<Timestamp>,
    /// The position of the first entry since.
    pub first_input: Option<u64>,
    /// The latest time that the caller gave to such an entry.
    pub latest_input_at: Option<Timestamp>,
}
