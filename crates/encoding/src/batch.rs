//! SHA3-256 (FIPS 202) of many short messages, several to each Keccak permutation.

use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

use crate::Digest;

/// Bytes absorbed between permutations.
const RATE: usize = 136;

/// Hashes `message(item)` for every item, in order; across threads under the `rayon` feature.
///
/// A group of messages costs as much as its longest, so this suits messages of like size.
pub fn sha3_batch<'a, T: Sync, M: AsRef<[u8]>>(
    items: &'a [T],
    message: impl Fn(&'a T) -> M + Sync,
) -> Vec<Digest> {
    let mut digests = vec![Digest::default(); items.len()];

    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;
        const ITEMS_PER_TASK: usize = 1024;
        if items.len() > ITEMS_PER_TASK {
            let tasks =
                items.par_chunks(ITEMS_PER_TASK).zip(digests.par_chunks_mut(ITEMS_PER_TASK));
            tasks.for_each(|(items, digests)| sha3_into(items.iter().map(&message), digests));
            return digests;
        }
    }
    sha3_into(items.iter().map(message), &mut digests);
    digests
}

/// Hashes each message into the matching slot of `digests`, on this thread, until either runs out.
#[inline]
pub fn sha3_into<M: AsRef<[u8]>>(messages: impl Iterator<Item = M>, digests: &mut [Digest]) {
    Keccak::new().with_backend(Batch { messages, digests });
}

struct Batch<'a, I> {
    messages: I,
    digests: &'a mut [Digest],
}

impl<M: AsRef<[u8]>, I: Iterator<Item = M>> BackendClosure for Batch<'_, I> {
    #[inline]
    fn call_once<B: Backend>(mut self) {
        let permute = B::get_par_f1600();
        let mut states = ParState1600::<B>::default();
        let mut group = Vec::with_capacity(states.len());
        for digests in self.digests.chunks_mut(states.len()) {
            group.clear();
            group.extend(self.messages.by_ref().take(digests.len()));
            states.fill([0; 25]);
            let longest = group.iter().map(|message| message.as_ref().len()).max().unwrap_or(0);
            for offset in (0..=longest).step_by(RATE) {
                for (state, message) in states.iter_mut().zip(&group) {
                    if let Some(rest) = message.as_ref().get(offset..) {
                        absorb(state, rest);
                    }
                }
                permute(&mut states);
                for ((state, message), digest) in states.iter().zip(&group).zip(&mut *digests) {
                    if (offset..offset + RATE).contains(&message.as_ref().len()) {
                        squeeze(state, digest);
                    }
                }
            }
        }
    }
}

/// XORs in the next block of `rest`, padded with `06 00 … 80` if it is the last.
#[inline(always)]
fn absorb(state: &mut State1600, rest: &[u8]) {
    let (words, tail) = rest[..rest.len().min(RATE)].as_chunks();
    for (lane, word) in state.iter_mut().zip(words) {
        *lane ^= u64::from_le_bytes(*word);
    }
    if rest.len() < RATE {
        state[words.len()] ^= tail.iter().rfold(0x06, |word, &byte| word << 8 | u64::from(byte));
        state[RATE / 8 - 1] ^= 0x80 << 56;
    }
}

#[inline(always)]
fn squeeze(state: &State1600, digest: &mut Digest) {
    for (bytes, lane) in digest.0.as_chunks_mut().0.iter_mut().zip(state) {
        *bytes = lane.to_le_bytes();
    }
}
