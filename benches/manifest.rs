//! Entry hashes and their manifest, against the bare Keccak permutations that they need.

use std::hint::black_box;

use astp_context::{
    Capture, Entry, EntryType, Manifest, Posture, SideChannel, Timestamp, Uuid, Verifiability,
    entry_hashes,
};
use benches::{Bench, Target::Within, compare, on_threads};
use encoding::sha3;
use keccak::{Backend, BackendClosure, Keccak, ParState1600};
use rayon::prelude::*;

const ENTRIES: usize = 1_000_000;
const RATE: usize = 136;

/// This many permutations, as many at once as the processor allows.
struct Permutations(usize);

impl BackendClosure for Permutations {
    fn call_once<B: Backend>(self) {
        let (permute, mut states) = (B::get_par_f1600(), ParState1600::<B>::default());
        let mut others = states.clone();
        // Two sets in turn, so that no permutation waits for the stores of the one before.
        for _ in 0..self.0.div_ceil(2 * states.len()) {
            permute(black_box(&mut states));
            permute(black_box(&mut others));
        }
    }
}

fn entry(n: usize, provided_at: Timestamp) -> Entry {
    let hash = sha3(n.to_be_bytes());
    Entry {
        entry_id: Uuid::from_bytes(hash.0.as_chunks().0[0]),
        episode_id: Uuid::nil(),
        entry_type: EntryType::ToolOutput,
        provided_to: "agent".into(),
        provided_at,
        provided_before_sequence_index: Some(n as u64),
        capture: Capture::Captured {
            content_hash: hash.into(),
            salted: true,
            verifiability: Verifiability::Verifiable,
        },
        media_type: Some("text/plain".into()),
        source_version_hash: None,
        resolves: None,
        side: SideChannel::default(),
    }
}

fn main() -> anyhow::Result<()> {
    let (mut bench, time) = (Bench::from_args(), "2026-01-01T00:00:00Z".parse()?);
    let entries = Vec::from_iter((0..ENTRIES).map(|n| entry(n, time)));
    let manifest = || {
        entry_hashes(Uuid::nil(), &entries)
            .map(|hashes| Manifest::of(Posture::None, &hashes).hash())
    };
    manifest()?;
    // Each entry's own blocks, its leaf, and one interior node.
    let needed = ENTRIES * (entries[0].preimage(None).as_ref().len() / RATE + 1 + 2);
    for (threads, name) in [(1, "one thread"), (2, "two threads")] {
        let share = |_| Keccak::new().with_backend(Permutations(needed / threads));
        let bare = bench.time(&format!("permutations, {name}"), || {
            on_threads(threads, || (0..threads).into_par_iter().for_each(share))
        });
        let ours = bench.time(&format!("manifest, {name}"), || on_threads(threads, manifest));
        compare(
            &format!("Entry hashes and manifest, 1M entries, {name}"),
            ours,
            "the bare four-way permutations",
            bare,
            Within(1.6),
        );
    }
    Ok(())
}
