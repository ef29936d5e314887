//! The verdict on an `astp-proof-of-record/1`.

use astp_context::{Findings, Member, Outline, ProofOfRecord};
use encoding::{Digest, Uuid};

use crate::{
    Error, Expectations, Verdict,
    episode::{self, entries, ids},
    expectations::Content,
    log::{self, Shown},
    order::Inputs,
    pointers::under,
    records,
    verdict::count,
};

pub(crate) fn check(
    proof: &ProofOfRecord,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    report(proof, &proof.check(), expectations, verdict)
}

/// Says what `findings` mean. The entries are its outlines, since `proof` may no longer hold them.
pub(crate) fn report(
    proof: &ProofOfRecord,
    findings: &Findings,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let all = findings.outlines();
    judge(proof, findings, expectations, verdict);
    if let Some(content) = expectations.content {
        open(proof, all, content, verdict)?;
    } else if all.iter().any(|entry| entry.capture.content_hash().is_some()) {
        verdict.skip("content", "content: a proof of record holds commitments, not the bytes");
    }
    Ok(())
}

/// All of the verdict that does not concern content.
pub(crate) fn judge(
    proof: &ProofOfRecord,
    findings: &Findings,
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
        report_messages(proof, all, verdict);
        report_limits(proof, all, verdict);
    }
    verdict.not_covered(not_covered(proof, all));
    if expectations.explain {
        explain(proof, findings, verdict);
    }
}

/// Names every entry, plain segment and signal whose hash `content` gives without a salt.
fn open(
    proof: &ProofOfRecord,
    all: &[Outline],
    content: Content,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let plain = content.commit(None)?;
    let opened = ids(all
        .iter()
        .filter(|entry| !entry.capture.salted() && entry.capture.content_hash() == Some(plain)));
    let (written, node_ids) = written_as(proof, content.plain_hash()?);
    let names = Vec::from_iter(opened.iter().map(|id| format!("entry {id}")).chain(written));

    let mut salted = all.iter().filter(|entry| entry.capture.salted()).peekable();
    let messages = message_count(proof);
    let any_is_salted = salted.peek().is_some() || messages > 0;
    let a_salt_remains =
        salted.any(|entry| !entry.is_erased) || messages > proof.message_tombstones().count();
    if !names.is_empty() {
        let message = format!("the content given is that of {}", names.join(", "));
        let finding = verdict.pass("content_matches", message);
        (finding.entries, finding.messages) = (opened, node_ids);
    } else if a_salt_remains {
        let message = "the content given matches nothing unsalted, and a salt is needed to try the \
                       rest; ask for `ctxseal prove ID --salt`";
        verdict.unmet("salt_needed", message);
    } else if any_is_salted {
        let message = "the content given matches nothing unsalted, and erasure destroyed the salts \
                       needed to try the rest";
        verdict.unmet("salt_needed", message);
    } else {
        verdict.unmet("content_mismatch", "the content given matches nothing in this proof");
    }
    Ok(())
}

/// How many messages the episode is known to have, even if their payloads were left out.
pub(crate) fn message_count(proof: &ProofOfRecord) -> usize {
    let segments = proof.stored.iter().flat_map(|stored| &stored.segments);
    segments.filter(|segment| segment.is_message()).count().max(proof.messages.len())
}

/// The names of the plain segments and signals with this hash, and the ids of those that have one.
pub(crate) fn written_as(proof: &ProofOfRecord, hash: Digest) -> (Vec<String>, Vec<Uuid>) {
    let Some(stored) = &proof.stored else { return Default::default() };
    let mut segments = Vec::from_iter(
        stored.segments.iter().filter(|own| own.content_hash == hash && !own.is_message()),
    );
    segments.sort_by_key(|segment| segment.position());
    let (mut names, mut node_ids) = (Vec::new(), Vec::new());
    for segment in segments {
        // Older seals bind neither a segment's id nor its index.
        match (proof.seal.spine_algorithm_version, segment.position(), segment.node_id()) {
            (2.., Some(index), Some(id)) => {
                names.push(format!("segment {index} ({id})"));
                node_ids.push(id);
            }
            _ => names.push("a segment".into()),
        }
    }
    let has_sets = proof.seal.episode_root_hash.is_some();
    if has_sets && stored.excluded_content_hashes.contains(&hash) {
        names.push("an ephemeral segment".into());
    }
    if (has_sets || proof.seal.ordering_version == 1)
        && stored.signal_content_hashes.contains(&hash)
    {
        names.push("a signal".into());
    }
    (names, node_ids)
}

/// What the messages bind, and what is left unbound without them.
fn report_messages(proof: &ProofOfRecord, all: &[Outline], verdict: &mut Verdict) {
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
    let mut erased = Vec::from_iter(proof.message_tombstones().map(|own| own.message_id));
    erased.sort_unstable();
    if !erased.is_empty() {
        let messages = count(erased.len(), "message", "messages");
        let message = format!("{messages} erased and witnessed by a chained tombstone");
        verdict.pass("erasure_witnessed", message).messages = erased;
    }

    let groups = Inputs::of(all, &proof.messages);
    let tied = groups.iter().flat_map(Inputs::runs).filter(|run| run.len() > 1);
    let tied: usize = tied.map(<[_]>::len).sum();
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
        verdict.pass(
            "audit_chain",
            format_args!(
                "the audit chain is unbroken ({})",
                count(audit.len(), "record", "records")
            ),
        );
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

fn not_covered(proof: &ProofOfRecord, all: &[Outline]) -> Vec<String> {
    let (seal, full) = (&proof.seal, proof.stored.is_some());
    let version = seal.spine_algorithm_version;
    let mut fields = under("", &["protocol_version", "authored_by", "title", "notes"]);
    fields.extend(under("/seal", &["sealed_at", "closed_at"]));
    if !full {
        fields.extend(under("/seal", &["leaf_count"]));
        if version == 3 {
            fields.extend(under("/seal", &["capture_posture", "context_entry_count"]));
        }
    } else if version == 3 {
        fields.extend(under("/stored/context_entries/*", &episode::side_channel(all)));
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
            fields.extend(under("/stored", &["excluded_content_hashes"]));
            // Under ordering version 1 the signals are leaves of the spine.
            if seal.ordering_version != 1 {
                fields.extend(under("/stored", &["signal_content_hashes"]));
            }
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
