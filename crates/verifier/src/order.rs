//! The order of an episode's inputs: as far as hashes bind it, and beyond that never the file's.

use std::collections::{BTreeMap, HashSet};

use astp_context::{Message, Outline};
use encoding::nfc;

/// What one agent was given before one of its segments, or after its last.
pub(crate) struct Inputs<'a> {
    all: &'a [Outline],
    /// Their positions among all the entries.
    positions: Vec<usize>,
    /// Whether a message binds their order. If not, they stand in order of their sealed times.
    is_bound: bool,
}

impl<'a> Inputs<'a> {
    /// The groups of an intact proof, by the segment that they precede, and then by agent.
    pub(crate) fn of(all: &'a [Outline], messages: &[Message]) -> Vec<Self> {
        let bound: HashSet<_> = messages.iter().filter_map(|own| own.sequence_index).collect();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (position, entry) in all.iter().enumerate() {
            let before = entry.provided_before_sequence_index;
            groups
                .entry((before.is_none(), before, nfc(&entry.provided_to)))
                .or_default()
                .push(position);
        }
        let arrange = |((_, before, _), mut positions): ((_, Option<u64>, _), Vec<usize>)| {
            let is_bound = before.is_some_and(|index| bound.contains(&index));
            if !is_bound {
                let key = |entry: &Outline| (entry.provided_at, entry.entry_type, entry.entry_id);
                positions.sort_unstable_by_key(|&position| key(&all[position]));
            }
            Self { all, positions, is_bound }
        };
        groups.into_iter().map(arrange).collect()
    }

    /// Their positions in order, cut into runs within which nothing sealed says which came first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &[usize]> {
        let time = |position: usize| self.all[position].provided_at;
        self.positions.chunk_by(move |&left, &right| !self.is_bound && time(left) == time(right))
    }
}
