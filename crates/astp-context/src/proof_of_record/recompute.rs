//! Rebuilding a seal from what its document holds (§9.3).

use astp_core::{
    Components, ExclusionHash, SignalManifestHash, StructuralManifestHash, legacy,
    protocol::SpineRoot, spine_root, witness::Subject,
};
use encoding::Uuid;

use super::{Profile, ProofOfRecord, Stored, StoredSegment};
use crate::{
    EntrySet, Findings, Manifest, ManifestHash, Member, Outlines, Violation, preimage_v3,
    seal::foreign_segments,
};

impl ProofOfRecord {
    /// Recomputes every hash that the profile allows, and checks every rule.
    pub fn check(&self) -> Findings {
        self.check_after(Outlines::default())
    }

    /// As [`Self::check`], for a record whose first entries were taken out as it was read.
    pub fn check_after(&self, mut entries: Outlines) -> Findings {
        let held = self.stored.as_ref().map_or(&[][..], |stored| &stored.context_entries);
        entries.append(Outlines::of(self.episode_id.parse().unwrap_or_default(), held));
        let mut findings = Findings::new();
        if let Some(version) = findings.note(self.seal.version()) {
            self.check_members(version, &mut findings);
            let finished = if version < 2 {
                self.check_legacy(version, &mut findings)
            } else {
                self.check_current(version, entries.set, &mut findings)
            };
            findings.note(finished);
        }
        self.check_messages(&entries.each, &mut findings);
        self.check_contexts(&entries.each, &mut findings);
        let sealed = if self.binds_entries() { entries.each } else { Vec::new() };
        self.check_codicils(&sealed, &mut findings);
        findings.outlines = sealed;
        findings.check_witnesses(self.subject(), &self.witnesses);
        findings
    }

    /// The outermost hash and its version (§16.4.2). Seal versions 0 and 1 share one Episode root.
    fn subject(&self) -> Option<Subject> {
        let seal = &self.seal;
        let stored_leaves = self.stored.as_ref().map(|stored| stored.segments.len() as u64);
        Some(Subject {
            episode_id: self.episode_id.parse().ok()?,
            root: seal.episode_root_hash.map_or(seal.spine_root.0, |root| root.0),
            root_version: seal.spine_algorithm_version.max(seal.episode_root_hash.is_some().into()),
            leaf_count: seal.leaf_count.or(stored_leaves).unwrap_or(0),
            authored_by: self.authored_by.clone(),
        })
    }

    /// Refuses a member that nothing would check, since a reader would take it for checked.
    fn check_members(&self, version: u64, findings: &mut Findings) {
        let (seal, full) = (&self.seal, self.profile == Profile::Full);
        for (member, present, allowed) in [
            ("stored", self.stored.is_some(), full),
            ("messages", !self.messages.is_empty(), full && version == 3),
            ("codicils", self.codicils.is_some(), full),
            ("audit", self.audit.is_some(), full),
            ("structural_manifest_hash", seal.structural_manifest_hash.is_some(), version >= 2),
            ("context_manifest_hash", seal.context_manifest_hash.is_some(), version == 3),
            ("capture_posture", seal.capture_posture.is_some(), version == 3),
            ("context_entry_count", seal.context_entry_count.is_some(), version == 3),
        ] {
            findings.require(allowed || !present, Violation::Unexpected(member));
        }
        findings.require(!full || self.stored.is_some(), Violation::Missing("stored"));
        if let (Some(sealed), Some(closed)) = (seal.sealed_at, seal.closed_at) {
            findings.require(closed <= sealed, Violation::SealedBeforeClosed);
        }
        if let Some(stored) = &self.stored {
            findings.compare_count("leaf_count", seal.leaf_count, stored.segments.len() as u64);
        }
    }

    /// Versions 2 and 3 (§5.7).
    fn check_current(
        &self,
        version: u64,
        entries: EntrySet,
        findings: &mut Findings,
    ) -> Result<(), Violation> {
        let seal = &self.seal;
        let episode_id = self.episode_id.parse().or(Err(Violation::Missing("episode_id")))?;
        let manifest_hash = (version == 3).then(|| self.manifest_hash(entries, findings));
        let manifest_hash = manifest_hash.map(|hash| findings.note(hash));
        let components = match &self.stored {
            Some(stored) => self.recomputed_components(episode_id, stored, findings)?,
            None => Components {
                episode_id,
                spine_root: seal.spine_root,
                signal_manifest_hash: stated(
                    seal.signal_manifest_hash,
                    Member::SignalManifestHash,
                )?,
                structural_manifest_hash: stated(
                    seal.structural_manifest_hash,
                    Member::StructuralManifestHash,
                )?,
                exclusion_hash: stated(seal.exclusion_hash, Member::ExclusionHash)?,
            },
        };
        let root = match manifest_hash {
            None => components.root_v2(),
            Some(Some(manifest_hash)) => preimage_v3(&components, manifest_hash).finish(),
            Some(None) => return Ok(()),
        };
        findings.compare(Member::EpisodeRootHash, seal.episode_root_hash, root);
        Ok(())
    }

