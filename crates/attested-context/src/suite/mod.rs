//! The L0 conformance suite: twelve assertions over a captured transcript, and the controls which
//! show that each can fail.
//!
//! The upstream page fixes what is asserted. The wording, the ids and the member names are ctxseal's,
//! so a pass here is no pass of the upstream runner.

mod attested;
mod audience;
mod controls;
mod detector;
mod disclosure;
mod transcript;
mod withheld;

pub use controls::{Control, controls};
pub use detector::self_test;
use serde::Serialize;
pub use transcript::Transcript;

use crate::Error;

/// Why an assertion does not hold.
struct Failure {
    file: &'static str,
    reason: String,
    cannot_evaluate: bool,
}

type Checked<T = ()> = Result<T, Failure>;

/// One of the twelve assertions.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Assertion {
    /// Its stable name.
    pub id: &'static str,
    /// `audience`, `disclosure` or `attestation`.
    pub fixture: &'static str,
    /// When it holds.
    pub holds_when: &'static str,
    #[serde(skip)]
    check: fn(&Transcript) -> Checked,
}

const fn assertion(
    fixture: &'static str,
    id: &'static str,
    check: fn(&Transcript) -> Checked,
    holds_when: &'static str,
) -> Assertion {
    Assertion { id, fixture, holds_when, check }
}

/// The twelve, in order.
pub const ASSERTIONS: &[Assertion] = &[
    assertion(
        "audience",
        "extension-declared",
        audience::extension_declared,
        "discovery declares the extension",
    ),
    assertion(
        "audience",
        "admin-tool-hidden",
        audience::admin_tool_hidden,
        "the rejected call's tool is listed to admin and not to public",
    ),
    assertion(
        "audience",
        "list-private",
        audience::list_private,
        "lists that vary by authorization have cacheScope private",
    ),
    assertion(
        "audience",
        "admin-call-rejected",
        audience::admin_call_rejected,
        "calling that tool as public is an error with no context",
    ),
    assertion(
        "disclosure",
        "denied-absent",
        disclosure::denied_absent,
        "the denied context lacks fields of the full one and changes none",
    ),
    assertion(
        "disclosure",
        "no-denied-pointer",
        disclosure::no_denied_pointer,
        "the denied result, the public list and discovery name nothing withheld",
    ),
    assertion(
        "disclosure",
        "provenance-covers",
        disclosure::provenance_covers,
        "pointers cover every value, and all resolve",
    ),
    assertion(
        "disclosure",
        "provenance-dated",
        disclosure::provenance_dated,
        "each provenance item has a source and an RFC 3339 time",
    ),
    assertion(
        "attestation",
        "attestation-present",
        attested::present,
        "both results carry a well-formed attestation",
    ),
    assertion("attestation", "bundle-hash", attested::bundle_hash, "the bundle hash recomputes"),
    assertion(
        "attestation",
        "signature",
        attested::signature,
        "the published key signed both results, which name its issuer",
    ),
    assertion(
        "attestation",
        "text-matches",
        attested::text_matches,
        "the text that a model reads is the signed bundle and no more",
    ),
];

/// How one assertion fared. One that cannot be evaluated never passes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The assertion.
    pub id: &'static str,
    /// Whether it holds.
    pub ok: bool,
    /// Whether JSON outside the L0 subset kept it from being judged.
    pub cannot_evaluate: bool,
    /// The file in which it fails.
    pub file: Option<&'static str>,
    /// Why it holds or fails, and where in that file.
    pub reason: String,
}

/// Runs the crypto control and the positive control, then the twelve assertions on `transcript`.
pub fn check(transcript: &Transcript) -> Result<Vec<Outcome>, Error> {
    detector::preflight(ASSERTIONS).map(|()| evaluate(ASSERTIONS, transcript))
}

fn evaluate(assertions: &[Assertion], transcript: &Transcript) -> Vec<Outcome> {
    let outcome = |&Assertion { id, holds_when, check, .. }| match check(transcript) {
        Ok(()) => Outcome {
            id,
            ok: true,
            cannot_evaluate: false,
            file: None,
            reason: String::from(holds_when),
        },
        Err(Failure { file, reason, cannot_evaluate }) => {
            Outcome { id, ok: false, cannot_evaluate, file: Some(file), reason }
        }
    };
    assertions.iter().map(outcome).collect()
}
