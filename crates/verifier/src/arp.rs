//! The verdicts on an ARP envelope and a `ctxseal-arp-proof/1`.

use arp::{Envelope, RecordProof};
use encoding::json::Value;

use crate::{Expectations, Verdict, pointers::members_apart_from};

pub(crate) fn check_envelope(value: Value, expectations: &Expectations, verdict: &mut Verdict) {
    let envelope = match Envelope::try_from(value) {
        Ok(envelope) => envelope,
        Err(error) => return verdict.broken(error.code(), error),
    };
    match envelope.check() {
        Ok(hash) => {
            verdict.pass("content_sha256", "the content's hash recomputes");
            verdict.step("content_sha256", hash);
        }
        Err(error) => verdict.broken(error.code(), error),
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
    let row = (verdict.intact() && envelope.record_ref().is_some()).then(|| envelope.row());
    if let Some(Err(error @ arp::Error::Separator(_))) = &row {
        verdict.broken(error.code(), error);
    }
    if let (Some(_), Some(Ok(row))) = (expectations.root, row) {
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
    for (level, node) in proof.nodes().unwrap_or_default().into_iter().enumerate() {
        verdict.step(format_args!("tree level {level}"), node);
    }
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
