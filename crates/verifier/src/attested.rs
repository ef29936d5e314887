//! The verdict on one Attested Context tool result.

use attested_context::{Error as Fault, Verifier, integrity_faults};
use encoding::json::Value;

use crate::{Error, Expectations, Verdict};

pub(crate) fn check(
    result: &Value,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let extension_id = expectations.extension_id();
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
    let mut fields = vec!["/resultType".to_owned()];
    if expectations.keys.is_empty() {
        let attestation = format!("/_meta/{}", extension_id.replace('~', "~0").replace('/', "~1"));
        fields.extend(crate::episode::under(&attestation, &["issued_at", "issuer", "signature"]));
    }
    verdict.not_covered(fields);
    Ok(())
}

fn check_signature(result: &Value, expectations: &Expectations, verdict: &mut Verdict) {
    let mut fault = None;
    for key in &expectations.keys {
        let mut verifier =
            Verifier::new(key.clone()).with_extension_id(expectations.extension_id());
        if let Some((max_age, now)) = expectations.freshness {
            verifier = verifier.with_max_age(max_age, now);
        }
        match verifier.verify(result) {
            Ok(verified) => {
                verdict.step("bundle_hash", verified.bundle_hash());
                if key.is_test_key() {
                    verdict.warn("test_key", "the key given is the conformance suite's test key, with which anyone can sign");
                }
                return verdict.anchor(
                    "signature",
                    format_args!(
                        "a key given signed it as {} at {}",
                        verified.issuer(),
                        verified.issued_at()
                    ),
                );
            }
            // What is wrong with the signer's own result says more than another key's not matching.
            Err(Fault::Signature) if fault.is_some() => {}
            Err(error) => fault = Some(error),
        }
    }
    match fault {
        Some(fault) => verdict.unmet(fault.code(), fault),
        None => _ = verdict.skip("signature", "the signature: no key was given"),
    }
}
