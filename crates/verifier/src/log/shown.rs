//! What a log adds to the verdict on a document about an episode.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use astp_context::{Codicil, Outline, ProofOfRecord};
use astp_core::anchor::{Leaf, Logged};
use encoding::{Digest, Uuid};
use tlog::Vouched;

use super::{
    dates::Claim,
    member::{LogMember, erasure},
    vouching::{vouchers, who_vouches},
};
use crate::{Expectations, Verdict, dating::Dates, times::Times, words::count};

/// What a document says that a log can confirm or contradict.
pub(crate) struct Shown<'a> {
    log: Option<&'a Logged>,
    /// The turns of which it says whether they are erased, unless that is all of them.
    only: Option<HashSet<Uuid>>,
    /// What it marks as erased, with the hash of each tombstone that it carries for that.
    erased: BTreeMap<Uuid, Vec<Digest>>,
    times: Option<Times>,
}

/// Checks a document that was otherwise recomputed. Says whether its tombstones are trusted.
pub(crate) fn check(shown: &Shown, expectations: &Expectations, verdict: &mut Verdict) -> bool {
    let (is_trusted, dates) = judge(shown, expectations, verdict).unwrap_or_default();
    verdict.dates.push(dates);
    is_trusted
}

/// Says whether a policy trusts the document, and what dates it, unless its log is missing or fails.
fn judge(
    shown: &Shown,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Option<(bool, Dates)> {
    let policy = expectations.policy;
    let exported = expectations.log;
    let is_asked = policy.is_some() || exported.is_some();
    let failures_before = verdict.failures().len();
    if !verdict.intact() {
        return None;
    }
    let subject = verdict.subject.clone();
    let of_episode =
        exported.zip(subject.as_ref()).map(|(log, subject)| log.of_episode(subject.episode_id));
    let in_exported = HashSet::from_iter(of_episode.into_iter().flatten());
    for id in shown.hides(in_exported.iter().copied()) {
        let message = format!(
            "the log given says that {id} was erased; the document hides that, or predates it"
        );
        verdict.unmet("hidden_erasure", message);
    }
    let (Some(subject), Some(logged)) = (subject, shown.log) else {
        if is_asked {
            let message =
                "a policy or log was given, but this proof has no `log` member; ask for a new one";
            verdict.unmet("not_logged", message);
        }
        return None;
    };
    let member = LogMember::open(logged, &subject, verdict)?;
    if let Some(id) = shown.hides(member.leaves()).first() {
        verdict.broken(
            "hidden_erasure",
            format_args!("{id} is shown as present, beside the proof of its erasure"),
        );
        return None;
    }
    verdict.pass("log_inclusion", "each log proof leads from its leaf to its checkpoint");

    if let Some(exported) = exported {
        member.compare(exported, &in_exported, verdict);
    }
    let vouched = policy.and_then(|policy| {
        member.trust_each(policy, exported, &in_exported, verdict)?.into_iter().next()
    });
    if is_asked {
        // With no policy, the member's leaves prove nothing.
        let logged = member.leaves().filter(|_| policy.is_some()).chain(in_exported);
        for id in shown.invents(logged) {
            let message = format!("{id} is shown as erased, but that erasure is not in the log");
            verdict.unmet("unlogged_erasure", message);
        }
    }
    if verdict.failures().len() > failures_before {
        return None;
    }
    report(shown, vouched.as_ref(), exported.is_some(), verdict);

    let erasures = member.leaves.iter().filter_map(|(leaf, at)| Some((erasure(*leaf)?, *at)));
    let erasures = HashMap::<_, _>::from_iter(erasures.map(|((id, hash), at)| (id, (hash, at))));
    // A leaf dates only the tombstone whose hash it holds.
    let positions = shown.erased.iter().map(|(id, tombstones)| {
        let (hash, at) = erasures.get(id)?;
        tombstones.iter().all(|tombstone| tombstone == hash).then_some(*at)
    });
    let claim = Claim {
        checkpoints: &member.checkpoints,
        leaves: &[member.leaves[0].1],
        erasures: &Vec::from_iter(positions),
        times: shown.times,
        vouched: vouched.as_ref(),
    };
    Some((vouched.is_some(), claim.date(&logged.stamps, expectations, verdict)))
}

fn report(shown: &Shown, vouched: Option<&Vouched>, was_compared: bool, verdict: &mut Verdict) {
    if was_compared {
        verdict.pass(
            "log_agrees",
            "the log given has this seal, once, and no erasure that the document hides",
        );
    }
    let Some(vouched) = vouched else {
        verdict.skip("log_signature", "who signed the log's checkpoint: no policy was given");
        return;
    };
    for voucher in vouchers(vouched) {
        verdict.vouch(voucher);
    }
    verdict.pass("trusted_log", who_vouches("this episode", vouched));
    if !shown.erased.is_empty() {
        let erasures = count(shown.erased.len(), "erasure is", "erasures are");
        verdict.pass("trusted_erasure", format_args!("{erasures} in the log, and so trusted"));
    }
    if !was_compared {
        verdict.skip(
            "omitted_erasures",
            "whether the document omits a logged erasure: no log was given",
        );
    }
}

impl<'a> Shown<'a> {
    /// For a proof of only these turns, each of which is erased if it has a tombstone's hash.
    pub(crate) fn only(
        log: Option<&'a Logged>,
        turns: &[(Uuid, Option<Digest>)],
        times: Option<Times>,
    ) -> Self {
        let erased = turns.iter().filter_map(|&(id, hash)| Some((id, vec![hash?]))).collect();
        Self { log, only: Some(turns.iter().map(|&(id, _)| id).collect()), erased, times }
    }

    /// For a proof of record with these entries.
    pub(crate) fn record(proof: &'a ProofOfRecord, entries: &[Outline]) -> Self {
        let marked = entries.iter().filter(|entry| entry.is_erased);
        let mut erased = BTreeMap::from_iter(marked.map(|entry| (entry.entry_id, Vec::new())));
        for (id, hash) in
            proof.codicils.iter().flatten().filter_map(Codicil::leaf).filter_map(erasure)
        {
            erased.entry(id).or_default().push(hash);
        }
        let only = proof.stored.is_none().then(HashSet::new);
        // Messages can be cut from the file, and with them the times that show a record to be old.
        let mut segments = proof.stored.iter().flat_map(|stored| &stored.segments);
        let has_messages =
            !proof.messages.is_empty() || !segments.any(|segment| segment.is_message());
        let times = Times::of_turns(entries, &proof.messages)
            .filter(|_| has_messages && proof.unlisted_asides() == 0);
        Self { log: proof.log.as_ref(), only, erased, times }
    }

    /// What `leaves` say was erased, and the document shows as present.
    fn hides(&self, leaves: impl Iterator<Item = Leaf>) -> BTreeSet<Uuid> {
        let is_in_scope = |id: &Uuid| self.only.as_ref().is_none_or(|shown| shown.contains(id));
        let erased = leaves.filter_map(erasure).map(|(id, _)| id);
        erased.filter(|id| is_in_scope(id) && !self.erased.contains_key(id)).collect()
    }

    /// What the document shows as erased, with no leaf or with a tombstone that no leaf holds.
    fn invents(&self, leaves: impl Iterator<Item = Leaf>) -> Vec<Uuid> {
        let logged = HashSet::<_>::from_iter(leaves.filter_map(erasure));
        let ids = HashSet::<_>::from_iter(logged.iter().map(|(id, _)| id));
        let is_logged = |id: &Uuid| {
            ids.contains(id) && self.erased[id].iter().all(|hash| logged.contains(&(*id, *hash)))
        };
        self.erased.keys().copied().filter(|id| !is_logged(id)).collect()
    }
}
