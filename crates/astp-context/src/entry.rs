//! A context entry (§4.8) and its hash (§5.7.3).

use encoding::{Digest, Preimage, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{ContentHash, Role, TimeSource, stored_entry::StoredEntry};

encoding::digest_types! {
    /// The hash of everything that an entry claims (§5.7.3).
    EntryHash;
}

encoding::vocabulary! {
    /// What was provided (§4.8.1).
    EntryType {
        /// A prompt or a document.
        Attachment = "attachment",
        /// Content from a source that the operator controls.
        Retrieval = "retrieval",
        /// Content from outside, such as a user's turn or a web page.
        External = "external",
        /// A tool's result.
        ToolOutput = "tool_output",
    }
}

encoding::vocabulary! {
    /// Whether a copy of the content was held at the seal (§4.8.4).
    Verifiability {
        /// A copy was held, and it matched.
        Verifiable = "verifiable",
        /// Only the commitment was held.
        Attested = "attested",
    }
}

encoding::vocabulary! {
    /// Whether the content has been erased (§4.9).
    ErasureState {
        Present = "present",
        Tombstoned = "tombstoned",
    }
}

encoding::vocabulary! {
    /// The name of a [`Capture`] variant.
    CaptureState {
        Captured = "captured",
        DeclaredIncomplete = "declared_incomplete",
    }
}

/// Whether the content was captured. There is no third state, so no undeclared gap (G-41).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capture {
    /// It was.
    Captured {
        /// The commitment to it.
        content_hash: ContentHash,
        /// Which construction made the commitment.
        salted: bool,
        /// Whether a copy was held at the seal.
        verifiability: Verifiability,
    },
    /// It was not, and the entry says so (§4.8.5).
    DeclaredIncomplete,
}

impl Capture {
    /// The commitment, if there is one.
    pub fn content_hash(self) -> Option<ContentHash> {
        if let Self::Captured { content_hash, .. } = self { Some(content_hash) } else { None }
    }

    /// Whether there is a salted commitment.
    pub fn salted(self) -> bool {
        matches!(self, Self::Captured { salted: true, .. })
    }

    /// Whether a copy was held at the seal, if there was content.
    pub fn verifiability(self) -> Option<Verifiability> {
        if let Self::Captured { verifiability, .. } = self { Some(verifiability) } else { None }
    }

    pub(crate) fn state(self) -> CaptureState {
        match self {
            Self::Captured { .. } => CaptureState::Captured,
            Self::DeclaredIncomplete => CaptureState::DeclaredIncomplete,
        }
    }
}

/// One provision of content to one agent (§4.8).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredEntry", into = "StoredEntry")]
pub struct Entry {
    /// This entry's identifier.
    pub entry_id: Uuid,
    /// Its episode.
    pub episode_id: Uuid,
    /// What was provided.
    pub entry_type: EntryType,
    /// The agent that received it.
    pub provided_to: Text,
    /// When.
    pub provided_at: Timestamp,
    /// The next segment that this agent wrote, if it wrote one (§4.8.2).
    pub provided_before_sequence_index: Option<u64>,
    /// The commitment, or the declared gap.
    pub capture: Capture,
    /// The IANA media type of the bytes.
    pub media_type: Option<Text>,
    /// The version of the source that was read. Never salted, and never erased.
    pub source_version_hash: Option<Digest>,
    /// The declared-incomplete entry that this one fills (§4.8.5).
    pub resolves: Option<Uuid>,
    /// What no hash covers.
    pub side: SideChannel,
}

/// The fields of an entry that lie outside every hash (§4.8.6).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SideChannel {
    /// The version of the entry schema.
    pub schema_version: Text,
    /// Where the content came from.
    pub source_ref: Option<Text>,
    /// Where a copy is kept.
    pub content_ref: Option<Text>,
    /// Where the salt is kept.
    pub salt_ref: Option<Text>,
    /// Whether both were destroyed.
    pub erasure_state: ErasureState,
    /// The writer's classification (§4.9.1).
    pub pii_classification: Option<Text>,
    /// A name for people, such as a tool's or a file's. It is ours, and erased with the content.
    pub title: Option<Text>,
    /// Where `provided_at` comes from, if that is known. It is ours.
    pub time_source: Option<TimeSource>,
    /// What it was to the model. It is ours, and sealed only by a context that holds the entry.
    pub role: Option<Role>,
}

impl SideChannel {
    /// The `source_ref` of a declared gap whose source is kept apart, where it can be erased (G-41).
    pub const SOURCE_LOCATOR: &str = "ctxseal:source";
}

impl Default for SideChannel {
    fn default() -> Self {
        Self {
            schema_version: Text::const_new("6.0.0"),
            source_ref: None,
            content_ref: None,
            salt_ref: None,
            erasure_state: ErasureState::Present,
            pii_classification: None,
            title: None,
            time_source: None,
            role: None,
        }
    }
}

impl Entry {
    /// `"CONTEXT_ENTRY:v1:" ‖ UUID(entry_id) ‖ UUID(episode_id) ‖ STRING(entry_type)
    /// ‖ STRING(provided_to) ‖ TIMESTAMP(provided_at) ‖ UINT|NULL(provided_before_sequence_index)
    /// ‖ STRING(capture_state) ‖ HASH|NULL(content_hash) ‖ BOOL(salted)
    /// ‖ STRING|NULL(verifiability_at_seal) ‖ STRING|NULL(media_type)
    /// ‖ HASH|NULL(source_version_hash) ‖ HASH|NULL(resolved)` (§5.7.3)
    ///
    /// `resolved` is the hash of the entry that [`Self::resolves`] names.
    #[inline]
    pub fn preimage(&self, resolved: Option<EntryHash>) -> Preimage {
        Preimage::new("CONTEXT_ENTRY:v1:")
            .field(self.entry_id)
            .field(self.episode_id)
            .field(self.entry_type)
            .field(&self.provided_to)
            .field(self.provided_at)
            .field(self.provided_before_sequence_index)
            .field(self.capture.state())
            .field(self.capture.content_hash())
            .field(self.capture.salted())
            .field(self.capture.verifiability())
            .field(&self.media_type)
            .field(self.source_version_hash)
            .field(resolved)
    }

    /// SHA3-256 of [`Self::preimage`].
    pub fn hash(&self, resolved: Option<EntryHash>) -> EntryHash {
        self.preimage(resolved).finish()
    }

    /// Whether its content has been erased.
    pub fn is_erased(&self) -> bool {
        self.side.erasure_state == ErasureState::Tombstoned
    }

    /// One word for how it stands: `declared_incomplete`, `erased`, `attested` or `verifiable`.
    pub fn standing(&self) -> &'static str {
        match self.capture.verifiability() {
            None => self.capture.state().as_str(),
            Some(_) if self.is_erased() => "erased",
            Some(verifiability) => verifiability.as_str(),
        }
    }
}
