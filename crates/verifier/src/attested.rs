//! The verdict on one Attested Context tool result.

use attested_context::{Error as Fault, Verifier, integrity_faults};
use encoding::json::Value;

use crate::{
    Error, Expectations, Verdict,
    pointers::{members_apart_from, pointer, under},
};

pub(crate) fn check(
    result: &Value,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let extension_id = expectations.extension();
    for fault in integrity_faults(result, extension_id) {
        match fault {
            Fault::OutsideL0(error) => return Err(error.into()),
            _ => verdict.broken(fault.code(), fault),
        }
    }
    if verdict.intact() {
        verdict.pass("bundle_hash", "the bundle hash recomputes, and the text is that bundle");
        verdict.pass("provenance", "every value has a source and a time");
        check_signature(result, expectations, verdict);
    }
    verdict.skip(
        "replay",
        "who asked, and for what: an attestation binds neither the caller nor the request",
    );
    let attestation = pointer("/_meta", extension_id);
    let signed = ["bundle_hash", "issued_at", "issuer", "signature"];
    let mut covered =
        under(&attestation, &signed[..if expectations.keys.is_empty() { 1 } else { 4 }]);
    covered.extend(under("", &["content", "structuredContent", "isError"]));
    verdict.not_covered(members_apart_from(result, &["", "/_meta", &attestation], &covered));
    Ok(())
}

fn check_signature(result: &Value, expectations: &Expectations, verdict: &mut Verdict) {
    if expectations.keys.is_empty() {
        verdict.skip("signature", "the signature: no key was given");
        return;
    }
    let mut verifier =
        Verifier::any_of(expectations.keys.clone()).extension_id(expectations.extension());
    if let Some((max_age, now)) = expectations.freshness {
        verifier = verifier.max_age(max_age, now);
    }
    let verified = match verifier.verify(result) {
        Ok(verified) => verified,
        Err(fault) => return verdict.unmet(fault.code(), fault),
    };
    verdict.step("bundle_hash", verified.bundle_hash());
    let (issuer, issued_at) = (verified.issuer(), verified.issued_at());
    verdict.anchor("signature", format_args!("a key given signed it as {issuer} at {issued_at}"));
}
