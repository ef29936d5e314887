//! Entries arranged for reading: by agent, and by what the agent wrote next.

use std::collections::{BTreeMap, HashMap};

use astp_context::{Capture, Entry, Tombstone, Uuid};
use encoding::nfc;

/// A longer list is folded into pages of this many rows.
pub(super) const PAGE: usize = 200;

pub(super) struct Timeline<'a> {
    pub agents: Vec<Agent<'a>>,
    pub folded: bool,
}

pub(super) struct Agent<'a> {
    pub name: &'a str,
    /// In the order given.
    pub rows: Vec<Row<'a>>,
}

pub(super) struct Row<'a> {
    pub entry: &'a Entry,
    /// Whether the agent wrote, or the episode ended, before it was given anything more.
    pub ends_a_step: bool,
}

impl<'a> Timeline<'a> {
    pub(super) fn of(entries: &'a [Entry]) -> Self {
        let mut by_agent = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            by_agent.entry(nfc(&entry.provided_to)).or_default().push(entry);
        }
        Self {
            agents: by_agent.into_values().map(Agent::of).collect(),
            folded: entries.len() > PAGE,
        }
    }
}

impl<'a> Agent<'a> {
    fn of(mut entries: Vec<&'a Entry>) -> Self {
        let position = |entry: &Entry| entry.provided_before_sequence_index;
        entries
            .sort_by_key(|entry| (position(entry).is_none(), position(entry), entry.provided_at));
        let steps = entries.chunk_by(|left, right| position(left) == position(right));
        let rows = steps.flat_map(|step| {
            (1..).zip(step).map(|(number, entry)| Row { entry, ends_a_step: number == step.len() })
        });
        Self { name: &entries[0].provided_to, rows: rows.collect() }
    }
}

/// A declared-incomplete entry, and a later one that supplies its content.
pub(super) struct Gap<'a> {
    pub entry: &'a Entry,
    pub filled_by: Option<Uuid>,
}

pub(super) fn gaps(entries: &[Entry]) -> Vec<Gap<'_>> {
    let (gaps, captured): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.capture == Capture::DeclaredIncomplete);
    let fillers: HashMap<_, _> =
        captured.iter().filter_map(|entry| Some((entry.resolves?, entry.entry_id))).collect();
    gaps.into_iter()
        .map(|entry| Gap { entry, filled_by: fillers.get(&entry.entry_id).copied() })
        .collect()
}

/// Each erased entry, with its tombstone where the proof has it.
pub(super) fn erasures(
    entries: &[Entry],
    tombstones: impl Iterator<Item = Tombstone>,
) -> Vec<(&Entry, Option<Tombstone>)> {
    let mut tombstones: HashMap<_, _> = tombstones.map(|own| (own.entry_id, own)).collect();
    let erased = entries.iter().filter(|entry| entry.is_erased());
    erased.map(|entry| (entry, tombstones.remove(&entry.entry_id))).collect()
}
