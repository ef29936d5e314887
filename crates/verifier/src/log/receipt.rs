//! The verdict on a `ctxseal-erasure-receipt/1`, which only a log can make trusted.

use std::collections::HashSet;

use astp_context::{ErasureReceipt, LeafChain, Statement};
use tlog::{Key, Note, Vouched};

use super::{
    dates::Claim,
    member::{LogMember, erasure},
    receipt_outline::ReceiptOutline,
    vouching::{vouchers, who_vouches},
};
use crate::{Expectations, Verdict, words::count};

pub(crate) fn check(receipt: &ErasureReceipt, expectations: &Expectations, verdict: &mut Verdict) {
    check_after(ReceiptOutline::default(), receipt, expectations, verdict);
}

/// As [`check`], for a receipt whose lists have given their first items to `outline`.
pub(crate) fn check_after(
    mut outline: ReceiptOutline,
    receipt: &ErasureReceipt,
    expectations: &Expectations,
    verdict: &mut Verdict,
) {
    outline.finish(receipt);
    check_tombstones(receipt, &outline, verdict);
    if receipt.log.seal.is_some() {
        verdict
            .broken("unexpected_member", "the `log` member of a receipt has no `seal`; remove it");
    }
    if !verdict.intact() {
        return;
    }
    if let Some(cause) = &outline.bad_proof {
        return verdict.broken("bad_log_proof", cause);
    }
    let signer = check_statement(receipt, outline.proven, verdict);
    let proofs = outline.last_under.values().map(|(_, logged)| (logged.leaf(), &*logged.proof));
    let Some(member) = LogMember::of(proofs, verdict).filter(|_| verdict.intact()) else { return };

    let erasures = count(outline.leaves().count(), "erasure", "erasures");
    verdict
        .pass("log_inclusion", format_args!("{erasures}: each tombstone leads to its checkpoint"));
    if !expectations.keys.is_empty() || expectations.witnesses.is_some() {
        let message = "a receipt has no witness record; give the log's policy instead of a key";
        verdict.unmet("unsigned", message);
    }
    if expectations.content.is_some() {
        let message = "a receipt holds nothing to compare the content given with";
        verdict.unmet("content_mismatch", message);
    }
    if !receipt.pending.is_empty() {
        let pending = count(receipt.pending.len(), "erasure is", "erasures are");
        let why = "the recorder's old files can yield the bytes until it destroys a key";
        verdict.warn("erasure_pending", format_args!("{pending} pending: {why}"));
    }
    let vouched = check_log(&member, &outline, signer, expectations, verdict);
    let claim = Claim {
        checkpoints: &member.checkpoints,
        leaves: &Vec::from_iter(member.leaves.iter().map(|(_, position)| *position)),
        erasures: &[],
        times: outline.times,
        vouched: vouched.as_ref(),
    };
    let dates = claim.date(&receipt.log.stamps, expectations, verdict);
    verdict.dates.push(dates);
    verdict.skip(
        "destruction",
        "that the bytes are gone: a receipt is the recorder's statement of it",
    );
    verdict.skip(
        "completeness",
        "completeness: a receipt does not show that all that was asked for was erased",
    );
}

fn check_tombstones(receipt: &ErasureReceipt, outline: &ReceiptOutline, verdict: &mut Verdict) {
    let mut fail = |message: &str| verdict.broken("altered_receipt", message);
    let mut erased = Vec::from_iter(outline.leaves().filter_map(erasure).map(|(id, _)| id));
    erased.sort_unstable();
    if erased.is_empty() {
        return fail("it lists no erasure");
    }
    if !erased.is_sorted_by(|one, next| one < next) {
        return fail("an erasure is listed twice");
    }
    let mut pending = receipt.pending.clone();
    pending.sort_unstable();
    if !pending.is_sorted_by(|one, next| one < next)
        || pending.iter().any(|id| erased.binary_search(id).is_err())
    {
        fail("`pending` repeats an id, or has one with no tombstone");
    }
    if let Some(request) = &receipt.erasure_request_id
        && outline.requests.iter().any(|named| *named != encoding::nfc(request))
    {
        fail("a tombstone names another request than the receipt does");
    }
    if outline.has_wrong_hash {
        fail("a `tombstone_hash` does not recompute from its fields");
    }
    let mut listed = LeafChain::default();
    listed.extend(outline.leaves());
    if listed != outline.proven {
        fail("the tombstones are not the ones that the `log` member proves, in their order");
    }
}

/// Checks that the receipt is what its statement signs, and gives the key that signed it.
fn check_statement(
    receipt: &ErasureReceipt,
    leaves: LeafChain,
    verdict: &mut Verdict,
) -> Option<Key> {
    let Some(statement) = &receipt.statement else {
        if !receipt.conversations.is_empty() {
            verdict.broken(
                "missing_member",
                "it has `conversations`, but no `statement` to sign them",
            );
        }
        verdict.not_covered(vec!["/erasure_request_id".into(), "/pending".into()]);
        verdict.warn(
            "receipt_unsigned",
            "the receipt is not signed, so it does not show that these erasures are final; ask for a new one",
        );
        return None;
    };
    let signer = signer_of(statement, &receipt.statement_text(leaves));
    if signer.is_some() {
        let message =
            "its list of erasures, and which of them are final, are as its `statement` signs them";
        verdict.pass("receipt_statement", message);
    } else {
        verdict.broken("altered_receipt", "the receipt was changed after its recorder signed it");
    }
    signer
}

fn signer_of(statement: &Statement, text: &str) -> Option<Key> {
    let key: Key = statement.key.parse().ok()?;
    let note: Note = statement.note.parse().ok()?;
    (note.text() == text && note.verify(&key).is_ok()).then_some(key)
}

/// Holds the erasures to the log and the policy that were given, and says who vouches for them all.
fn check_log(
    member: &LogMember,
    outline: &ReceiptOutline,
    signer: Option<Key>,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Option<Vouched> {
    let mut in_exported = HashSet::new();
    if let Some(exported) = expectations.log {
        let episodes: HashSet<_> = outline.leaves().map(|leaf| leaf.episode_id()).collect();
        in_exported.extend(episodes.into_iter().flat_map(|id| exported.of_episode(id)));
        let missing = outline.leaves().filter(|leaf| !in_exported.contains(leaf));
        for (id, _) in missing.filter_map(erasure) {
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
        return None;
    };
    let each = member.trust_each(policy, expectations.log, &in_exported, verdict);
    let vouched = each?.into_iter().reduce(for_both)?;
    if signer.is_some_and(|signer| signer.public() != vouched.log.public()) {
        verdict.unmet("unknown_log", "the receipt is signed by another key than its log's");
        return None;
    }
    for voucher in vouchers(&vouched) {
        verdict.vouch(voucher);
    }
    verdict.pass("trusted_log", who_vouches("each erasure", &vouched));
    Some(vouched)
}

/// The witnesses who cosigned both checkpoints, each at its later time.
fn for_both(mut one: Vouched, other: Vouched) -> Vouched {
    one.cosignatures.retain_mut(|cosignature| {
        let also = other.cosignatures.iter().find(|also| also.key == cosignature.key);
        also.map(|also| cosignature.time = cosignature.time.max(also.time)).is_some()
    });
    one.time = one.time.max(other.time).filter(|_| !one.cosignatures.is_empty());
    one
}
