//! What a proof's witnesses add to its verdict, and adding one to a proof.

use std::collections::HashSet;

use astp_context::{Findings, Timestamp};
use astp_core::witness::{Invalid, Record, Valid, Witness, count_distinct};
use encoding::{json, nfc};

use crate::{Error, Expectations, PublicKey, Verdict, Voucher, VoucherKind, verdict::count};

pub(crate) fn is_under_a_key_given(witness: &Valid, expectations: &Expectations) -> bool {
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
    let is_new = |own: &&Valid| seen.insert((own.record().commitment_hash, *own.key()));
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
                "whether a witness is the author (G-12): this proof names no author",
            );
        }
    }
    let leaf_count = findings.subject().map(|subject| subject.leaf_count);
    if all.iter().any(|own| Some(own.record().claim.sequence_index) != leaf_count) {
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

    let known = Vec::from_iter(all.iter().filter(|own| is_under_a_key_given(own, expectations)));
    let (found, wanted) =
        (count_distinct(known.iter().copied()), expectations.witnesses.map_or(1, usize::from));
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
        let mut names = Vec::from_iter(known.iter().map(|own| &*own.record().claim.witness_id));
        names.sort_unstable();
        names.dedup();
        for Record { claim, public_key_fingerprint, .. } in known.iter().map(|own| own.record()) {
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

/// A proof with one more witness.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Witnessed {
    /// The document. Only its `witnesses` member differs from the original's text.
    pub document: String,
    /// The new record.
    pub record: Record,
}

/// Why a witness did not sign.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WitnessError {
    /// There is no verdict.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// The document failed, with this verdict.
    #[error("it fails verification, so nothing was signed: {}", .0.failures()[0].message)]
    Failed(Box<Verdict>),
    /// The document is sound, but has no episode's root.
    #[error("only the proof of an episode with a UUID, or of one of its turns, can be witnessed")]
    NoSubject,
    /// The record would not be valid.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Verifies the proof of an episode, an entry or a message, and has `witness` sign its root at the time `at`.
pub fn witness(
    document: &str,
    expectations: &Expectations,
    witness: &Witness,
    at: Timestamp,
) -> Result<Witnessed, WitnessError> {
    let verdict = crate::verify(document, expectations)?;
    if !verdict.ok() {
        return Err(WitnessError::Failed(verdict.into()));
    }
    let record = witness.sign(verdict.subject.as_ref().ok_or(WitnessError::NoSubject)?, at)?;
    Ok(Witnessed { document: with_record(document, &record).map_err(Error::Json)?, record })
}

/// Edits the text, so that members and digits that we would not keep stay as their writer left them.
fn with_record(document: &str, record: &Record) -> Result<String, json::Error> {
    let record = serde_json::to_string_pretty(record).map_err(json::Error::shape)?;
    let record = format!("\n{record}").replace('\n', "\n    ");
    let (holder, addition) = match json::member(document, "witnesses")? {
        Some(array) if json::items(array)?.is_empty() => (array, format!("{record}\n  ")),
        Some(array) => (array, format!(",{record}")),
        None => (document.trim_end(), format!(",\n  \"witnesses\": [{record}\n  ]")),
    };
    let before_bracket = holder[..holder.len() - 1].trim_end();
    let at = before_bracket.as_bytes().as_ptr_range().end.addr() - document.as_ptr().addr();
    Ok([&document[..at], &addition, &document[at..]].concat())
}
