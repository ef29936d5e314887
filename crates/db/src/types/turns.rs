//! The rows of turns.

use std::{convert::Infallible, str::FromStr};

use astp_context::{EntryType, Role, SealedCall, TimeSource};
use encoding::{Digest, Text, Timestamp, Uuid};

use super::{Handle, Place};
use crate::sql::table;

/// An entry. Fields with no comment are as in [`astp_context::Entry`].
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "`Entry` explains the rest")]
pub struct EntryRow {
    pub place: Place,
    pub entry_id: Uuid,
    pub entry_type: EntryType,
    pub role: Option<Role>,
    pub provided_to: Text,
    pub provided_at: Timestamp,
    /// Unknown for an entry written under schema 1.
    pub time_source: Option<TimeSource>,
    /// The time from which retention counts, if that is not `provided_at`.
    pub aged_from: Option<Timestamp>,
    /// How many segments had been written by then.
    pub next_segment: u64,
    /// None if it is declared incomplete.
    pub content_hash: Option<Digest>,
    pub salted: bool,
    /// Whether a copy is held, or was at the seal.
    pub verifiable: bool,
    pub media_type: Option<Text>,
    pub source_version_hash: Option<Digest>,
    pub resolves: Option<Uuid>,
    pub classification: Option<Text>,
    pub erased: bool,
    pub content: Option<Handle>,
    /// Before compression.
    pub content_length: Option<u32>,
    pub salt: Option<Handle>,
    pub source: Option<Handle>,
    pub title: Option<Handle>,
}
table!(EntryRow in "entries" at place {
    entry_id, entry_type, role, provided_to, provided_at, time_source, aged_from, next_segment, content_hash,
    salted, verifiable, media_type, source_version_hash, resolves, classification, erased, content,
    content_length, salt, source, title,
});

/// The `schema_version` of a segment or a signal.
#[derive(Debug, Clone)]
pub struct SchemaVersion(pub Text);

impl SchemaVersion {
    /// As a leaf has it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SchemaVersion {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}

/// A segment or a signal. It is a message if it has a `text_hash`, and otherwise only a plain hash.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "`Message` and `Segment` explain the rest")]
pub struct NodeRow {
    pub place: Place,
    pub node_id: Uuid,
    pub signal: bool,
    pub ephemeral: bool,
    pub author: Text,
    pub schema_version: SchemaVersion,
    pub content_hash: Digest,
    /// Unknown, like `time_source`, for a node written under schema 1.
    pub written_at: Option<Timestamp>,
    pub time_source: Option<TimeSource>,
    /// The time from which retention counts, if that is not `written_at`.
    pub aged_from: Option<Timestamp>,
    /// How many entries had been written by then; zero if unknown.
    pub next_entry: u64,
    /// How many segments had; zero if unknown.
    pub next_segment: u64,
    pub text_hash: Option<Digest>,
    /// A message has either this or `call`.
    pub inputs_hash: Option<Digest>,
    pub call: Option<Box<SealedCall>>,
    pub erased: bool,
    pub content: Option<Handle>,
    /// Before compression.
    pub content_length: Option<u32>,
    pub salt: Option<Handle>,
}
table!(NodeRow in "segments" at place {
    node_id, signal, ephemeral, author, schema_version, content_hash, written_at, time_source, aged_from,
    next_entry, next_segment, text_hash, inputs_hash, call, erased, content, content_length, salt,
});
