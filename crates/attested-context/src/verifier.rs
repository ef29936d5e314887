use std::time::Duration;

use encoding::{Digest, Timestamp, json::Value};

use crate::{
    Error, PublicKey,
    attestation::{Attestation, check_hash, check_text},
    error::require,
    provenance, wire,
};

/// The tool result in `message`: itself, its JSON-RPC `result`, or that of a transcript's `response`.
pub fn tool_result(message: &Value) -> &Value {
    ["response", "result"].iter().fold(message, |message, key| message.get(key).unwrap_or(message))
}

/// Whether `result` claims an attestation, well-formed or not.
pub fn is_attested(result: &Value, extension_id: &str) -> bool {
    result["_meta"].get(extension_id).is_some()
}

/// Every fault of `result` that shows without a key. Having none says nothing of who made it.
pub fn integrity_faults(result: &Value, extension_id: &str) -> Vec<Error> {
    let bundle = &result["structuredContent"];
    let succeeded = require(
        result["isError"] != true.into(),
        Error::Malformed("/isError".into(), "a result that is no error"),
    );
    let checks = [
        check_hash(result, extension_id),
        check_text(result),
        provenance::check_coverage(bundle),
        provenance::check_dates(bundle),
        succeeded,
    ];
    let mut faults: Vec<_> = checks.into_iter().filter_map(Result::err).collect();
    faults.dedup();
    faults
}

/// Verifies results against one trusted key.
#[derive(Debug, Clone)]
#[must_use]
pub struct Verifier {
    key: PublicKey,
    extension_id: String,
    freshness: Option<(Duration, Timestamp)>,
}

impl Verifier {
    /// Trusts `key`, and holds results to its issuer if it names one.
    pub fn new(key: PublicKey) -> Self {
        Self { key, extension_id: wire::DEFAULT_EXTENSION_ID.into(), freshness: None }
    }

    /// The same verifier, under another extension id.
    pub fn with_extension_id(self, extension_id: &str) -> Self {
        Self { extension_id: extension_id.into(), ..self }
    }

    /// Refuses a result issued more than `max_age` before or after `now`. An attestation binds
    /// neither the request nor the caller, so this is the only limit on replay.
    pub fn with_max_age(self, max_age: Duration, now: Timestamp) -> Self {
        Self { freshness: Some((max_age, now)), ..self }
    }

    /// Checks the hash, the text, the provenance and the signature of a `tools/call` result.
    pub fn verify<'a>(&self, result: &'a Value) -> Result<Verified<'a>, Error> {
        integrity_faults(result, &self.extension_id).into_iter().next().map_or(Ok(()), Err)?;
        let attestation = Attestation::of(result, &self.extension_id)?;
        attestation.check_signature(&self.key)?;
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
