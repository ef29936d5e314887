//! The `messages` member: each payload against the hash that seals it, and against its inputs.

use std::collections::{HashMap, HashSet};

use encoding::{Uuid, nfc};

use super::{ProofOfRecord, StoredSegment};
use crate::{Before, Findings, InputsHash, Message, Outline, Violation};

impl StoredSegment {
    /// Whether its content hash is that of a [`Message`], and not of the text itself.
    pub fn is_message(&self) -> bool {
        self.schema_version.as_deref().is_some_and(Message::is_schema)
    }
}

impl ProofOfRecord {
    pub(super) fn check_messages(&self, entries: &[Outline], findings: &mut Findings) {
        // Another writer may drop the whole member, and the seal holds without it.
        let (Some(stored), Ok(episode_id), [_, ..]) =
            (&self.stored, self.episode_id.parse(), &*self.messages)
        else {
            return;
        };
        let spine: HashMap<_, _> =
            stored.segments.iter().map(|segment| (segment.position(), segment)).collect();
        let excluded = HashSet::<_>::from_iter(&stored.excluded_content_hashes);
        let signals = HashSet::<_>::from_iter(&stored.signal_content_hashes);
        let mut inputs = HashMap::<_, Vec<_>>::new();
        for entry in entries {
            if let Some(index) = entry.provided_before_sequence_index {
                inputs.entry(Some(index)).or_default().push(entry);
            }
        }

        let mut seen = HashSet::new();
        for message in &self.messages {
            let (id, index) = (message.message_id, message.sequence_index);
            let is_sealed = match (index, spine.get(&index)) {
                (None, _) => signals.contains(&message.hash().0),
                (_, None) => excluded.contains(&message.hash().0),
                (_, Some(segment)) => segment.whole() == message.segment(episode_id),
            };
            findings.require(is_sealed && seen.insert(id), Violation::UnsealedMessage(id));
            let inputs = inputs.get(&index).map_or(&[][..], Vec::as_slice);
            findings.require(message.follows(inputs), Violation::WrongInputs(id));
        }
        let sealed = stored.segments.iter().filter(|segment| segment.is_message());
        let listed: HashSet<Uuid> =
            self.messages.iter().map(|message| message.message_id).collect();
        for id in sealed.filter_map(|segment| segment.node_id) {
            findings.require(listed.contains(&id), Violation::MissingMessage(id));
        }
    }
}

impl Message {
    /// Whether `entries` are this message's inputs, in their order if it binds one.
    fn follows(&self, entries: &[&Outline]) -> bool {
        let ids = Vec::from_iter(entries.iter().map(|entry| entry.entry_id));
        let is_bound = match &self.before {
            Before::Inputs(hash) => InputsHash::of(&ids) == *hash,
            Before::Call(_) => true,
        };
        is_bound && entries.iter().all(|entry| nfc(&entry.provided_to) == nfc(&self.author))
    }
}
