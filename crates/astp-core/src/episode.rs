//! The Episode as a node type: its payload and its states (§4.4).

use astp_protocol::{InvalidPayload, NodePayload, Registry};
use encoding::{canonical, json::Value, object};

/// The `node_type` of an episode.
pub const EPISODE: &str = "episode";
/// The `node_type` of a segment.
pub const SEGMENT: &str = "segment";
/// The types of which nodes may be created (G-5).
pub const REGISTRY: Registry = Registry::new(&[EPISODE, SEGMENT]);

encoding::vocabulary! {
    /// The closed set of an episode's states (§4.4.1).
    Status {
        Created = "CREATED",
        Active = "ACTIVE",
        PendingHitl = "PENDING_HITL",
        Closing = "CLOSING",
        ClosingPendingSeal = "CLOSING_PENDING_SEAL",
        Closed = "CLOSED",
        CrystallizationPending = "CRYSTALLIZATION_PENDING",
        Crystallized = "CRYSTALLIZED",
        Sealing = "SEALING",
        Sealed = "SEALED",
        Archived = "ARCHIVED",
    }
}

impl Status {
    /// Whether anything but a codicil may still be written (G-1).
    pub fn admits_content(self) -> bool {
        use Status::{Active, Closing, Created, Crystallized, PendingHitl};
        matches!(self, Created | Active | PendingHitl | Closing | Crystallized)
    }
}

/// What an episode adds to a node (§4.4).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Payload {
    /// Its title, or nothing.
    pub title: String,
    /// A note on it, or nothing.
    pub context_note: String,
    /// The writer's word for its kind, or nothing.
    pub episode_type: String,
    /// The workspace in which it was created.
    pub workspace_id: String,
    /// The authors of its segments.
    pub participants: Vec<String>,
    /// How many segments it has.
    pub segment_count: u64,
}

impl Payload {
    /// The payload of a new episode.
    pub fn new(workspace_id: &str) -> Self {
        Self { workspace_id: workspace_id.into(), ..Self::default() }
    }
}

impl NodePayload for Payload {
    fn validate(&self) -> Result<(), InvalidPayload> {
        let is_placed = !self.workspace_id.is_empty();
        is_placed.then_some(()).ok_or(InvalidPayload("an episode needs a workspace"))
    }

    /// Canonical JSON of the fields that are fixed at creation, since the hash may never change (§15).
    fn to_content_hash_input(&self) -> Result<Vec<u8>, InvalidPayload> {
        let fixed = object! {
            "title" => &self.title,
            "context_note" => &self.context_note,
            "episode_type" => &self.episode_type,
            "workspace_id" => &self.workspace_id,
        };
        let text = canonical::astp(&fixed).or(Err(InvalidPayload("it has no canonical form")))?;
        Ok(text.into_bytes())
    }

    fn to_dict(&self) -> Value {
        object! {
            "title" => &self.title,
            "context_note" => &self.context_note,
            "episode_type" => &self.episode_type,
            "episode_mode" => if self.participants.len() > 1 { "collaborative" } else { "directed" },
            "workspace_id" => &self.workspace_id,
            "participants" => Value::from_iter(&self.participants),
            "segment_count" => self.segment_count,
            "signal_reads" => object! {},
        }
    }
}

encoding::vocabulary! {
    /// The operations of the register (§12.4.1) that an episode with no branches goes through.
    Operation {
        EpisodeCreate = "EPISODE_CREATE",
        SegmentCommit = "SEGMENT_COMMIT",
        SignalCommit = "SIGNAL_COMMIT",
        ContextCommit = "CONTEXT_COMMIT",
        EpisodeClose = "EPISODE_CLOSE",
        ManifestFinalize = "MANIFEST_FINALIZE",
        Crystallization = "CRYSTALLIZATION",
        EpisodeSeal = "EPISODE_SEAL",
        CodicilAppend = "CODICIL_APPEND",
    }
}
