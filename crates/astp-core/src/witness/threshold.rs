//! Counting witnesses (G-11).

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use encoding::{Digest, nfc};

use super::Valid;

/// How many witnesses there are if no name and no key counts twice: the size of a maximum
/// bipartite matching between names and keys (G-11).
pub fn count_distinct<'a>(records: impl IntoIterator<Item = &'a Valid>) -> usize {
    let mut keys_by_name = HashMap::<_, Vec<_>>::new();
    for record in records.into_iter().map(Valid::record) {
        let keys = keys_by_name.entry(nfc(&record.claim.witness_id)).or_default();
        keys.push(record.public_key_fingerprint);
    }
    let keys_of = Vec::from_iter(keys_by_name.into_values());
    let mut holders = HashMap::new();
    (0..keys_of.len()).for_each(|name| give_a_key(name, &keys_of, &mut holders));
    holders.len()
}

/// Searches breadth first for a free key, which `newcomer` can reach by moving other names to
/// other keys of theirs, and makes those moves.
fn give_a_key(newcomer: usize, keys_of: &[Vec<Digest>], holders: &mut HashMap<Digest, usize>) {
    // For each key reached: the name that wants it, and the key that this name would give up.
    let mut wanted_by = HashMap::new();
    let mut queue = VecDeque::from([(newcomer, None)]);
    while let Some((name, held)) = queue.pop_front() {
        for &key in &keys_of[name] {
            let Entry::Vacant(unseen) = wanted_by.entry(key) else { continue };
            unseen.insert((name, held));
            if let Some(&holder) = holders.get(&key) {
                queue.push_back((holder, Some(key)));
                continue;
            }
            for key in std::iter::successors(Some(key), |key| wanted_by[key].1) {
                holders.insert(key, wanted_by[&key].0);
            }
            return;
        }
    }
}
