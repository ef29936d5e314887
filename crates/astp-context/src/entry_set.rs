//! The rules that an episode's entries must keep, alone and together.

use std::collections::HashMap;

use encoding::{Uuid, sha3_batch};

use crate::{Capture, Classification, Entry, EntryHash, Findings, Violation};

impl Entry {
    /// Whether a later entry may name this one in `resolves` (§4.8.5).
    pub fn is_resolvable(&self) -> bool {
        self.capture == Capture::DeclaredIncomplete && self.resolves.is_none()
    }

    /// The rules of one entry: its episode, G-41, G-42 and G-43.
    #[inline]
    pub(crate) fn check(&self, episode_id: Uuid, findings: &mut Findings) {
        let (id, side) = (self.entry_id, &self.side);
        let captured = self.capture != Capture::DeclaredIncomplete;
        let low_entropy =
            side.pii_classification.as_deref() == Some(Classification::LowEntropyPersonal.as_str());
        findings.require(self.episode_id == episode_id, Violation::ForeignEntry(id));
        findings.require(!(captured && low_entropy) || self.capture.salted(), Violation::Unsalted);
        if self.is_erased() {
            findings.require(captured, Violation::NothingToErase(id));
            findings.require(
                side.content_ref.is_none() && side.salt_ref.is_none() && side.title.is_none(),
                Violation::HalfErased(id),
            );
        }
    }
}

/// The hash of each of an episode's entries, in order, or the first rule that they break.
pub fn entry_hashes(episode_id: Uuid, entries: &[Entry]) -> Result<Vec<EntryHash>, Violation> {
    let mut findings = Findings::new();
    let hashes = checked_hashes(episode_id, entries, &mut findings);
    findings.violations().first().cloned().map_or(Ok(hashes), Err)
}

pub(crate) fn checked_hashes(
    episode_id: Uuid,
    entries: &[Entry],
    findings: &mut Findings,
) -> Vec<EntryHash> {
    let (mut resolvable, mut resolving) = (HashMap::new(), Vec::new());
    let mut check = || {
        let mut ids = Vec::with_capacity(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            entry.check(episode_id, findings);
            ids.push(entry.entry_id.as_u128());
            if entry.is_resolvable() {
                resolvable.insert(entry.entry_id, index);
            }
            resolving.extend(entry.resolves.map(|target| (index, target)));
        }
        ids.sort_unstable();
        for repeats in ids.chunk_by(u128::eq).filter(|run| run.len() > 1) {
            findings.fail(Violation::DuplicateEntry(Uuid::from_u128(repeats[0])));
        }
    };
    // A resolved entry resolves nothing, so its hash is final after this first pass.
    let hash = || sha3_batch(entries, |entry| entry.preimage(None));
    let digests = match entries.len() {
        #[cfg(feature = "rayon")]
        4096.. => rayon::join(check, hash).1,
        _ => {
            check();
            hash()
        }
    };

    let mut hashes: Vec<_> = digests.into_iter().map(EntryHash).collect();
    for (index, target) in resolving {
        match resolvable.get(&target) {
            Some(&target) => hashes[index] = entries[index].hash(Some(hashes[target])),
            None => findings.fail(Violation::BadResolution(entries[index].entry_id)),
        }
    }
    hashes
}
