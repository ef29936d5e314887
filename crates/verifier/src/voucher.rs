//! Who stands behind a trusted verdict.

use encoding::Timestamp;
use serde::Serialize;

encoding::vocabulary! {
    /// What ties a document to the world outside it.
    VoucherKind {
        /// A root that was given. It is worth as much as the place it came from.
        Root = "root",
        /// Someone other than the recorder, whose key was given, signed.
        Witness = "witness",
        /// The recorder's own key, which was given, signed.
        Recorder = "recorder",
        /// The issuer of an attested result, whose key was given, signed.
        Issuer = "issuer",
    }
}

/// One party, or one root, that vouches for a document.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Voucher {
    /// Its kind.
    pub kind: VoucherKind,
    /// The name that it signed under. It is text from the document, so escape it.
    pub name: Option<String>,
    /// When it signed, by its own clock.
    pub since: Option<Timestamp>,
    /// Its key or the key's whole fingerprint, to compare with one from elsewhere.
    pub key: Option<String>,
}

impl Voucher {
    pub(crate) fn new(kind: VoucherKind) -> Self {
        Self { kind, name: None, since: None, key: None }
    }
}
