//! What a proof's witnesses add to its verdict.

use std::collections::HashSet;

use astp_context::Findings;
use astp_core::witness::{Record, Valid, count_distinct};
use encoding::nfc;

use crate::{Expectations, PublicKey, Verdict, Voucher, VoucherKind, words::count};

fn is_under_a_key_given(witness: &Valid, expectations: &Expectations) -> bool {
    let name = nfc(&witness.record().claim.witness_id);
    // A key that is published for one name vouches for no other.
    let is_good = |key: &&PublicKey| key.issuer().is_none_or(|issuer| nfc(issuer) == name);
    expectations.keys.iter().filter(is_good).any(|key| key.verifying_key() == *witness.key())
}

pub(crate) fn check(findings: &Findings, expectations: &Expectations, verdict: &mut Verdict) {
    if !verdict.intact() {
        return;
    }
    let mut seen = HashSet::new();
    let is_new = |witness: &&Valid| seen.insert((witness.record().commitment_hash, *witness.key()));
    let all = Vec::from_iter(findings.witnesses().iter().filter(is_new).cloned());
    if all.len() < findings.witnesses().len() {
        verdict.warn("repeated_witness", "a witness record is repeated, and counts once");
    }
    verdict.subject = findings.subject().cloned();
    verdict.witnesses = all.clone();
    if !all.is_empty() {
        let records = count(all.len(), "witness record", "witness records");
        verdict.pass("witness_records", format_args!("{records} validly signed for this root"));
        if verdict.subject.as_ref().is_some_and(|subject| subject.authored_by.is_none()) {
            verdict.skip(
                "self_witness",
                "whether a witness is the author: this proof names no author (G-12)",
            );
        }
    }
    let leaf_count = findings.subject().map(|subject| subject.leaf_count);
    if all.iter().any(|witness| Some(witness.record().claim.sequence_index) != leaf_count) {
        verdict.warn(
            "witness_position",
            "a witness signed another number of segments than this proof states",
        );
    }
    if expectations.keys.is_empty() && expectations.witnesses.is_none() {
        if !all.is_empty() {
            verdict.skip(
                "signature",
                "who the witnesses are: no key was given, and anyone can make one",
            );
        }
        return;
    }

    let known =
        Vec::from_iter(all.iter().filter(|witness| is_under_a_key_given(witness, expectations)));
    let found = count_distinct(known.iter().copied());
    let wanted = expectations.witnesses.map_or(1, usize::from);
    let witnesses = count(found, "distinct witness", "distinct witnesses");
    if all.is_empty() {
        verdict.unmet("unsigned", "a witness was asked for, but this proof carries none");
    } else if known.is_empty() {
        verdict.unmet("unknown_signer", "no witness of this root signed under a key given");
    } else if found < wanted {
        verdict.unmet(
            "too_few_witnesses",
            format_args!(
                "{witnesses} signed under the keys given, but {wanted} were asked for (G-11)"
            ),
        );
    } else {
        let mut names =
            Vec::from_iter(known.iter().map(|witness| &*witness.record().claim.witness_id));
        names.sort_unstable();
        names.dedup();
        for Record { claim, public_key_fingerprint, .. } in
            known.iter().map(|witness| witness.record())
        {
            verdict.vouch(Voucher {
                kind: VoucherKind::Witness,
                name: Some(nfc(&claim.witness_id).into()),
                since: Some(claim.witnessed_at),
                key: Some(public_key_fingerprint.to_string()),
            });
        }
        verdict.pass(
            "trusted_witness",
            format_args!("{witnesses} signed this root under a key given, as {}", names.join(", ")),
        );
    }
}