    fn recomputed_components(
        &self,
        episode_id: Uuid,
        stored: &Stored,
        findings: &mut Findings,
    ) -> Result<Components, Violation> {
        let seal = &self.seal;
        let signals = SignalManifestHash::of(&stored.signal_content_hashes);
        let structure = StructuralManifestHash::of(&stored.structural_member_hashes);
        let exclusions = ExclusionHash::of(&stored.excluded_content_hashes);
        let signal_manifest_hash =
            findings.compare(Member::SignalManifestHash, seal.signal_manifest_hash, signals);
        let structural_manifest_hash = findings.compare(
            Member::StructuralManifestHash,
            seal.structural_manifest_hash,
            structure,
        );
        let exclusion_hash =
            findings.compare(Member::ExclusionHash, seal.exclusion_hash, exclusions);

        let segments: Option<Vec<_>> = stored.segments.iter().map(StoredSegment::whole).collect();
        let segments = segments
            .ok_or(Violation::Missing("node_id, node_type, schema_version or sequence_index"))?;
        findings.require(
            stored.segments.iter().all(|segment| segment.leaf_index.is_none()),
            Violation::Unexpected("leaf_index"),
        );
        foreign_segments(episode_id, &segments).for_each(|violation| findings.fail(violation));
        let spine_root =
            findings.compare(Member::SpineRoot, seal.spine_root, spine_root(&segments)?);
        Ok(Components {
            episode_id,
            spine_root,
            signal_manifest_hash,
            structural_manifest_hash,
            exclusion_hash,
        })
    }

    fn manifest_hash(
        &self,
        entries: EntrySet,
        findings: &mut Findings,
    ) -> Result<ManifestHash, Violation> {
        let seal = &self.seal;
        let posture = seal.capture_posture.ok_or(Violation::MissingPosture);
        if self.stored.is_none() {
            return posture.and(stated(seal.context_manifest_hash, Member::ContextManifestHash));
        }
        findings.entry_hashes = entries.checked_hashes(findings);
        let manifest = Manifest::of(posture?, &findings.entry_hashes);
        findings.compare_count("context_entry_count", seal.context_entry_count, manifest.count);
        Ok(findings.compare(
            Member::ContextManifestHash,
            seal.context_manifest_hash,
            manifest.hash(),
        ))
    }

    /// Versions 0 and 1 (§5.7.2). The oldest of these seals state only a spine root.
    fn check_legacy(&self, version: u64, findings: &mut Findings) -> Result<(), Violation> {
        let seal = &self.seal;
        let (mut spine, mut signals, mut exclusions) =
            (seal.spine_root, seal.signal_manifest_hash, seal.exclusion_hash);
        if let Some(stored) = &self.stored {
            let reproduced = self.legacy_spine(version, stored, findings)?;
            spine = findings.compare(Member::SpineRoot, seal.spine_root, reproduced);
            let signal_set = legacy::signal_manifest_hash(&stored.signal_content_hashes);
            let exclusion_set = legacy::exclusion_hash(&stored.excluded_content_hashes);
            signals = Some(signals.map_or(signal_set, |stated| {
                findings.compare(Member::SignalManifestHash, stated, signal_set)
            }));
            exclusions = Some(exclusions.map_or(exclusion_set, |stated| {
                findings.compare(Member::ExclusionHash, stated, exclusion_set)
            }));
            if seal.episode_root_hash.is_none() {
                return Ok(());
            }
        }
        let signals = stated(signals, Member::SignalManifestHash)?;
        let exclusions = stated(exclusions, Member::ExclusionHash)?;
        findings.compare(
            Member::EpisodeRootHash,
            seal.episode_root_hash,
            legacy::episode_root(spine, signals, exclusions),
        );
        Ok(())
    }

    fn legacy_spine(
        &self,
        version: u64,
        stored: &Stored,
        findings: &mut Findings,
    ) -> Result<SpineRoot, Violation> {
        let segments: Option<Vec<_>> =
            stored.segments.iter().map(|s| Some((s.position()?, s.content_hash))).collect();
        let segments = segments.ok_or(Violation::Missing("leaf_index"))?;
        let episode_id = self
            .episode_id
            .parse()
            .map_or_else(|_| self.episode_id.clone(), |id: Uuid| id.to_string());
        let episode_id = (version == 1).then_some(&*episode_id);
        let spine = legacy::Spine { episode_id, segments: &segments, signals: &[] };
        if self.seal.ordering_version == 2 {
            return Ok(spine.root()?);
        }
        let order = legacy::Spine { signals: &stored.signal_content_hashes, ..spine }
            .resolve(self.seal.spine_root, stored.resolved_signal_order.as_deref())?;
        findings.annotation_is_admissible = order.annotation_is_admissible;
        findings.require(!order.gave_up, Violation::TooManySignals);
        Ok(order.root)
    }
}

fn stated<H>(hash: Option<H>, member: Member) -> Result<H, Violation> {
    hash.ok_or(Violation::Missing(member.as_str()))
}
