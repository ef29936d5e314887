//! The bundle hash and the signature, as the L0 conformance page fixes them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ed25519_dalek::{Signature, Signer, SigningKey};
use encoding::{Digest, Timestamp, canonical, json::Value, object};

use crate::{Error, PublicKey, error::require, pointer, reading::present, sha256, wire::SIGNATURE};

/// `"sha256:"` and the lower-case hex of SHA-256 over the canonical form of `structuredContent`
pub(crate) fn bundle_hash(canonical_bundle: &str) -> String {
    format!("sha256:{}", sha256(canonical_bundle))
}

/// The three signed fields, exactly as written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Claims<'a> {
    pub bundle_hash: &'a str,
    pub issued_at: &'a str,
    pub issuer: &'a str,
}

impl Claims<'_> {
    fn to_value(self) -> Value {
        object! { "bundle_hash" => self.bundle_hash, "issued_at" => self.issued_at, "issuer" => self.issuer }
    }

    /// The canonical form of `{bundle_hash, issued_at, issuer}`
    fn signing_input(self) -> String {
        canonical::l0(&self.to_value()).expect("strings under ASCII keys lie within L0")
    }

    /// The attestation: these fields and their Ed25519 signature.
    pub(crate) fn sign(self, key: &SigningKey) -> Value {
        let mut attestation = self.to_value();
        if let Value::Object(members) = &mut attestation {
            members.insert(
                SIGNATURE,
                BASE64_URL_SAFE_NO_PAD.encode(key.sign(self.signing_input().as_bytes()).to_bytes()),
            );
        }
        attestation
    }
}

/// A well-formed attestation, not yet verified.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Attestation<'a> {
    pub claims: Claims<'a>,
    pub hash: Digest,
    pub issued_at: Timestamp,
    signature: Signature,
}

impl<'a> Attestation<'a> {
    pub(crate) fn of(result: &'a Value, extension_id: &str) -> Result<Self, Error> {
        let (members, at) =
            (&result["_meta"][extension_id], pointer::child("/_meta", extension_id));
        require(members.as_object().is_some(), Error::Unsigned)?;
        let malformed = |member, expected| Error::Malformed(pointer::child(&at, member), expected);
        let text = |member| {
            members[member]
                .as_str()
                .filter(|text| !text.is_empty())
                .ok_or_else(|| malformed(member, "a string"))
        };
        let claims = Claims {
            bundle_hash: text("bundle_hash")?,
            issued_at: text("issued_at")?,
            issuer: text("issuer")?,
        };
        let hash = claims
            .bundle_hash
            .strip_prefix("sha256:")
            .and_then(|hex| hex.parse().ok().filter(|hash: &Digest| hash.to_string() == hex));
        let signature = BASE64_URL_SAFE_NO_PAD
            .decode(text(SIGNATURE)?)
            .ok()
            .and_then(|bytes| Signature::from_slice(&bytes).ok());
        Ok(Self {
            claims,
            hash: hash.ok_or_else(|| {
                malformed("bundle_hash", "`sha256:` and 64 lower-case hexadecimal digits")
            })?,
            issued_at: claims
                .issued_at
                .parse()
                .map_err(|_| malformed("issued_at", "an RFC 3339 time with a zone"))?,
            signature: signature
                .ok_or_else(|| malformed(SIGNATURE, "64 bytes as base64url with no padding"))?,
        })
    }

    pub(crate) fn check_signature(&self, key: &PublicKey) -> Result<(), Error> {
        require(
            key.verifies(self.claims.signing_input().as_bytes(), &self.signature),
            Error::Signature,
        )?;
        require(key.issuer().is_none_or(|issuer| issuer == self.claims.issuer), Error::Issuer)
    }
}

fn canonical_bundle(result: &Value) -> Result<String, Error> {
    let bundle = present(result, "structuredContent")
        .ok_or(Error::Malformed("/structuredContent".into(), "a bundle"))?;
    canonical::l0(bundle).map_err(|error| Error::OutsideL0(error.within("structuredContent")))
}

pub(crate) fn check_hash(result: &Value, extension_id: &str) -> Result<(), Error> {
    let computed = bundle_hash(&canonical_bundle(result)?);
    require(
        Attestation::of(result, extension_id)?.claims.bundle_hash == computed,
        Error::BundleHash,
    )
}

/// A result's `content`: what a model reads.
pub(crate) fn text_blocks(canonical_bundle: String) -> Value {
    Value::Array(vec![object! { "type" => "text", "text" => canonical_bundle }])
}

pub(crate) fn check_text(result: &Value) -> Result<(), Error> {
    let mut content = result["content"].clone();
    if let Value::Array(blocks) = &mut content
        && let [Value::Object(block)] = &mut blocks[..]
    {
        // MCP makes these optional, and an SDK may write an absent one as null.
        for optional in ["annotations", "_meta"] {
            if block.get(optional).is_some_and(Value::is_null) {
                block.remove(optional);
            }
        }
    }
    require(content == text_blocks(canonical_bundle(result)?), Error::Text)
}
