//! The verdict on one Attested Context tool result.

use attested_context::{
    Error as Fault, PublicKey, Verifier, check_one_reading, integrity_faults, tool_result,
};
use encoding::{json::Value, sha3};

use crate::{
    Error, Expectations, Verdict, Voucher, VoucherKind,
    pointers::{members_apart_from, pointer, under},
};

pub(crate) fn check(
    message: &Value,
    expectations: &Expectations,
    verdict: &mut Verdict,
) -> Result<(), Error> {
    let result = tool_result(message);
    let extension_id = expectations.extension();
    if let Err(fault) = check_one_reading(message, extension_id) {
        verdict.broken(fault.code(), fault);
        return Ok(());
    }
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
    verdict.not_covered(not_covered(message, result, expectations));
    Ok(())
}

/// The members of the result, and of whatever wraps it, that neither hash nor signature binds.
fn not_covered(message: &Value, result: &Value, expectations: &Expectations) -> Vec<String> {
    let leads_there =
        |at: &&str| message.pointer(at).is_some_and(|value| std::ptr::eq(value, result));
    let at =
        ["/result", "/response", "/response/result"].into_iter().find(leads_there).unwrap_or("");
    let meta = pointer(at, "_meta");
    let attestation = pointer(&meta, expectations.extension());

    let mut covered = under(at, &["content", "structuredContent", "isError"]);
    covered.extend(under(&attestation, &["bundle_hash"]));
    if !expectations.keys.is_empty() {
        covered.extend(under(&attestation, &["issued_at", "issuer", "signature"]));
    }
    let mut parents = Vec::from_iter(at.match_indices('/').map(|(end, _)| &at[..end]));
    parents.extend([at, &meta, &attestation]);
    members_apart_from(message, &parents, &covered)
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
    let issuer = verified.issuer();
    let issued_at = verified.issued_at();
    let signed_it = |key: &&PublicKey| {
        Verifier::new((*key).clone()).extension_id(expectations.extension()).verify(result).is_ok()
    };
    let key = expectations.keys.iter().find(signed_it);
    verdict.vouch(Voucher {
        kind: VoucherKind::Issuer,
        name: Some(issuer.into()),
        since: Some(issued_at),
        key: key.map(|key| sha3(key.verifying_key()).to_string()),
    });
    verdict.pass("signature", format_args!("a key given signed it as {issuer} at {issued_at}"));
}
