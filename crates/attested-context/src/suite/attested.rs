//! That both results are signed, and say what was signed.

use super::{
    Checked, Transcript,
    transcript::Document::{Discover, IssuerKey},
};
use crate::{
    PublicKey,
    attestation::{Attestation, check_hash, check_text},
};

pub(super) fn present(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| Attestation::of(result, &transcript.extension_id).map(drop))
}

pub(super) fn bundle_hash(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| check_hash(result, &transcript.extension_id))
}

pub(super) fn signature(transcript: &Transcript) -> Checked {
    let key = PublicKey::from_jwk(transcript.get(IssuerKey))
        .map_err(|error| IssuerKey.refused(&error))?;
    IssuerKey.require(key.issuer().is_some(), "at /issuer: the key names no issuer")?;
    let extensions = &transcript.get(Discover)["response"]["result"]["capabilities"]["extensions"];
    let published = PublicKey::from_extensions(extensions, &transcript.extension_id).ok();
    Discover.require(
        published.is_none_or(|published| published.verifying_key() == key.verifying_key()),
        "it publishes another key than issuer-key.json",
    )?;
    transcript.both_results(|result| {
        Attestation::of(result, &transcript.extension_id)?.check_signature(&key)
    })
}

pub(super) fn text_matches(transcript: &Transcript) -> Checked {
    transcript.both_results(check_text)
}
