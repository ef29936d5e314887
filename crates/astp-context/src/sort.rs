//! Sorting an episode's entry hashes; across threads under the `rayon` feature.

use encoding::Digest;
#[cfg(feature = "rayon")]
use rayon::prelude::*;

use crate::EntryHash;

/// The hashes in bytewise order.
///
/// Hashes are spread evenly, so dealing them out by their leading bits leaves only short runs to sort.
pub(crate) fn ascending(hashes: &[EntryHash]) -> Vec<Digest> {
    let bits = (hashes.len() / 16).max(1).ilog2().min(16);
    let run =
        |hash: &Digest| usize::from(u16::from_be_bytes([hash.0[0], hash.0[1]])) >> (16 - bits);

    let mut ends = vec![0; 1 << bits];
    hashes.iter().for_each(|hash| ends[run(&hash.0)] += 1);
    (1..ends.len()).for_each(|run| ends[run] += ends[run - 1]);
    let mut dealt = vec![Digest::default(); hashes.len()];
    for EntryHash(hash) in hashes {
        ends[run(hash)] -= 1;
        dealt[ends[run(hash)]] = *hash;
    }

    #[cfg(feature = "rayon")]
    if bits >= 8 {
        dealt.par_chunk_by_mut(|a, b| run(a) == run(b)).for_each(<[_]>::sort_unstable);
        return dealt;
    }
    dealt.chunk_by_mut(|a, b| run(a) == run(b)).for_each(<[_]>::sort_unstable);
    dealt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_sort_even_on_repeated_and_clustered_hashes() {
        for count in [0, 1, 31, 32, 1000, 9000] {
            let mut hashes = Vec::from_iter((0..count).map(|n: u32| {
                let mut hash = encoding::sha3((n % 700).to_be_bytes());
                hash.0[..n as usize % 3 * 5].fill(0xFF);
                hash
            }));
            let sorted = ascending(&Vec::from_iter(hashes.iter().copied().map(EntryHash)));
            hashes.sort_by_key(|hash| hash.0);
            assert_eq!(sorted, hashes);
        }
    }
}
