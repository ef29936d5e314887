//! What is said alike of a proof of record and an entry proof.

use astp_context::{Entry, Findings, Member, Posture, Verifiability};
use encoding::Uuid;

use crate::{Expectations, Verdict, verdict::count, witnesses};

/// Carries over what recomputation found.
pub(crate) fn report(findings: &Findings, expectations: &Expectations, verdict: &mut Verdict) {
    for (member, _) in findings.reproduced() {
        let message = match member {
            Member::ContentHash => "the disclosed content opens the entry's commitment",
            Member::EntryHash => "the entry's hash recomputes from its fields",
            Member::TombstoneHash => "the tombstone's hash recomputes from its fields",
            Member::ContextTreeRoot => "the path leads from the entry to the context tree's root",
            Member::ContextManifestHash => {
                "the context manifest recomputes, with its posture and count"
            }
            Member::SpineRoot => "the spine root recomputes from the segments",
            Member::SignalManifestHash => "the signal manifest recomputes",
            Member::StructuralManifestHash => "the structural manifest recomputes",
            Member::ExclusionHash => "the exclusion set recomputes",
            Member::EpisodeRootHash => "the Episode root recomposes from its components",
            _ => "recomputes",
        };
        verdict.pass(member.as_str(), message);
    }
    for violation in findings.violations() {
        verdict.broken(violation.code(), violation);
    }
    verdict.root = findings.intact_root();
    witnesses::check(findings, expectations, verdict);
}

pub(crate) fn ids<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Uuid> {
    entries.into_iter().map(|entry| entry.entry_id).collect()
}

pub(crate) fn entries(number: usize) -> String {
    count(number, "entry", "entries")
}

/// Names the entries whose content no one can now show from the store. None of this is a failure.
pub(crate) fn report_gaps(all: &[Entry], verdict: &mut Verdict) {
    let incomplete = ids(all.iter().filter(|entry| entry.capture.content_hash().is_none()));
    if !incomplete.is_empty() {
        let message = format!(
            "{} declared incomplete: the gap is sealed, but no content was captured",
            entries(incomplete.len())
        );
        verdict.skip("declared_incomplete", message).entries = incomplete;
    }
    let attested = all
        .iter()
        .filter(|entry| {
            !entry.is_erased() && entry.capture.verifiability() == Some(Verifiability::Attested)
        })
        .count();
    if attested > 0 {
        verdict.skip(
            "attested_only",
            format_args!("{} attested only: committed to, but no copy was kept", entries(attested)),
        );
    }
    let erased = ids(all.iter().filter(|entry| entry.is_erased()));
    if !erased.is_empty() {
        let message =
            format!("{} erased: still sealed, but the content is gone", entries(erased.len()));
        verdict.skip("erased", message).entries = erased;
    }
}

/// What an absent entry means, in plain words.
pub(crate) fn meaning(posture: Posture) -> &'static str {
    match posture {
        Posture::AllExternal => {
            "the recorder declares that everything given to its agents has an entry"
        }
        Posture::DeclaredOnly => "the agents may have been given things that have no entry",
        _ => "the absence of an entry means nothing",
    }
}

pub(crate) fn report_posture(posture: Posture, verdict: &mut Verdict) {
    verdict.skip(
        "completeness",
        format_args!("completeness: under the posture {posture}, {}", meaning(posture)),
    );
}

/// The members of an entry that lie outside its hash (§4.8.6).
pub(crate) const SIDE_CHANNEL: &[&str] = &[
    "schema_version",
    "source_ref",
    "content_ref",
    "salt_ref",
    "erasure_state",
    "pii_classification",
];
