use std::{collections::BTreeMap, path::PathBuf};

use astp_context::{Provision, Text};
use serde::Serialize;

/// An event and where the log has it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// The line on which its JSON value starts.
    pub line: usize,
    /// The event.
    pub event: Event,
}

/// Something that a log says happened.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A conversation starts. What follows, up to the next one, is one episode.
    Conversation,
    /// An agent was given something.
    #[non_exhaustive]
    Context {
        /// What, and to whom.
        provision: Provision,
        /// The bytes.
        content: Content,
    },
    /// An agent wrote something.
    #[non_exhaustive]
    Segment {
        /// The agent.
        author: Text,
        /// Its text, or its whole message as JCS when that is more than text.
        content: String,
        /// Whether it stays out of the spine.
        ephemeral: bool,
    },
    /// A signal, with its text.
    Signal(String),
    /// Something that the person recording should know.
    Warning(String),
}

/// The bytes of a provision.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// They are in the log.
    Bytes(Vec<u8>),
    /// They are in this file, beneath the log's folder.
    File(PathBuf),
    /// The log only points to them, or they cannot be decoded.
    Incomplete,
}

/// What became of a log's contents, counted by kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Entries by their type, segments and signals.
    pub recorded: BTreeMap<String, u64>,
    /// Entries with no content, by their type.
    pub declared_incomplete: BTreeMap<String, u64>,
    /// What is neither given to an agent nor written by one, by the log's own name for it.
    pub passed_over: BTreeMap<String, u64>,
    /// Attested results whose signature, and ARP envelopes whose content hash, was checked.
    pub verified: BTreeMap<String, u64>,
}

impl Summary {
    /// Adds the counts of another log.
    pub fn add(&mut self, other: &Self) {
        for (own, other) in [
            (&mut self.recorded, &other.recorded),
            (&mut self.declared_incomplete, &other.declared_incomplete),
            (&mut self.passed_over, &other.passed_over),
            (&mut self.verified, &other.verified),
        ] {
            other.iter().for_each(|(kind, count)| tally(own, kind, *count));
        }
    }
}

pub(crate) fn tally(counts: &mut BTreeMap<String, u64>, kind: &str, count: u64) {
    match counts.get_mut(kind) {
        Some(total) => *total += count,
        None => drop(counts.insert(kind.into(), count)),
    }
}
