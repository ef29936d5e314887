//! The order of an episode's inputs: as far as hashes bind it, and beyond that never the file's.

use std::collections::{BTreeMap, HashSet};

use astp_context::{Entry, ProofOfRecord};
use encoding::nfc;

/// What one agent was given before one of its segments, or after its last.
pub(crate) struct Inputs<'a> {
    pub entries: Vec<&'a Entry>,
    /// Whether a message binds their order. If not, they stand in order of their sealed times.
    is_bound: bool,
}

impl<'a> Inputs<'a> {
    /// The groups of an intact proof, by the segment that they precede, and then by agent.
    pub(crate) fn of(proof: &'a ProofOfRecord) -> Vec<Self> {
        let bound: HashSet<_> =
            proof.messages.iter().filter_map(|own| own.sequence_index).collect();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for entry in proof.sealed_entries() {
            let before = entry.provided_before_sequence_index;
            groups
                .entry((before.is_none(), before, nfc(&entry.provided_to)))
                .or_default()
                .push(entry);
        }
        let arrange = |((_, before, _), mut entries): ((_, Option<u64>, _), Vec<&'a Entry>)| {
            let is_bound = before.is_some_and(|index| bound.contains(&index));
            if !is_bound {
                entries.sort_by_key(|entry| (entry.provided_at, entry.entry_type, entry.entry_id));
            }
            Self { entries, is_bound }
        };
        groups.into_iter().map(arrange).collect()
    }

    /// The entries in order, cut into runs within which nothing sealed says which came first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &[&'a Entry]> {
        self.entries.chunk_by(|left, right| !self.is_bound && left.provided_at == right.provided_at)
    }
}
