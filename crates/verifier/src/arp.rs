//! The verdicts on an ARP envelope and a `ctxseal-arp-proof/1`.

use arp::{Envelope, RecordProof, Review};
use encoding::json::Value;

use crate::{Expectations, Verdict, pointers::members_apart_from};

pub(crate) fn check_envelope(value: Value, expectations: &Expectations, verdict: &mut Verdict) {
    let mut review = Review::default();
    review.add(value.clone());
    let findings = review.finish();
    for (_, fault) in &findings.faults {
        verdict.broken(fault.code(), fault);
    }
    if findings.lineage_not_checked > 0 {
        verdict.skip("lineage", "lineage: it names records that are not in this file");
    }
    let Ok(envelope) = Envelope::try_from(value) else { return };
    if let Ok(hash) = envelope.check() {
        verdict.pass("content_sha256", "the content's hash recomputes");
        verdict.step("content_sha256", hash);
    }
    let value = envelope.as_value();
    if value["content"]["structured"].is_rounded_by_jcs() {
        verdict.warn(
            "rounded_integer",
            "an integer beyond 2^53 is hashed rounded, as RFC 8785 requires",
        );
    }

    let mut covered =
        vec!["/arp", "/content/text", "/content/structured", "/provenance/content_sha256"];
    // Alone, a served envelope is a snapshot of one, whose root is its leaf.
    if let ([_, ..], Ok(row)) = (&*expectations.roots, envelope.row()) {
        verdict.root = Some(row.leaf());
        verdict.step("root", row.leaf());
        covered.extend(["/ref", "/privacy", "/trust_tier"]);
    }
    verdict.not_covered(members_apart_from(value, &["", "/content", "/provenance"], &covered));
}

pub(crate) fn check_proof(proof: &RecordProof, verdict: &mut Verdict) {
    match proof.check() {
        Ok(root) => {
            verdict.pass(
                "snapshot_root",
                format_args!(
                    "the path leads from the record {} to the snapshot's root",
                    proof.record.record_ref()
                ),
            );
            verdict.root = Some(root);
        }
        Err(error) => verdict.broken(error.code(), error),
    }
    verdict.levels(proof.nodes().unwrap_or_default());
    verdict.skip(
        "content",
        if proof.record.hash().is_some() {
            "content: this proof holds its hash, not the bytes"
        } else {
            "content: this record's leaf binds none"
        },
    );
    verdict.not_covered(vec!["/leaf_count".into()]);
}
