//! What is said alike of every proof about an episode.

use astp_context::{Findings, Member, Outline, Posture, Verifiability};
use encoding::Uuid;

use crate::{Expectations, Verdict, witnesses, words::count};

/// The members of a seal that no hash covers in a proof that has none of its entries.
pub(crate) const UNSEALED: [&str; 5] =
    ["sealed_at", "closed_at", "leaf_count", "capture_posture", "context_entry_count"];

/// Carries over what recomputation found.
pub(crate) fn report(findings: &Findings, expectations: &Expectations, verdict: &mut Verdict) {
    let mut reported = Vec::new();
    for (member, _) in findings.reproduced() {
        if reported.contains(member) {
            continue;
        }
        reported.push(*member);
        let message = match member {
            Member::ContentHash => "the disclosed content is what was sealed",
            Member::EntryHash => "the entry's hash recomputes from its fields",
            Member::TombstoneHash => "the tombstone's hash recomputes from its fields",
            Member::ContextTreeRoot => "the path leads from the entry to the context tree's root",
            Member::ContextManifestHash => {
                "the context manifest recomputes, with its posture and count"
            }
            Member::SpineRoot => "the spine root recomputes",
            Member::SignalManifestHash => "the signal manifest recomputes",
            Member::StructuralManifestHash => "the structural manifest recomputes",
            Member::ExclusionHash => "the exclusion set recomputes",
            Member::EpisodeRootHash => "the Episode root recomposes from its components",
            Member::TextHash => "the disclosed text opens the message's commitment",
            Member::MessageHash => "the message's author, time and position are as sealed",
            Member::LeafHash => "the segment's leaf recomputes from its fields",
            Member::PlaceHash => "the turns of the context are those sealed, in their order",
            _ => "recomputes",
        };
        verdict.pass(member.as_str(), message);
    }
    for violation in findings.violations() {
        verdict.violated(violation);
    }
    verdict.root = findings.intact_root();
    witnesses::check(findings, expectations, verdict);
}

/// Sorted, so that a verdict does not depend on the order of a file.
pub(crate) fn ids<'a>(entries: impl IntoIterator<Item = &'a Outline>) -> Vec<Uuid> {
    let mut ids = Vec::from_iter(entries.into_iter().map(|entry| entry.entry_id));
    ids.sort_unstable();
    ids
}

/// Fails content that was given for a salted entry or message, whose salt is not there.
pub(crate) fn salt_needed(kind: &str, is_erased: bool, verdict: &mut Verdict) {
    let remedy =
        if is_erased { "erasure destroyed it" } else { "ask for `ctxseal prove ID --salt`" };
    let message = format!("the {kind} is salted, so its salt is needed to open it; {remedy}");
    verdict.unmet("salt_needed", message);
}

pub(crate) fn entries(number: usize) -> String {
    count(number, "entry", "entries")
}

/// Names the entries whose content no one can now show from the store. None of this is a failure.
pub(crate) fn report_gaps(all: &[Outline], verdict: &mut Verdict) {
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
            !entry.is_erased && entry.capture.verifiability() == Some(Verifiability::Attested)
        })
        .count();
    if attested > 0 {
        verdict.skip(
            "attested_only",
            format_args!("{} attested only: committed to, but no copy was kept", entries(attested)),
        );
    }
    let erased = ids(all.iter().filter(|entry| entry.is_erased));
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
            "the recorder declares that all that its agents were given has a place in the record, \
             if only as a gap"
        }
        Posture::DeclaredOnly => "the agents may have been given things that were not recorded",
        _ => "the recorder makes no claim that it recorded everything",
    }
}

pub(crate) fn report_posture(posture: Posture, verdict: &mut Verdict) {
    verdict.skip(
        "completeness",
        format_args!("completeness: under the posture {posture}, {}", meaning(posture)),
    );
}

/// The members of these entries that lie outside their hashes: those of §4.8.6, and ours.
pub(crate) fn side_channel(entries: &[Outline]) -> Vec<&'static str> {
    let mut members = vec![
        "schema_version",
        "source_ref",
        "content_ref",
        "salt_ref",
        "erasure_state",
        "pii_classification",
    ];
    if entries.iter().any(|entry| entry.has_title) {
        members.push("title");
    }
    if entries.iter().any(|entry| entry.role.is_some()) {
        members.push("role");
    }
    if entries.iter().any(|entry| entry.time_source.is_some()) {
        members.push("time_source");
    }
    members
}
