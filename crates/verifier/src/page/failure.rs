//! A verdict's failures, as a reader who knows no cryptography is told them.

use std::collections::HashSet;

use astp_context::{ErasureReceipt, Member};
use encoding::Digest;

use super::sentences::{ASK, CHECK_ROOT, GIVE_EACH_ROOT, GIVE_THE_POLICY, of_code, of_member};
use crate::{Finding, Verdict};

/// More failures than these stand only in the technical part.
const TOLD: usize = 12;

pub(super) struct Failure<'a> {
    pub sentence: &'static str,
    pub advice: &'static str,
    pub episode_id: Option<&'a str>,
    /// Where a root is wrong: the one that the contents give.
    pub found_root: Option<Digest>,
}

/// Each thing that went wrong, once, and without what only follows from it.
pub(super) fn failures(verdict: &Verdict) -> Vec<Failure<'_>> {
    let is_about_the_root = |finding: &Finding| {
        finding.code == "root_mismatch" || finding.member == Some(Member::EpisodeRootHash)
    };
    let causes = verdict.failures().iter().filter(|finding| !is_about_the_root(finding));
    let with_a_cause = HashSet::<_>::from_iter(causes.map(|finding| &finding.episode_id));
    let mut told: Vec<Failure> = Vec::new();
    for finding in verdict.failures() {
        let failure = Failure::of(finding, verdict);
        let mut of_this_episode =
            told.iter_mut().filter(|told| told.episode_id == failure.episode_id);
        let only_follows = is_about_the_root(finding)
            && !verdict.intact()
            && (with_a_cause.contains(&finding.episode_id) || finding.found_root.is_none());
        if only_follows && let Some(cause) = of_this_episode.next() {
            cause.found_root = cause.found_root.or(finding.found_root);
        } else if of_this_episode.all(|told| told.sentence != failure.sentence) && told.len() < TOLD
        {
            told.push(failure);
        }
    }
    told
}

impl<'a> Failure<'a> {
    fn of(finding: &'a Finding, verdict: &Verdict) -> Self {
        let (mut sentence, mut advice) =
            of_code(finding.code).unwrap_or(("The document failed a check.", ASK));
        if let Some(member) = finding.member {
            sentence = of_member(member);
        }
        let is_a_receipt = verdict.format() == ErasureReceipt::FORMAT;
        if is_a_receipt && matches!(finding.code, "root_mismatch" | "unsigned") {
            sentence = "A receipt is checked with a policy, and not with a root or a key.";
            advice = GIVE_THE_POLICY;
        } else if advice == CHECK_ROOT && verdict.episodes().len() > 1 {
            advice = GIVE_EACH_ROOT;
        }
        let episode_id = finding.episode_id.as_deref();
        Self { sentence, advice, episode_id, found_root: finding.found_root }
    }
}

/// The roots among those `given` that no episode has.
pub(super) fn unmatched_roots(given: &[Digest], verdict: &Verdict) -> Vec<Digest> {
    let reached =
        HashSet::<_>::from_iter(verdict.episodes().iter().filter_map(|episode| episode.root));
    given.iter().filter(|root| !reached.contains(root)).take(TOLD).copied().collect()
}
