//! The verdict on a `ctxseal-entry-proof/1`.

use astp_context::{EntryProof, Findings, Member};

use crate::{
    Error, Expectations, Verdict,
    content::Content,
    episode,
    log::{self, Shown},
    pointers::under,
    times::Times,
};

pub(crate) fn check(
    proof: &EntryProof,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let findings = proof.check();
    let entry = &proof.entry;
    episode::report(&findings, expectations, verdict);

    let opened = proof.content.is_some() || expectations.content.is_some();
    if let Some(content) = expectations.content {
        open(proof, content, verdict)?;
    } else if !opened && entry.capture.content_hash().is_some() {
        verdict.skip("content", "content: this proof holds the commitment, not the bytes");
    }
    let tombstone = proof.tombstone.as_ref().map(|hashed| hashed.tombstone_hash.0);
    let times = Times::of_turns(&[entry.outline()], &[]);
    let shown = Shown::only(proof.log.as_ref(), &[(entry.entry_id, tombstone)], times);
    let is_logged = log::check(&shown, expectations, verdict);
    if verdict.intact() {
        if entry.is_erased() {
            verdict
                .pass("erasure_witnessed", "the entry is erased and witnessed by its tombstone")
                .entries = vec![entry.entry_id];
        }
        if entry.is_erased() && !is_logged {
            let message = "the tombstone's place in the audit chain: it is unkeyed and outside the \
                           root, so only a log's policy can make it trusted";
            verdict.skip("tombstone_chain", message);
        }
        episode::report_gaps(&[entry.outline()], verdict);
        verdict.skip("stored_nodes", "other entries and the segments: this proof withholds them");
    }

    let mut fields = under("", &["authored_by"]);
    fields.extend(under("/seal", &["sealed_at", "closed_at", "leaf_count"]));
    fields.extend(under("/entry", &episode::side_channel(&[entry.outline()])));
    if entry.resolves.is_some() {
        fields.push("/entry/resolves".into());
    }
    if proof.salt.is_some() && !opened {
        fields.push("/salt".into());
    }
    verdict.not_covered(fields);
    if expectations.explain {
        explain(proof, &findings, verdict);
    }
    Ok(())
}

/// Whether `content` is the entry's. There is no telling without its salt.
pub(crate) fn holds(proof: &EntryProof, content: Content) -> Result<Option<bool>, Error> {
    let capture = proof.entry.capture;
    if capture.salted() && proof.salt.is_none() {
        return Ok(None);
    }
    Ok(Some(Some(content.commit(proof.salt.as_ref())?) == capture.content_hash()))
}

fn open(proof: &EntryProof, content: Content, verdict: &mut Verdict) -> Result<(), Error> {
    let id = proof.entry.entry_id;
    match holds(proof, content)? {
        None => episode::salt_needed("entry", proof.entry.is_erased(), verdict),
        Some(true) => {
            let message = format!("the content given opens the commitment of entry {id}");
            verdict.pass("content_matches", message).entries = vec![id];
        }
        Some(false) => {
            let message = "the content given does not open this entry's commitment";
            verdict.unmet("content_mismatch", message);
        }
    }
    Ok(())
}

fn explain(proof: &EntryProof, findings: &Findings, verdict: &mut Verdict) {
    if let Some(content_hash) = proof.entry.capture.content_hash() {
        verdict.step(Member::ContentHash, content_hash);
    }
    for &entry_hash in findings.entry_hashes() {
        verdict.step(Member::EntryHash, entry_hash);
        verdict.levels(proof.proof.nodes(entry_hash).unwrap_or_default());
    }
    for (member, hash) in findings.reproduced() {
        if matches!(
            member,
            Member::ContextTreeRoot | Member::ContextManifestHash | Member::EpisodeRootHash
        ) {
            verdict.step(member, *hash);
        }
    }
}
