//! Every name on the wire that is ctxseal's choice, since the extension's own are not published.

/// The key in `capabilities.extensions` and in a result's `_meta`, unless another is set.
pub const DEFAULT_EXTENSION_ID: &str = "ctxseal/attested-context";

// In `structuredContent`.
pub(crate) const CONTEXT: &str = "context";
pub(crate) const PROVENANCE: &str = "provenance";

// In a provenance item.
pub(crate) const POINTER: &str = "pointer";
pub(crate) const SOURCE: &str = "source";
pub(crate) const RETRIEVED_AT: &str = "retrieved_at";

/// In the attestation, beside the three signed fields: base64url with no padding.
pub(crate) const SIGNATURE: &str = "signature";
/// In the published JWK.
pub(crate) const KEY_ISSUER: &str = "issuer";
/// In the extension's settings under `capabilities.extensions`: the published JWK.
pub(crate) const ISSUER_KEY: &str = "issuer_key";

/// The files of a transcript.
pub(crate) const FILES: [&str; 7] = [
    "discover.json",
    "tools-list-public.json",
    "tools-list-admin.json",
    "call-full.json",
    "call-denied.json",
    "call-admin-rejected.json",
    "issuer-key.json",
];
