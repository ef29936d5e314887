//! A verdict's failures, as a reader who knows no cryptography is told them.

use std::collections::HashSet;

use astp_context::Member;
use encoding::Digest;

use super::sentences::{Advice, of_code, of_member};
use crate::{Finding, Verdict};

/// More failures than these stand only in the technical part.
const TOLD: usize = 12;

pub(super) struct Failure<'a> {
    pub sentence: &'static str,
    pub advice: Advice,
    pub episode_id: Option<&'a str>,
    /// The root that was expected or stated, and the one that the contents give.
    pub roots: Option<(Vec<Digest>, Digest)>,
}

/// Each thing that went wrong, once, and without what only follows from it.
pub(super) fn failures(verdict: &Verdict) -> Vec<Failure<'_>> {
    let is_outer =
        |own: &Finding| own.code == "root_mismatch" || own.member == Some(Member::EpisodeRootHash);
    let all = verdict.failures();
    let with_a_cause =
        HashSet::<_>::from_iter(all.iter().filter(|own| !is_outer(own)).map(|own| &own.episode_id));
    let mut told: Vec<Failure> = Vec::new();
    for finding in all {
        let (sentence, advice) =
            of_code(finding.code).unwrap_or(("The document failed a check.", Advice::Ask));
        let sentence = finding.member.map_or(sentence, of_member);
        let is_one_of_several = advice == Advice::CheckYourRoot && verdict.episodes().len() > 1;
        let advice = if is_one_of_several { Advice::GiveEachRoot } else { advice };
        let (episode_id, roots) = (finding.episode_id.as_deref(), finding.roots.clone());
        let mut of_this_episode = told.iter_mut().filter(|own| own.episode_id == episode_id);
        let only_follows = is_outer(finding)
            && !verdict.intact()
            && (with_a_cause.contains(&finding.episode_id) || roots.is_none());
        if only_follows && let Some(cause) = of_this_episode.next() {
            cause.roots = cause.roots.take().or(roots);
        } else if of_this_episode.all(|own| own.sentence != sentence) && told.len() < TOLD {
            told.push(Failure { sentence, advice, episode_id, roots });
        }
    }
    told
}
