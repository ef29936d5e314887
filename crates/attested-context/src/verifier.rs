use std::time::Duration;

use encoding::{Digest, Timestamp, json::Value};

use crate::{
    Error, PublicKey,
    attestation::{Attestation, check_hash, check_text},
    check_one_reading,
    error::require,
    provenance, wire,
};

/// Every fault of `result` that shows without a key. Having none says nothing of who made it.
pub fn integrity_faults(result: &Value, extension_id: &str) -> Vec<Error> {
    let bundle = &result["structuredContent"];
    let absent_or = |member, value: Value, expected| {
        let holds = result[member].is_null() || result[member] == value;
        require(holds, Error::Malformed(format!("/{member}"), expected))
    };
    let checks = [
        check_one_reading(result, extension_id),
        check_hash(result, extension_id),
        check_text(result),
        provenance::check_coverage(bundle),
        provenance::check_dates(bundle),
        absent_or("isError", false.into(), "a result that is no error"),
        absent_or("resultType", "complete".into(), "a complete result"),
    ];
    let mut faults: Vec<_> = checks.into_iter().filter_map(Result::err).collect();
    faults.dedup();
    faults
}

/// SHA-256 of the bundle of a result that has no [`integrity_faults`].
pub fn intact_bundle_hash(result: &Value, extension_id: &str) -> Result<Digest, Error> {
    intact(result, extension_id).map(|attestation| attestation.hash)
}

fn intact<'a>(result: &'a Value, extension_id: &str) -> Result<Attestation<'a>, Error> {
    integrity_faults(result, extension_id).into_iter().next().map_or(Ok(()), Err)?;
    Attestation::of(result, extension_id)
}

/// Verifies results against trusted keys.
#[derive(Debug, Clone)]
#[must_use]
pub struct Verifier {
    keys: Vec<PublicKey>,
    extension_id: String,
    freshness: Option<(Duration, Timestamp)>,
}

impl Verifier {
    /// Trusts `key`, and holds results to its issuer if it names one.
    pub fn new(key: PublicKey) -> Self {
        Self::any_of(vec![key])
    }

    /// Trusts each of `keys`. With none, it refuses everything.
    pub fn any_of(keys: Vec<PublicKey>) -> Self {
        Self { keys, extension_id: wire::DEFAULT_EXTENSION_ID.into(), freshness: None }
    }

    /// The same verifier, under another extension id.
    pub fn extension_id(self, extension_id: &str) -> Self {
        Self { extension_id: extension_id.into(), ..self }
    }

    /// Refuses a result issued more than `max_age` before or after `now`. An attestation binds
    /// neither the request nor the caller, so this is the only limit on replay.
    pub fn max_age(self, max_age: Duration, now: Timestamp) -> Self {
        Self { freshness: Some((max_age, now)), ..self }
    }

    /// Checks the hash, the text, the provenance and the signature of a `tools/call` result.
    pub fn verify<'a>(&self, result: &'a Value) -> Result<Verified<'a>, Error> {
        let attestation = intact(result, &self.extension_id)?;
        // What is wrong under the signer's own key says more than another key's not matching.
        let outcomes = self.keys.iter().map(|key| attestation.check_signature(key));
        let best =
            outcomes.min_by_key(|outcome| (outcome.is_err(), *outcome == Err(Error::Signature)));
        best.unwrap_or(Err(Error::Signature))?;
        if let Some((max_age, now)) = self.freshness {
            require(
                Duration::from_millis(now.millis().abs_diff(attestation.issued_at.millis()))
                    <= max_age,
                Error::Stale,
            )?;
        }
        Ok(Verified { bundle: &result["structuredContent"], attestation })
    }
}

/// A result that a trusted key signed. Only [`Verifier::verify`] makes one.
#[derive(Debug, Clone, Copy)]
pub struct Verified<'a> {
    bundle: &'a Value,
    attestation: Attestation<'a>,
}

impl<'a> Verified<'a> {
    /// The context.
    pub fn context(&self) -> &'a Value {
        &self.bundle[wire::CONTEXT]
    }

    /// The provenance items.
    pub fn provenance(&self) -> &'a [Value] {
        provenance::items(self.bundle).unwrap_or_default()
    }

    /// SHA-256 of the canonical bundle.
    pub fn bundle_hash(&self) -> Digest {
        self.attestation.hash
    }

    /// The issuer's name, as signed.
    pub fn issuer(&self) -> &'a str {
        self.attestation.claims.issuer
    }

    /// When it was signed.
    pub fn issued_at(&self) -> Timestamp {
        self.attestation.issued_at
    }
}
