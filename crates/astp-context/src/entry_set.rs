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
    EntrySet::of(episode_id, entries).hashes()
}

/// An episode's entries, checked and hashed a run at a time. It keeps 48 bytes of most.
#[derive(Debug, Clone, Default)]
pub struct EntrySet {
    ids: Vec<Uuid>,
    /// That of an entry which resolves another is not yet final.
    hashes: Vec<EntryHash>,
    resolvable: HashMap<Uuid, EntryHash>,
    /// The entries that resolve another, by their position.
    resolving: Vec<(usize, Entry)>,
    violations: Vec<Violation>,
}

impl EntrySet {
    /// A run of the entries of `episode_id`.
    pub fn of(episode_id: Uuid, entries: &[Entry]) -> Self {
        let digests = sha3_batch(entries, |entry| entry.preimage(None));
        let mut set =
            Self { hashes: digests.into_iter().map(EntryHash).collect(), ..Self::default() };
        let mut findings = Findings::new();
        for (position, entry) in entries.iter().enumerate() {
            entry.check(episode_id, &mut findings);
            set.ids.push(entry.entry_id);
            if entry.is_resolvable() {
                set.resolvable.insert(entry.entry_id, set.hashes[position]);
            }
            if entry.resolves.is_some() {
                set.resolving.push((position, entry.clone()));
            }
        }
        Self { violations: findings.violations().to_vec(), ..set }
    }

    /// Adds the run that follows.
    pub fn append(&mut self, next: Self) {
        let moved = |(position, entry)| (self.ids.len() + position, entry);
        self.resolving.extend(next.resolving.into_iter().map(moved));
        self.ids.extend(next.ids);
        self.hashes.extend(next.hashes);
        self.resolvable.extend(next.resolvable);
        self.violations.extend(next.violations);
    }

    /// The hash of each entry, in order, or the first rule that they break.
    pub fn hashes(self) -> Result<Vec<EntryHash>, Violation> {
        let mut findings = Findings::new();
        let hashes = self.checked_hashes(&mut findings);
        findings.violations().first().cloned().map_or(Ok(hashes), Err)
    }

    pub(crate) fn checked_hashes(mut self, findings: &mut Findings) -> Vec<EntryHash> {
        self.violations.into_iter().for_each(|violation| findings.fail(violation));
        self.ids.sort_unstable_by_key(Uuid::as_u128);
        for repeats in self.ids.chunk_by(Uuid::eq).filter(|run| run.len() > 1) {
            findings.fail(Violation::DuplicateEntry(repeats[0]));
        }
        for (position, entry) in self.resolving {
            match entry.resolves.and_then(|target| self.resolvable.get(&target)) {
                Some(&resolved) => self.hashes[position] = entry.hash(Some(resolved)),
                None => findings.fail(Violation::BadResolution(entry.entry_id)),
            }
        }
        self.hashes
    }
}
