//! The verdict on an `astp-proof-of-record/1`.

use astp_context::{Findings, Member, ProofOfRecord};

use crate::{
    Error, Expectations, Verdict,
    episode::{self, SIDE_CHANNEL, entries, ids},
    expectations::Content,
    pointers::under,
    verdict::count,
};

pub(crate) fn check(
    proof: &ProofOfRecord,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let findings = proof.check();
    episode::report(&findings, expectations, verdict);
    if let Some(content) = expectations.content {
        open_an_entry(proof, content, verdict)?;
    } else if proof.sealed_entries().iter().any(|entry| entry.capture.content_hash().is_some()) {
        verdict.skip("content", "content: a proof of record holds commitments, not the bytes");
    }
    if verdict.intact() {
        report_erasures(proof, verdict);
        report_limits(proof, verdict);
    }
    verdict.not_covered(not_covered(proof));
    if expectations.explain {
        explain(proof, &findings, verdict);
    }
    Ok(())
}

fn open_an_entry(
    proof: &ProofOfRecord,
    content: Content,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let (plain, all) = (content.commit(None)?, proof.sealed_entries());
    let opened = ids(all
        .iter()
        .filter(|entry| !entry.capture.salted() && entry.capture.content_hash() == Some(plain)));
    let salted = all.iter().filter(|entry| entry.capture.salted() && !entry.is_erased()).count();
    if !opened.is_empty() {
        let names: Vec<_> = opened.iter().map(ToString::to_string).collect();
        verdict
            .pass(
                "content_matches",
                format_args!(
                    "the content given opens the commitment of entry {}",
                    names.join(", ")
                ),
            )
            .entries = opened;
    } else if salted > 0 {
        let message = "the content given opens no plain commitment, and a salt is needed to try the salted ones; ask for `ctxseal prove ENTRY --salt`";
        verdict.unmet("salt_needed", message);
    } else if all.iter().any(|entry| entry.capture.salted()) {
        verdict.unmet("salt_needed", "the content given opens no plain commitment, and erasure destroyed the salt needed for each other one");
    } else {
        verdict.unmet("content_mismatch", "the content given opens no commitment in this proof");
    }
    Ok(())
}

fn report_erasures(proof: &ProofOfRecord, verdict: &mut Verdict) {
    if let Some(audit) = &proof.audit {
        verdict.pass(
            "audit_chain",
            format_args!(
                "the audit chain is unbroken ({})",
                count(audit.len(), "record", "records")
            ),
        );
        verdict.skip("unkeyed_records", "audit records and tombstones are unkeyed and outside the root: intact, never trusted, and a chain cut short still verifies");
    }
    let erased = ids(proof.sealed_entries().iter().filter(|entry| entry.is_erased()));
    let number = entries(erased.len());
    match &proof.codicils {
        _ if erased.is_empty() => {}
        Some(_) => {
            verdict
                .pass(
                    "erasure_witnessed",
                    format_args!("{number} erased and witnessed by a chained tombstone"),
                )
                .entries = erased
        }
        None => {
            verdict
                .warn(
                    "erasure_unwitnessed",
                    format_args!("{number} marked erased, but this file carries no tombstones"),
                )
                .entries = erased
        }
    }
}

fn report_limits(proof: &ProofOfRecord, verdict: &mut Verdict) {
    let seal = &proof.seal;
    episode::report_gaps(proof.sealed_entries(), verdict);
    match (&proof.stored, seal.capture_posture) {
        (None, _) => drop(verdict.skip("stored_nodes", "segments and entries: the attested profile withholds them, so the root's components are as stated")),
        (Some(_), Some(posture)) => episode::report_posture(posture, verdict),
        (Some(stored), None) if !stored.context_entries.is_empty() => {
            verdict.warn("entries_not_sealed", "the file lists context entries, but a seal of this version does not bind them");
        }
        _ => {}
    }
    if seal.episode_root_hash.is_none() {
        verdict.skip(
            "episode_root_hash",
            "Episode root: this seal predates it, so its outermost hash is the spine root",
        );
    }
}

fn not_covered(proof: &ProofOfRecord) -> Vec<String> {
    let (seal, full) = (&proof.seal, proof.stored.is_some());
    let version = seal.spine_algorithm_version;
    let mut fields = under("", &["protocol_version", "authored_by", "title", "notes"]);
    fields.extend(under("/seal", &["sealed_at", "closed_at"]));
    if !full {
        fields.extend(under(
            "/seal",
            &["leaf_count", "capture_posture", "context_entry_count"]
                [..if version == 3 { 3 } else { 1 }],
        ));
    } else if version == 3 {
        fields.extend(under("/stored/context_entries/*", SIDE_CHANNEL));
    } else {
        fields.extend(under("/stored", &["context_entries"]));
    }
    if full {
        fields.extend(under("/stored", &["resolved_signal_order"]));
        // A stated count is checked, but the reference may leave either out.
        fields.extend(seal.leaf_count.is_none().then(|| "/seal/leaf_count".into()));
        let lacks_its_count = version == 3 && seal.context_entry_count.is_none();
        fields.extend(lacks_its_count.then(|| "/seal/context_entry_count".into()));
    }
    if version < 2 && full {
        // These seals bind only the order of content hashes (§5.6).
        fields.extend(under(
            "/stored/segments/*",
            &[
                "node_id",
                "node_type",
                "schema_version",
                "parent_node_id",
                "leaf_index",
                "sequence_index",
            ],
        ));
        fields.extend(under("/stored", &["structural_member_hashes"]));
        if seal.episode_root_hash.is_none() {
            fields.extend(under(
                "/stored",
                &["excluded_content_hashes", "signal_content_hashes"]
                    [..seal.ordering_version.min(2) as usize],
            ));
        }
    }
    if version == 0 || (version == 1 && !full) {
        fields.extend(under("", &["episode_id"]));
    }
    if version < 2 && !full {
        fields.extend(under("/seal", &["spine_algorithm_version", "ordering_version"]));
    }
    fields
}

fn explain(proof: &ProofOfRecord, findings: &Findings, verdict: &mut Verdict) {
    for (entry, hash) in proof.sealed_entries().iter().zip(findings.entry_hashes()) {
        if let Some(content_hash) = entry.capture.content_hash() {
            verdict.step(format_args!("content_hash of {}", entry.entry_id), content_hash);
        }
        verdict.step(format_args!("entry_hash of {}", entry.entry_id), *hash);
    }
    for (member, hash) in findings.reproduced() {
        if *member == Member::ContextManifestHash
            && let Some(root) = proof.seal.capture_posture.and_then(|posture| {
                astp_context::Manifest::of(posture, findings.entry_hashes()).root
            })
        {
            verdict.step(Member::ContextTreeRoot, root);
        }
        verdict.step(member, *hash);
    }
}
