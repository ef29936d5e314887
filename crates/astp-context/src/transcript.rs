//! A sealed episode with some of its turns opened, for a person to read.

use std::collections::{HashMap, HashSet};

use encoding::Uuid;
use serde::{Deserialize, Serialize};

use crate::{Findings, ProofOfRecord, Salt, Violation, commit, commit_message};

/// A full proof of record, and what opens the commitments of the turns that are disclosed.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transcript {
    /// The episode, which gives every turn its place.
    pub record: ProofOfRecord,
    /// The disclosed turns.
    pub openings: Vec<Opening>,
}

/// The bytes of one entry or message, and its salt if it has one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Opening {
    /// The entry's or message's identifier.
    pub id: Uuid,
    /// Its salt.
    pub salt: Option<Salt>,
    /// Its bytes; base64 in JSON.
    #[serde(with = "astp_core::as_base64::required")]
    pub content: Vec<u8>,
}

impl Transcript {
    /// `record` with `openings`. A turn that `is_withheld` loses its opening, title and source.
    pub fn new(
        mut record: ProofOfRecord,
        mut openings: Vec<Opening>,
        is_withheld: impl Fn(Uuid) -> bool,
    ) -> Self {
        openings.retain(|opening| !is_withheld(opening.id));
        let entries = record.stored.iter_mut().flat_map(|stored| &mut stored.context_entries);
        for entry in entries.filter(|entry| is_withheld(entry.entry_id)) {
            (entry.side.title, entry.side.source_ref) = (None, None);
        }
        Self { record, openings }
    }

    /// Checks the record, and that each opening opens one turn of it which is not erased.
    pub fn check(&self) -> Findings {
        let record = &self.record;
        let mut findings = record.check();
        let entries: HashMap<_, _> =
            record.sealed_entries().iter().map(|entry| (entry.entry_id, entry)).collect();
        let messages: HashMap<_, _> =
            record.messages.iter().map(|message| (message.message_id, message)).collect();
        let erased_messages: HashSet<_> =
            record.message_tombstones().map(|tombstone| tombstone.message_id).collect();

        let mut seen = HashSet::new();
        for Opening { id, salt, content } in &self.openings {
            let (opens, is_erased) = match (entries.get(id), messages.get(id), salt) {
                (Some(entry), None, _) if entry.capture.salted() == salt.is_some() => {
                    let computed = commit(salt.as_ref(), content).ok();
                    (
                        computed.is_some() && computed == entry.capture.content_hash(),
                        entry.is_erased(),
                    )
                }
                (None, Some(message), Some(salt)) => (
                    commit_message(salt, content) == Ok(message.text_hash),
                    erased_messages.contains(id),
                ),
                _ => (false, false),
            };
            findings.require(opens && seen.insert(id), Violation::WrongOpening(*id));
            findings.require(!is_erased, Violation::HalfErased(*id));
        }
        findings
    }
}
