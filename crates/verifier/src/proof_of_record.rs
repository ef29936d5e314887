//! The verdict on an `astp-proof-of-record/1`.

use astp_context::{Episode, Findings, Member, Opening, Outline, Places, ProofOfRecord};
use encoding::sha3;

use crate::{
    Error, Expectations, Verdict,
    contexts::{self, Disclosed},
    episode::{self, entries, ids},
    find_copy,
    log::{self, Shown},
    not_covered,
    order::{self, InputRun, Ties},
    records,
    words::count,
};

/// Says what `findings` mean. The entries are its outlines, since `proof` may no longer hold them.
pub(crate) fn check(
    proof: &ProofOfRecord,
    findings: &Findings,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let all = findings.outlines();
    judge(proof, findings, &[], expectations, verdict);
    if let Some(content) = expectations.content {
        find_copy::in_record(proof, all, content, verdict)?;
    } else if all.iter().any(|entry| entry.capture.content_hash().is_some()) {
        verdict.skip("content", "content: a proof of record holds commitments, not the bytes");
    }
    Ok(())
}

/// All of the verdict but for the reader's copy. The `openings` were checked with the proof.
pub(crate) fn judge(
    proof: &ProofOfRecord,
    findings: &Findings,
    openings: &[Opening],
    expectations: &Expectations,
    verdict: &mut Verdict,
) {
    let all = findings.outlines();
    episode::report(findings, expectations, verdict);
    match findings.annotation_is_admissible() {
        Some(true) => {
            verdict.pass("signal_order", "`resolved_signal_order` is admissible (§5.8.1)");
        }
        Some(false) => {
            let message = "`resolved_signal_order` is inadmissible, and was ignored (§5.8.1)";
            verdict.warn("signal_order_ignored", message);
        }
        None => {}
    }
    let is_logged = log::check(&Shown::record(proof, all), expectations, verdict);
    if verdict.intact() {
        report_erasures(proof, all, is_logged, verdict);
        let places = Places::new(&proof.places).unwrap_or_default();
        report_messages(proof, verdict);
        report_order(&order::runs(all, &proof.messages, &places, Ties::ById), verdict);
        contexts::report_episode(&proof.messages, &Disclosed::new(&places, openings), verdict);
        contexts::report_unknown(replies_without_context(proof), verdict);
        report_limits(proof, all, verdict);
    }
    verdict.not_covered(not_covered::in_record(proof, all));
    if expectations.explain {
        explain(proof, findings, verdict);
    }
}

/// What the messages bind, and what is left unbound without them.
fn report_messages(proof: &ProofOfRecord, verdict: &mut Verdict) {
    let mut segments = proof.stored.iter().flat_map(|stored| &stored.segments);
    if !proof.messages.is_empty() {
        let messages = count(proof.messages.len(), "message", "messages");
        let message = format!("{messages}: author, time and order of inputs are as sealed");
        verdict.pass("messages", message);
    } else if segments.any(|segment| segment.is_message()) {
        let message =
            "the episode has messages, but their authors and times were left out of this file";
        verdict.warn("messages_absent", message);
    }
    let mut erased =
        Vec::from_iter(proof.message_tombstones().map(|tombstone| tombstone.message_id));
    erased.sort_unstable();
    if !erased.is_empty() {
        let messages = count(erased.len(), "message", "messages");
        let message = format!("{messages} erased and witnessed by a chained tombstone");
        verdict.pass("erasure_witnessed", message).messages = erased;
    }
    let unlisted = proof.unlisted_asides();
    if unlisted > 0 {
        let asides = count(unlisted, "working note or signal", "working notes or signals");
        verdict.skip("author", format_args!("who wrote {asides}, and when: only a hash is here"));
    }
}

/// How many replies do not say what they had before them.
pub(crate) fn replies_without_context(proof: &ProofOfRecord) -> usize {
    let closing = sha3(Episode::CLOSING_SEGMENT);
    let segments = proof.stored.iter().flat_map(|stored| &stored.segments);
    let replies = segments.filter(|segment| segment.content_hash != closing).count();
    replies.saturating_sub(proof.messages.iter().filter_map(|message| message.call()).count())
}

fn report_order(runs: &[InputRun], verdict: &mut Verdict) {
    let tied: usize = runs.iter().filter(|run| run.is_tied).map(|run| run.positions.len()).sum();
    if tied > 0 {
        let message = format!(
            "the order of {tied} entries: each shares its time and position with another, and no \
             hash binds which came first"
        );
        verdict.skip("unsealed_order", message);
    }
}

fn report_erasures(proof: &ProofOfRecord, all: &[Outline], is_logged: bool, verdict: &mut Verdict) {
    if let Some(audit) = &proof.audit {
        let records = count(audit.len(), "record", "records");
        verdict.pass("audit_chain", format_args!("the audit chain is unbroken ({records})"));
        let unkeyed = if is_logged { "audit records" } else { "audit records and tombstones" };
        let message = format!(
            "{unkeyed} are unkeyed and outside the root: intact but not trusted, and a chain cut \
             short still verifies"
        );
        verdict.skip("unkeyed_records", message);
        records::report_clock_resets(audit, verdict);
    }
    let erased = ids(all.iter().filter(|entry| entry.is_erased));
    let number = entries(erased.len());
    if erased.is_empty() {
        return;
    }
    if proof.codicils.is_some() {
        let message = format!("{number} erased and witnessed by a chained tombstone");
        verdict.pass("erasure_witnessed", message).entries = erased;
    } else {
        let message = format!("{number} marked erased, but this file carries no tombstones");
        verdict.warn("erasure_unwitnessed", message).entries = erased;
    }
}

fn report_limits(proof: &ProofOfRecord, all: &[Outline], verdict: &mut Verdict) {
    let seal = &proof.seal;
    episode::report_gaps(all, verdict);
    match (&proof.stored, seal.capture_posture) {
        (None, _) => {
            let message = "segments and entries: the attested profile withholds them, so the \
                           root's components are as stated";
            verdict.skip("stored_nodes", message);
        }
        (Some(_), Some(posture)) => episode::report_posture(posture, verdict),
        (Some(stored), None) if !stored.context_entries.is_empty() => {
            let message =
                "the file lists context entries, but a seal of this version does not bind them";
            verdict.warn("entries_not_sealed", message);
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

fn explain(proof: &ProofOfRecord, findings: &Findings, verdict: &mut Verdict) {
    for (entry, hash) in findings.outlines().iter().zip(findings.entry_hashes()) {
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
