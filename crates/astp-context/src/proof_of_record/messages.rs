//! The `messages` member: each payload against the hash that seals it, and against its inputs.

use std::collections::{HashMap, HashSet};

use encoding::{Uuid, nfc};

use super::{ProofOfRecord, StoredSegment};
use crate::{Before, Episode, Findings, InputsHash, Message, Outline, Violation};

impl StoredSegment {
    /// Whether its content hash is that of a [`Message`], and not of the text itself.
    pub fn is_message(&self) -> bool {
        self.schema_version.as_deref().is_some_and(Message::is_schema)
    }
}

impl ProofOfRecord {
    /// How many working notes and signals it has only as hashes. The oldest seals bind none.
    pub fn unlisted_asides(&self) -> usize {
        let Some(stored) = self.stored.as_ref().filter(|_| self.seal.episode_root_hash.is_some())
        else {
            return 0;
        };
        let asides = stored.signal_content_hashes.iter().chain(&stored.excluded_content_hashes);
        let mut unlisted = HashSet::<_>::from_iter(asides);
        if !unlisted.is_empty() {
            for message in &self.messages {
                unlisted.remove(&message.hash().0);
            }
        }
        unlisted.len()
    }

    /// A set of hashes does not say which are messages, so only the spine can show that one is missing.
    fn check_asides(&self, findings: &mut Findings) {
        let segments = self.stored.iter().flat_map(|stored| &stored.segments);
        let mut versions = segments.map(|segment| segment.schema_version.as_deref());
        if versions.all(|version| version.is_some_and(Episode::rules_out_plain_hashes)) {
            let unlisted = self.unlisted_asides();
            findings.require(unlisted == 0, Violation::MissingAsides(unlisted));
        }
    }

    pub(super) fn check_messages(&self, entries: &[Outline], findings: &mut Findings) {
        self.check_asides(findings);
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
            let id = message.message_id;
            let index = message.sequence_index;
            let is_sealed = match (index, spine.get(&index)) {
                (None, _) => signals.contains(&message.hash().0),
                (_, None) => excluded.contains(&message.hash().0),
                (_, Some(segment)) => {
                    segment.whole().is_some_and(|leaf| message.is_sealed_by(&leaf, episode_id))
                }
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
