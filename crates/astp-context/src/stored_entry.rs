//! An entry's flat JSON form (§4.8), which can say things that an [`Entry`] cannot.

use encoding::{Digest, Text, Timestamp, Uuid};
use serde::{Deserialize, Serialize};

use crate::{
    Capture, ContentHash, Entry, EntryType, ErasureState, Role, SideChannel, TimeSource,
    Verifiability, entry::CaptureState,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredEntry {
    entry_id: Uuid,
    episode_id: Uuid,
    entry_type: EntryType,
    provided_to: Text,
    provided_at: Timestamp,
    provided_before_sequence_index: Option<u64>,
    capture_state: Text,
    content_hash: Option<ContentHash>,
    salted: bool,
    verifiability_at_seal: Option<Verifiability>,
    media_type: Option<Text>,
    source_version_hash: Option<Digest>,
    resolves: Option<Uuid>,
    schema_version: Text,
    source_ref: Option<Text>,
    content_ref: Option<Text>,
    salt_ref: Option<Text>,
    erasure_state: ErasureState,
    pii_classification: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_source: Option<TimeSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
}

impl TryFrom<StoredEntry> for Entry {
    type Error = &'static str;

    #[inline]
    fn try_from(stored: StoredEntry) -> Result<Self, Self::Error> {
        use CaptureState::{Captured, DeclaredIncomplete};
        let undeclared = "`capture_state` must be captured or declared_incomplete; \
                          any other is an undeclared gap (G-41)";
        let state = stored.capture_state.parse().or(Err(undeclared))?;
        let capture = match (
            state,
            stored.content_hash,
            stored.salted,
            stored.verifiability_at_seal,
        ) {
            (Captured, Some(content_hash), salted, Some(verifiability)) => {
                Capture::Captured { content_hash, salted, verifiability }
            }
            (Captured, ..) => {
                return Err(
                    "a captured entry needs `content_hash` and `verifiability_at_seal` (§4.8)",
                );
            }
            (DeclaredIncomplete, None, false, None) => Capture::DeclaredIncomplete,
            (DeclaredIncomplete, ..) => {
                return Err(
                    "a declared-incomplete entry has no content hash, salt or verifiability (§4.8.5)",
                );
            }
        };
        Ok(Self {
            entry_id: stored.entry_id,
            episode_id: stored.episode_id,
            entry_type: stored.entry_type,
            provided_to: stored.provided_to,
            provided_at: stored.provided_at,
            provided_before_sequence_index: stored.provided_before_sequence_index,
            capture,
            media_type: stored.media_type,
            source_version_hash: stored.source_version_hash,
            resolves: stored.resolves,
            side: SideChannel {
                schema_version: stored.schema_version,
                source_ref: stored.source_ref,
                content_ref: stored.content_ref,
                salt_ref: stored.salt_ref,
                erasure_state: stored.erasure_state,
                pii_classification: stored.pii_classification,
                title: stored.title,
                time_source: stored.time_source,
                role: stored.role,
            },
        })
    }
}

impl From<Entry> for StoredEntry {
    fn from(entry: Entry) -> Self {
        Self {
            entry_id: entry.entry_id,
            episode_id: entry.episode_id,
            entry_type: entry.entry_type,
            provided_to: entry.provided_to,
            provided_at: entry.provided_at,
            provided_before_sequence_index: entry.provided_before_sequence_index,
            capture_state: Text::const_new(entry.capture.state().as_str()),
            content_hash: entry.capture.content_hash(),
            salted: entry.capture.salted(),
            verifiability_at_seal: entry.capture.verifiability(),
            media_type: entry.media_type,
            source_version_hash: entry.source_version_hash,
            resolves: entry.resolves,
            schema_version: entry.side.schema_version,
            source_ref: entry.side.source_ref,
            content_ref: entry.side.content_ref,
            salt_ref: entry.side.salt_ref,
            erasure_state: entry.side.erasure_state,
            pii_classification: entry.side.pii_classification,
            title: entry.side.title,
            time_source: entry.side.time_source,
            role: entry.side.role,
        }
    }
}
