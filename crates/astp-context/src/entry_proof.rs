//! `ctxseal-entry-proof/1`: one entry, proven up to the Episode root (§9.2).

use astp_core::anchor::Logged;
use astp_core::witness;
use encoding::Uuid;
use serde::{Deserialize, Serialize};

use crate::{
    ContextTreeRoot, Entry, EntryHash, Findings, HashedTombstone, Inclusion, Manifest, Member,
    Salt, Seal, Violation, commit,
};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-entry-proof/1",
    }
}

/// One entry and its path to the Episode root. It discloses no other entry, bar the hash of one
/// that it resolves.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EntryProof {
    format: Format,
    /// The episode.
    pub episode_id: Uuid,
    /// The episode's author, who may not witness it (G-12). No hash covers this.
    pub authored_by: Option<String>,
    /// The episode's seal.
    pub seal: Seal,
    /// The entry.
    pub entry: Entry,
    /// The hash of the entry that it resolves.
    pub resolves_entry_hash: Option<EntryHash>,
    /// Its path to the context tree's root.
    pub proof: Inclusion,
    /// Its salt, if disclosed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub salt: Option<Salt>,
    /// Its content, if disclosed; base64 in JSON.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "astp_core::as_base64")]
    pub content: Option<Vec<u8>>,
    /// Its tombstone, if erased.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tombstone: Option<HashedTombstone>,
    /// The witnesses of the Episode root.
    #[serde(default)]
    pub witnesses: Vec<witness::Record>,
    /// Its place in a transparency log. [`Self::check`] does not read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Logged>,
}

impl EntryProof {
    /// The value of the `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// A proof that discloses `entry` and nothing more.
    pub fn new(seal: Seal, entry: Entry, proof: Inclusion) -> Self {
        Self {
            format: Format::V1,
            episode_id: entry.episode_id,
            authored_by: None,
            seal,
            entry,
            resolves_entry_hash: None,
            proof,
            salt: None,
            content: None,
            tombstone: None,
            witnesses: Vec::new(),
            log: None,
        }
    }

    /// Recomputes every hash from the entry, or from its content, up to the Episode root.
    pub fn check(&self) -> Findings {
        let (seal, entry, proof) = (&self.seal, &self.entry, &self.proof);
        let mut findings = Findings::new();
        entry.check(self.episode_id, &mut findings);
        findings.require(
            entry.resolves.is_some() == self.resolves_entry_hash.is_some(),
            Violation::BadResolution(entry.entry_id),
        );
        self.check_disclosures(&mut findings);
        let subject = seal.subject(self.episode_id, self.authored_by.as_deref());
        findings.check_witnesses(Some(subject), &self.witnesses);

        let entry_hash = findings.compare(
            Member::EntryHash,
            proof.entry_hash,
            entry.hash(self.resolves_entry_hash),
        );
        findings.entry_hashes.push(entry_hash);
        self.check_erasure(entry_hash, &mut findings);

        // A path alone does not bind the tree's size.
        findings.compare_count("leaf_count", Some(proof.leaf_count), seal.context_entry_count);
        let Some(reached) =
            findings.note(proof.nodes(entry_hash)).and_then(|mut nodes| nodes.pop())
        else {
            return findings;
        };
        let root = findings.compare(
            Member::ContextTreeRoot,
            proof.context_tree_root,
            ContextTreeRoot(reached),
        );
        let manifest = Manifest {
            posture: seal.capture_posture,
            count: seal.context_entry_count,
            root: Some(root),
        };
        let manifest_hash = findings.compare(
            Member::ContextManifestHash,
            seal.context_manifest_hash,
            manifest.hash(),
        );
        seal.check_root(self.episode_id, seal.spine_root, manifest_hash, &mut findings);
        findings
    }

    fn check_disclosures(&self, findings: &mut Findings) {
        let capture = self.entry.capture;
        findings.require(self.salt.is_none() || capture.salted(), Violation::Unexpected("salt"));
        let Some(content) = &self.content else { return };
        if capture.salted() && self.salt.is_none() {
            findings.fail(Violation::Missing("salt"));
        } else if let Some(computed) = findings.note(commit(self.salt.as_ref(), content)) {
            findings.compare(Member::ContentHash, capture.content_hash(), computed);
        }
    }

    fn check_erasure(&self, entry_hash: EntryHash, findings: &mut Findings) {
        let entry = &self.entry;
        if entry.is_erased() {
            findings.require(
                self.salt.is_none() && self.content.is_none(),
                Violation::HalfErased(entry.entry_id),
            );
            findings.require(self.tombstone.is_some(), Violation::MissingTombstone(entry.entry_id));
        }
        if let Some(HashedTombstone { tombstone, tombstone_hash }) = &self.tombstone {
            findings.require(
                tombstone.witnesses(entry.episode_id, &entry.outline(), entry_hash),
                Violation::StrayTombstone(tombstone.tombstone_id),
            );
            findings.compare(Member::TombstoneHash, *tombstone_hash, tombstone.hash());
        }
    }
}
