use encoding::{
    Bytes, List, Preimage, Timestamp, Uuid, canonical,
    json::{self, Value},
    object,
};
use serde::{Deserialize, Serialize};

encoding::digest_types! {
    /// The hash of one audit record, which the next one binds (§8.1).
    RecordHash;
}

/// One record of an audit chain (§8.1).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// This record's identifier.
    pub audit_id: Uuid,
    /// The chain: a node's UUID as text, or a synthetic key.
    pub chain_key: String,
    /// 1 for the first record, and one more for each after it.
    pub delta_sequence: u64,
    /// What happened.
    pub delta_type: String,
    /// Who did it.
    pub agent_id: String,
    /// The writer's run.
    pub session_id: String,
    /// The person behind the agent, if one is known.
    pub human_actor: Option<String>,
    /// When.
    pub wall_clock_time: Timestamp,
    /// A logical clock.
    pub episode_time: u64,
    /// The change, as canonical JSON (§5.1.2).
    pub forward_delta: String,
    /// Its undoing, as canonical JSON.
    pub reverse_delta: String,
    /// The identifiers of what it touched.
    pub affected_nodes: Vec<String>,
    /// What prompted it.
    pub trigger_context: String,
    /// The reason given, if any.
    pub explicit_reason: Option<String>,
    /// Who noticed: `AGENT`, `HUMAN`, `SYSTEM` or `UNCAUGHT`.
    pub caught_by: String,
    /// Whether a detection window was open.
    pub detection_window_open: bool,
    /// The previous record's hash; none for the first.
    pub prior_audit_hash: Option<RecordHash>,
    /// The hash of all the above.
    pub record_hash: RecordHash,
}

impl Record {
    /// `"AUDIT_RECORD:v2:" ‖ UUID(audit_id) ‖ STRING(chain_key) ‖ UINT(delta_sequence)
    /// ‖ STRING(delta_type) ‖ STRING(agent_id) ‖ STRING(session_id) ‖ STRING|NULL(human_actor)
    /// ‖ TIMESTAMP(wall_clock_time) ‖ UINT(episode_time) ‖ BYTES(forward_delta)
    /// ‖ BYTES(reverse_delta) ‖ LIST(STRING(affected_node)…) ‖ STRING(trigger_context)
    /// ‖ STRING|NULL(explicit_reason) ‖ STRING(caught_by) ‖ BOOL(detection_window_open)
    /// ‖ HASH|NULL(prior_audit_hash)` (§8.1)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("AUDIT_RECORD:v2:")
            .field(self.audit_id)
            .field(&self.chain_key)
            .field(self.delta_sequence)
            .field(&self.delta_type)
            .field(&self.agent_id)
            .field(&self.session_id)
            .field(&self.human_actor)
            .field(self.wall_clock_time)
            .field(self.episode_time)
            .field(Bytes(self.forward_delta.as_bytes()))
            .field(Bytes(self.reverse_delta.as_bytes()))
            .field(List(&self.affected_nodes))
            .field(&self.trigger_context)
            .field(&self.explicit_reason)
            .field(&self.caught_by)
            .field(self.detection_window_open)
            .field(self.prior_audit_hash)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self) -> RecordHash {
        self.preimage().finish()
    }

    /// The forward delta, parsed; `null` if it is not JSON.
    pub fn forward(&self) -> Value {
        json::parse(&self.forward_delta).unwrap_or_default()
    }
}

/// Something to record, before it has a place in a chain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The chain it belongs on.
    pub chain_key: String,
    /// What happened.
    pub delta_type: &'static str,
    /// The change.
    pub forward: Value,
    /// Its undoing; empty for what cannot be undone.
    pub reverse: Value,
    /// The identifiers of what it touched.
    pub affected_nodes: Vec<Uuid>,
}

/// Who records an event, and when.
#[derive(Debug, Clone, Copy)]
pub struct Stamp<'a> {
    /// A fresh identifier for the record.
    pub audit_id: Uuid,
    /// Who acts.
    pub agent_id: &'a str,
    /// The writer's run.
    pub session_id: Uuid,
    /// When.
    pub at: Timestamp,
}

impl Event {
    /// An event with an empty reverse delta and no affected nodes.
    pub fn new(chain_key: impl ToString, delta_type: &'static str, forward: Value) -> Self {
        Self {
            chain_key: chain_key.to_string(),
            delta_type,
            forward,
            reverse: object! {},
            affected_nodes: Vec::new(),
        }
    }

    /// The same event, naming what it touched.
    #[must_use]
    pub fn affecting(self, nodes: &[Uuid]) -> Self {
        Self { affected_nodes: nodes.to_vec(), ..self }
    }

    /// The same event, with a reverse delta.
    #[must_use]
    pub fn reversed_by(self, reverse: Value) -> Self {
        Self { reverse, ..self }
    }

    /// The record that follows `head`, the last one of this event's chain.
    pub fn after(&self, head: Option<&Record>, stamp: Stamp) -> Result<Record, json::Error> {
        self.following(head.map(|head| (head.delta_sequence, head.record_hash)), stamp)
    }

    /// As [`Self::after`], given only the sequence number and the hash of the last record.
    pub fn following(
        &self,
        last: Option<(u64, RecordHash)>,
        stamp: Stamp,
    ) -> Result<Record, json::Error> {
        let delta_sequence = last.map_or(1, |(sequence, _)| sequence.saturating_add(1));
        let mut record = Record {
            audit_id: stamp.audit_id,
            chain_key: self.chain_key.clone(),
            delta_sequence,
            delta_type: self.delta_type.into(),
            agent_id: stamp.agent_id.into(),
            session_id: stamp.session_id.to_string(),
            human_actor: None,
            wall_clock_time: stamp.at,
            episode_time: delta_sequence,
            forward_delta: canonical::astp(&self.forward)?,
            reverse_delta: canonical::astp(&self.reverse)?,
            affected_nodes: self.affected_nodes.iter().map(Uuid::to_string).collect(),
            trigger_context: "api_call".into(),
            explicit_reason: None,
            caught_by: "SYSTEM".into(),
            detection_window_open: false,
            prior_audit_hash: last.map(|(_, hash)| hash),
            record_hash: RecordHash(Default::default()),
        };
        record.record_hash = record.hash();
        Ok(record)
    }
}
