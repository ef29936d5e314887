//! The verdict on a `ctxseal-erasure-receipt/1`, which only a log can make trusted.

use std::collections::HashSet;

use astp_context::ErasureReceipt;
use astp_core::anchor::LoggedErasure;
use tlog::Vouched;

use super::{member::Member, shown::erasure, vouchers, who_vouches};
use crate::{Expectations, Verdict, verdict::count};

pub(crate) fn check(receipt: &ErasureReceipt, expectations: &Expectations, verdict: &mut Verdict) {
    check_tombstones(receipt, verdict);
    let logged = receipt.log.erasures.iter();
    if receipt.log.seal.is_some() {
        verdict
            .broken("unexpected_member", "the `log` member of a receipt has no `seal`; remove it");
    }
    if !logged.clone().map(LoggedErasure::leaf).eq(receipt.leaves()) {
        let message =
            "the tombstones are not the ones that the `log` member proves, in their order";
        verdict.broken("altered_receipt", message);
    }
    if !verdict.intact() {
        return;
    }
    let Some(member) = Member::of(logged.map(|own| (own.leaf(), &*own.proof)), verdict) else {
        return;
    };
    let erasures = count(receipt.log.erasures.len(), "erasure", "erasures");
    verdict
        .pass("log_inclusion", format_args!("{erasures}: each tombstone leads to its checkpoint"));
    if !expectations.keys.is_empty() || expectations.witnesses.is_some() {
        verdict.unmet(
            "unsigned",
            "a receipt has no witness record; give the log's policy instead of a key",
        );
    }
    if expectations.content.is_some() {
        verdict
            .unmet("content_mismatch", "a receipt holds nothing to compare the content given with");
    }
    // It cannot name another request, but it can be made null, as in a receipt for all.
    verdict.not_covered(vec!["/erasure_request_id".into(), "/pending".into()]);
    if !receipt.pending.is_empty() {
        let pending = count(receipt.pending.len(), "erasure is", "erasures are");
        let why = "the recorder's old files can yield the bytes until it destroys a key";
        verdict.warn("erasure_pending", format_args!("{pending} pending: {why}"));
    }
    check_log(&member, expectations, verdict);
    verdict.skip(
        "destruction",
        "that the bytes are gone: a receipt is the recorder's statement of it",
    );
    verdict.skip(
        "completeness",
        "completeness: a receipt does not show that all that was asked for was erased",
    );
}

fn check_tombstones(receipt: &ErasureReceipt, verdict: &mut Verdict) {
    let of_entries = receipt.entries.iter().map(|own| &own.tombstone.erasure_request_id);
    let mut requests = of_entries.chain(receipt.messages.iter().map(|own| &own.erasure_request_id));
    let mut seen = HashSet::new();
    let is_of_another = |own: &String| {
        receipt
            .erasure_request_id
            .as_deref()
            .is_some_and(|request| encoding::nfc(request) != encoding::nfc(own))
    };
    let mut erased: HashSet<_> = receipt.leaves().filter_map(erasure).map(|(id, _)| id).collect();
    for (is_broken, message) in [
        (
            !receipt.pending.iter().all(|id| erased.remove(id)),
            "`pending` repeats an id, or has one with no tombstone",
        ),
        (receipt.leaves().next().is_none(), "it lists no erasure"),
        (requests.any(is_of_another), "a tombstone names another request than the receipt does"),
        (
            !receipt.leaves().filter_map(erasure).all(|(id, _)| seen.insert(id)),
            "an erasure is listed twice",
        ),
        (
            receipt.entries.iter().any(|own| own.tombstone.hash() != own.tombstone_hash),
            "a `tombstone_hash` does not recompute from its fields",
        ),
    ] {
        if is_broken {
            verdict.broken("altered_receipt", message);
        }
    }
}

fn check_log(member: &Member, expectations: &Expectations, verdict: &mut Verdict) {
    let mut in_exported = HashSet::new();
    if let Some(exported) = expectations.log {
        let episodes: HashSet<_> = member.leaves().map(|leaf| leaf.episode_id()).collect();
        in_exported.extend(episodes.into_iter().flat_map(|id| exported.of_episode(id)));
        for (id, _) in
            member.leaves().filter(|leaf| !in_exported.contains(leaf)).filter_map(erasure)
        {
            verdict
                .unmet("unlogged_erasure", format_args!("the log given lacks the erasure of {id}"));
        }
        member.compare_history(exported, verdict);
        if verdict.ok() {
            verdict.pass("log_agrees", "the log given holds each of these erasures");
        }
    }
    let Some(policy) = expectations.policy else {
        verdict.skip("log_signature", "who signed the log's checkpoint: no policy was given");
        return;
    };
    let each = member.trust_each(policy, expectations.log, &in_exported, verdict);
    if let Some(vouched) = each.and_then(|each| each.into_iter().reduce(for_both)) {
        vouchers(&vouched).for_each(|voucher| verdict.vouch(voucher));
        verdict.pass("trusted_log", who_vouches("each erasure", &vouched));
    }
}

/// The witnesses who cosigned both checkpoints, each at its later time.
fn for_both(mut one: Vouched, other: Vouched) -> Vouched {
    one.cosignatures.retain_mut(|own| {
        let also = other.cosignatures.iter().find(|also| also.key == own.key);
        also.map(|also| own.time = own.time.max(also.time)).is_some()
    });
    one.time = one.time.max(other.time).filter(|_| !one.cosignatures.is_empty());
    one
}
