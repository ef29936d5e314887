use astp_core::witness::{self, Invalid, Subject, Valid};
use encoding::Digest;

use crate::{EntryHash, Outline, Violation};

encoding::vocabulary! {
    /// A hash that a document states and a verifier recomputes, by its JSON name.
    Member {
        ContentHash = "content_hash",
        EntryHash = "entry_hash",
        TombstoneHash = "tombstone_hash",
        ContextTreeRoot = "context_tree_root",
        ContextManifestHash = "context_manifest_hash",
        SpineRoot = "spine_root",
        SignalManifestHash = "signal_manifest_hash",
        StructuralManifestHash = "structural_manifest_hash",
        ExclusionHash = "exclusion_hash",
        EpisodeRootHash = "episode_root_hash",
        TextHash = "text_hash",
        MessageHash = "message_hash",
        LeafHash = "leaf_hash",
        PlaceHash = "place_hash",
    }
}

/// What recomputing a document found. Only a checker builds one.
#[derive(Debug, Clone)]
#[must_use]
pub struct Findings {
    reproduced: Vec<(Member, Digest)>,
    violations: Vec<Violation>,
    pub(crate) entry_hashes: Vec<EntryHash>,
    pub(crate) outlines: Vec<Outline>,
    pub(crate) annotation_is_admissible: Option<bool>,
    subject: Option<Subject>,
    witnesses: Vec<Valid>,
}

impl Findings {
    pub(crate) fn new() -> Self {
        let (reproduced, violations, entry_hashes, subject, witnesses) = Default::default();
        Self {
            reproduced,
            violations,
            entry_hashes,
            outlines: Vec::new(),
            annotation_is_admissible: None,
            subject,
            witnesses,
        }
    }

    /// The hashes that were recomputed and found equal to the stated ones.
    pub fn reproduced(&self) -> &[(Member, Digest)] {
        &self.reproduced
    }

    /// Every rule that the document breaks.
    pub fn violations(&self) -> &[Violation] {
        &self.violations
    }

    /// The hash of each entry, in the document's order, where all could be computed.
    pub fn entry_hashes(&self) -> &[EntryHash] {
        &self.entry_hashes
    }

    /// The outline of each entry that a proof of record's seal binds, in the document's order.
    pub fn outlines(&self) -> &[Outline] {
        &self.outlines
    }

    /// Whether `resolved_signal_order` was admissible, where a seal has one that applies (§5.8.1).
    pub fn annotation_is_admissible(&self) -> Option<bool> {
        self.annotation_is_admissible
    }

    /// The outermost hash of an intact document: its Episode root, or the spine root of a seal too
    /// old to have one. `None` if any rule is broken.
    ///
    /// Anyone can make an intact document, so compare this with a root you have reason to trust.
    pub fn intact_root(&self) -> Option<Digest> {
        let find = |member| {
            self.reproduced.iter().find(|(name, _)| *name == member).map(|(_, hash)| *hash)
        };
        find(Member::EpisodeRootHash)
            .or(find(Member::SpineRoot))
            .filter(|_| self.violations.is_empty())
    }

    /// What a witness of an intact document signs. `None` if any rule is broken, or if the episode's
    /// id is no UUID.
    pub fn subject(&self) -> Option<&Subject> {
        self.subject.as_ref().filter(|_| self.violations.is_empty())
    }

    /// The witnesses of an intact document. Empty if any rule is broken.
    pub fn witnesses(&self) -> &[Valid] {
        if self.violations.is_empty() { &self.witnesses } else { &[] }
    }

    /// Checks `records` against the seal as stated, which the rest of a check must reproduce.
    pub(crate) fn check_witnesses(
        &mut self,
        subject: Option<Subject>,
        records: &[witness::Record],
    ) {
        for (index, record) in records.iter().enumerate() {
            match subject.as_ref().ok_or(Invalid::Foreign).and_then(|subject| record.check(subject))
            {
                Ok(valid) => self.witnesses.push(valid),
                Err(why) => self.fail(Violation::Witness(index, why)),
            }
        }
        self.subject = subject;
    }

    pub(crate) fn fail(&mut self, violation: Violation) {
        self.violations.push(violation);
    }

    pub(crate) fn require(&mut self, holds: bool, otherwise: Violation) {
        if !holds {
            self.fail(otherwise);
        }
    }

    pub(crate) fn note<T>(&mut self, result: Result<T, impl Into<Violation>>) -> Option<T> {
        result.map_err(|violation| self.fail(violation.into())).ok()
    }

    /// Compares `computed` with `stated`, and passes it on to the next step.
    pub(crate) fn compare<H: Into<Digest> + Copy>(
        &mut self,
        member: Member,
        stated: impl Into<Option<H>>,
        computed: H,
    ) -> H {
        match stated.into().map(H::into) {
            Some(stated) if stated == computed.into() => self.reproduced.push((member, stated)),
            Some(stated) => {
                self.fail(Violation::Mismatch { member, stated, computed: computed.into() })
            }
            None => self.fail(Violation::Missing(member.as_str())),
        }
        computed
    }

    pub(crate) fn compare_count(&mut self, member: &'static str, stated: Option<u64>, actual: u64) {
        if let Some(stated) = stated {
            self.require(stated == actual, Violation::Count { member, stated, actual });
        }
    }
}
