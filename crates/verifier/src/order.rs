//! The order of an episode's inputs: by what hashes bind, and then by their sealed times.

use std::collections::{BTreeMap, HashMap, HashSet};

use astp_context::{Message, Outline, Places};
use encoding::{Uuid, nfc};

/// How inputs are ordered if they share a time and no reply binds their order, as when their call failed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ties {
    /// By type and id, which says nothing, and which no edit of the file changes.
    ById,
    /// As the file lists them. A store lists them as they were sent, but that is only its word.
    AsListed,
}

/// Entries that are drawn together, by their positions in the proof.
pub(crate) struct InputRun {
    pub positions: Vec<usize>,
    /// Whether each shares its time with another input, and nothing sealed says which came first.
    pub is_tied: bool,
}

/// The entries of an intact proof in order: by the segment that they precede, then by agent.
pub(crate) fn runs(
    entries: &[Outline],
    messages: &[Message],
    places: &Places,
    ties: Ties,
) -> Vec<InputRun> {
    let of_transcript = messages.iter().filter(|message| message.call().is_none());
    let bound: HashSet<_> = of_transcript.filter_map(|message| message.sequence_index).collect();
    let ranks = ranks(messages, places);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, entry) in entries.iter().enumerate() {
        let before = entry.provided_before_sequence_index.unwrap_or(u64::MAX);
        groups.entry((before, nfc(&entry.provided_to))).or_default().push(position);
    }

    let time = |position: usize| entries[position].provided_at;
    let key = |position: usize| (time(position), if ties == Ties::AsListed { position } else { 0 });
    let rank = |position: usize| ranks.get(&entries[position].entry_id);
    let mut runs = Vec::new();
    for ((before, _), positions) in groups {
        if bound.contains(&before) {
            runs.extend(
                positions.into_iter().map(|at| InputRun { positions: vec![at], is_tied: false }),
            );
            continue;
        }
        // A context ranks its inputs. The loose ones are in none, and go between those by their times.
        let (mut ranked, mut loose): (Vec<_>, Vec<_>) =
            positions.iter().partition(|&&at| rank(at).is_some());
        ranked.sort_unstable_by_key(|&at| rank(at));
        loose.sort_unstable_by_key(|&at| (key(at), entries[at].entry_type, entries[at].entry_id));
        let mut loose = loose.into_iter().peekable();
        let mut merged = Vec::new();
        for position in ranked {
            while let Some(earlier) = loose.next_if(|&at| key(at) < key(position)) {
                merged.push(earlier);
            }
            merged.push(position);
        }
        merged.extend(loose);

        let mut at_time = HashMap::<_, usize>::new();
        for position in positions {
            *at_time.entry(time(position)).or_default() += 1;
        }
        let is_tied = |at: usize| rank(at).is_none() && at_time[&time(at)] > 1;
        for run in merged
            .chunk_by(|&left, &right| is_tied(left) && is_tied(right) && time(left) == time(right))
        {
            runs.push(InputRun { positions: run.to_vec(), is_tied: is_tied(run[0]) });
        }
    }
    runs
}

/// The order in which turns first stood in a context. It visits each place once.
fn ranks(messages: &[Message], places: &Places) -> HashMap<Uuid, usize> {
    let mut messages = Vec::from_iter(messages);
    messages.sort_by_key(|message| message.sequence_index);
    let mut is_visited = vec![false; places.count()];
    let mut ranks = HashMap::new();
    let calls = messages.iter().filter_map(|message| message.call());
    for &run in calls.flat_map(|call| &call.context) {
        let backwards = std::iter::successors(places.end_of(run), |&index| places.previous(index));
        let new = backwards.take(run.length as usize).take_while(|&index| !is_visited[index]);
        for index in Vec::from_iter(new).into_iter().rev() {
            is_visited[index] = true;
            let next = ranks.len();
            ranks.entry(places.place(index).turn_id).or_insert(next);
        }
    }
    ranks
}
