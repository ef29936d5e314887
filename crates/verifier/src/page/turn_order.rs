//! The turns of a proof of record, in order.

use std::collections::{BTreeMap, HashMap, HashSet};

use astp_context::{Entry, Episode, Opening, Places, ProofOfRecord};
use encoding::{Uuid, sha3};

use super::{
    placed::{Placed, Remark},
    turn::{Body, Erasure, Turn, TurnKind},
};
use crate::order::{self, Ties};

/// What stands between two segments of the spine, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// With the working notes among them.
    Inputs,
    Segment,
    Signals,
}

pub(super) fn turns<'a>(
    proof: &'a ProofOfRecord,
    openings: &'a [Opening],
    places: &Places,
    ties: Ties,
) -> Vec<Placed<'a>> {
    let contents: HashMap<_, _> =
        openings.iter().map(|opening| (opening.id, &*opening.content)).collect();
    let mut erasures = erasures(proof);
    let segments = proof.stored.iter().flat_map(|stored| &stored.segments);
    let spine: BTreeMap<_, _> =
        segments.filter_map(|segment| Some((segment.position()?, segment))).collect();
    // Each turn goes before the next segment of the spine, or at the end.
    let next_segment = |index: Option<u64>| {
        index.and_then(|index| spine.range(index..).next()).map_or(u64::MAX, |(index, _)| *index)
    };
    let mut slots = BTreeMap::<_, Vec<Placed>>::new();

    let mut recipients = HashMap::new();
    let entries = proof.sealed_entries();
    let outlines = Vec::from_iter(entries.iter().map(Entry::outline));
    for run in order::runs(&outlines, &proof.messages, places, ties) {
        for &position in &run.positions {
            let entry = &entries[position];
            let id = &entry.entry_id;
            let body = Body::of_entry(entry, contents.get(id).copied(), erasures.remove(id));
            let unordered = if position == run.positions[0] { run.positions.len() } else { 0 };
            let before = entry.provided_before_sequence_index;
            recipients.insert(before, &*entry.provided_to);
            let slot = slots.entry((next_segment(before), Slot::Inputs)).or_default();
            let placed =
                slot.push_mut(Placed { unordered, ..Turn::of_entry(0, entry, body).into() });
            if run.is_tied && unordered == 1 {
                placed.remarks.push(Remark::Tied);
            }
        }
    }

    let mut notes = HashMap::<_, Vec<Placed>>::new();
    let mut messages = Vec::from_iter(&proof.messages);
    messages
        .sort_by_key(|message| (message.sequence_index, message.written_at, message.message_id));
    for message in messages {
        let (kind, turns) = match message.sequence_index {
            Some(index) if spine.contains_key(&index) => {
                (TurnKind::Reply, slots.entry((index, Slot::Segment)).or_default())
            }
            Some(index) => (TurnKind::Note, notes.entry(next_segment(Some(index))).or_default()),
            None => (TurnKind::Signal, slots.entry((u64::MAX, Slot::Signals)).or_default()),
        };
        let id = &message.message_id;
        let body = Body::of_message(contents.get(id).copied(), erasures.remove(id));
        turns.push(Turn::of_message(kind, message, body).into());
    }
    for (index, notes) in notes {
        let inputs = slots.entry((index, Slot::Inputs)).or_default();
        *inputs = by_time(std::mem::take(inputs), notes);
    }

    let closing = sha3(Episode::CLOSING_SEGMENT);
    for (&index, segment) in spine.iter().filter(|(_, segment)| segment.content_hash != closing) {
        let agent = recipients.get(&Some(index)).copied().unwrap_or_default();
        let mut plain = Turn::new(0, TurnKind::Reply, agent, Body::NotKept);
        plain.id = segment.node_id().filter(|_| proof.seal.spine_algorithm_version >= 2);
        slots.entry((index, Slot::Segment)).or_insert_with(|| vec![plain.into()]);
    }
    slots.into_values().flatten().collect()
}

/// Each list keeps its order. A note binds no inputs, so only its time can put it before one.
fn by_time<'a>(inputs: Vec<Placed<'a>>, mut notes: Vec<Placed<'a>>) -> Vec<Placed<'a>> {
    let times = HashSet::<_>::from_iter(inputs.iter().map(|input| input.turn.time));
    for note in notes.iter_mut().filter(|note| times.contains(&note.turn.time)) {
        note.remarks.push(Remark::Tied);
    }
    let mut turns = Vec::new();
    let mut notes = notes.into_iter().peekable();
    for input in inputs {
        while let Some(note) = notes.next_if(|note| note.turn.time < input.turn.time) {
            turns.push(note);
        }
        turns.push(input);
    }
    turns.extend(notes);
    turns
}

fn erasures(proof: &ProofOfRecord) -> HashMap<Uuid, Erasure> {
    let of_entries = proof.codicils.iter().flatten().filter_map(|codicil| codicil.tombstone());
    let of_entries = of_entries.map(|tombstone| (tombstone.entry_id, tombstone.into()));
    let of_messages = proof.message_tombstones();
    of_entries
        .chain(of_messages.map(|tombstone| (tombstone.message_id, tombstone.into())))
        .collect()
}
