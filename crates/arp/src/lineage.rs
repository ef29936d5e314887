use std::collections::HashMap;

use crate::{Envelope, Error};

/// Checks that `supersedes` and `superseded_by` agree among served envelopes, and form no cycle.
///
/// The vectors do not say whether a pointer is an `id` or a `ref`, so either is understood.
#[derive(Debug, Clone, Default)]
pub struct Lineage {
    positions: HashMap<Box<str>, usize>,
    /// The `supersedes` and `superseded_by` of each record that has either.
    pointers: HashMap<usize, [Option<Box<str>>; 2]>,
    repeated_ids: Vec<usize>,
}

impl Lineage {
    /// Notes a served envelope, under a `position` of the caller's choosing. A proposal has no ref,
    /// and nothing can point back at it yet, so it is left out.
    pub fn add(&mut self, position: usize, envelope: &Envelope) {
        let Some(record_ref) = envelope.record_ref() else { return };
        let mut is_taken =
            |name: &str| *self.positions.entry(name.into()).or_insert(position) != position;
        if is_taken(record_ref) | envelope.id().is_some_and(is_taken) {
            self.repeated_ids.push(position);
        }
        let pointers = [envelope.supersedes(), envelope.superseded_by()];
        if pointers != [None; 2] {
            self.pointers.insert(position, pointers.map(|name| name.map(Into::into)));
        }
    }

    fn target(&self, position: usize, direction: usize) -> Option<usize> {
        self.positions.get(self.pointers.get(&position)?[direction].as_ref()?).copied()
    }

    /// How many pointers name a record that was not added, and so cannot be checked.
    pub fn dangling(&self) -> usize {
        self.pointers
            .values()
            .flatten()
            .flatten()
            .filter(|name| !self.positions.contains_key(*name))
            .count()
    }

    /// Every fault, with the position of its record. Each cycle is reported once.
    pub fn check(&self) -> Vec<(usize, Error)> {
        let mut faults: Vec<_> =
            self.repeated_ids.iter().map(|position| (*position, Error::DuplicateId)).collect();
        let mut positions: Vec<_> = self.pointers.keys().copied().collect();
        positions.sort_unstable();
        // The record from which each one was first reached.
        let mut reached_from = HashMap::new();
        for start in positions {
            for (direction, member) in ["supersedes", "superseded_by"].into_iter().enumerate() {
                if self
                    .target(start, direction)
                    .is_some_and(|other| self.target(other, 1 - direction) != Some(start))
                {
                    faults.push((start, Error::OneSidedLineage(member)));
                }
            }
            let mut walk = std::iter::successors(Some(start), |position| self.target(*position, 0));
            let revisited = walk.find(|position| {
                reached_from.contains_key(position)
                    || reached_from.insert(*position, start).is_some()
            });
            faults.extend(
                revisited
                    .filter(|position| reached_from[position] == start)
                    .map(|position| (position, Error::LineageCycle)),
            );
        }
        faults
    }
}
