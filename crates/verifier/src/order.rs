//! The order of an episode's inputs: as far as hashes bind it, and beyond that never the file's.

use std::collections::{BTreeMap, HashMap, HashSet};

use astp_context::{Message, Outline, Places};
use encoding::{Uuid, nfc};

/// The positions of the entries of an intact proof: by the segment that they precede, then by agent.
/// Within one run, nothing sealed says which came first.
pub(crate) fn runs(entries: &[Outline], messages: &[Message], places: &Places) -> Vec<Vec<usize>> {
    let of_transcript = messages.iter().filter(|message| message.call().is_none());
    let bound: HashSet<_> = of_transcript.filter_map(|message| message.sequence_index).collect();
    let ranks = ranks(messages, places);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, entry) in entries.iter().enumerate() {
        let before = entry.provided_before_sequence_index.unwrap_or(u64::MAX);
        groups.entry((before, nfc(&entry.provided_to))).or_default().push(position);
    }

    let time = |position: usize| entries[position].provided_at;
    let rank = |position: &usize| ranks.get(&entries[*position].entry_id);
    let mut runs = Vec::new();
    for ((before, _), positions) in groups {
        if bound.contains(&before) {
            runs.extend(positions.into_iter().map(|position| vec![position]));
            continue;
        }
        let (mut ranked, mut loose): (Vec<_>, Vec<_>) =
            positions.into_iter().partition(|position| rank(position).is_some());
        ranked.sort_unstable_by_key(rank);
        loose.sort_unstable_by_key(|&at| (time(at), entries[at].entry_type, entries[at].entry_id));
        let mut loose = loose.chunk_by(|&left, &right| time(left) == time(right)).peekable();
        for position in ranked {
            while let Some(run) = loose.next_if(|run| time(run[0]) < time(position)) {
                runs.push(run.to_vec());
            }
            runs.push(vec![position]);
        }
        runs.extend(loose.map(<[_]>::to_vec));
    }
    runs
}

/// The order in which turns first stood in a context. It visits each place once.
fn ranks(messages: &[Message], places: &Places) -> HashMap<Uuid, usize> {
    let mut messages = Vec::from_iter(messages);
    messages.sort_by_key(|message| message.sequence_index);
    let mut is_visited = vec![false; places.count()];
    let mut ranks = HashMap::new();
    for &run in messages.iter().filter_map(|message| message.call()).flat_map(|call| &call.context)
    {
        let backwards = std::iter::successors(places.end_of(run), |&index| places.previous(index));
        let backwards = backwards.take(run.length as usize);
        for index in
            Vec::from_iter(backwards.take_while(|&index| !is_visited[index])).into_iter().rev()
        {
            is_visited[index] = true;
            let next = ranks.len();
            ranks.entry(places.place(index).turn_id).or_insert(next);
        }
    }
    ranks
}
