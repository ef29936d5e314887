use encoding::json;

/// Why something could not be built, signed or verified. No message holds a value of the context.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// JSON that L0 refuses to canonicalize, so that nothing can be said of its hash.
    #[error(transparent)]
    OutsideL0(json::Error),
    /// This pointer cannot be used, for the reason that follows.
    #[error("the pointer {0:?} {1}")]
    Pointer(String, &'static str),
    /// What is at this place is not what the profile asks for.
    #[error("at {0}: expected {1}")]
    Malformed(String, &'static str),
    /// The value at this pointer has no provenance.
    #[error("the value at {0} is covered by no provenance pointer")]
    Uncovered(String),
    /// There is no attestation.
    #[error("`_meta` holds no attestation under the extension's id")]
    Unsigned,
    /// The bundle hash is not that of `structuredContent`.
    #[error("`bundle_hash` does not recompute from `structuredContent`")]
    BundleHash,
    /// The text is not the signed bundle.
    #[error(
        "`content` is not exactly one text block holding the canonical form of `structuredContent`"
    )]
    Text,
    /// The signature is not the key's.
    #[error("the signature does not verify under the trusted key")]
    Signature,
    /// The key is published for another issuer.
    #[error("`issuer` is not the issuer that the key is published for")]
    Issuer,
    /// It was issued outside the allowed window.
    #[error("`issued_at` is further from now than the maximum age")]
    Stale,
    /// Text that is not the kind of key named.
    #[error("expected {0}")]
    Key(&'static str),
    /// The public test key, offered as a real one.
    #[error(
        "this is the conformance suite's test key, which anyone can derive; \
         make another with `ctxseal keygen`"
    )]
    TestKey,
    /// A control did not give its known answer.
    #[error("broken detector, so no result can be believed: {0}")]
    BrokenDetector(String),
    /// Beside an attested result stands something that a reader could take in its place.
    #[error(
        "it holds an attested result and also another answer, so two readers could disagree; \
         keep the attested result alone"
    )]
    TwoReadings,
}

impl Error {
    /// A stable name for the kind of error.
    pub fn code(&self) -> &'static str {
        match self {
            Self::OutsideL0(_) => "outside_l0",
            Self::Pointer(..) | Self::Uncovered(_) => "bad_provenance",
            Self::Malformed(..) => "malformed",
            Self::BundleHash => "hash_mismatch",
            Self::Unsigned => "unsigned",
            Self::Text => "text_mismatch",
            Self::Signature => "bad_signature",
            Self::Issuer => "wrong_issuer",
            Self::Stale => "stale",
            Self::Key(_) => "bad_key",
            Self::TestKey => "test_key",
            Self::BrokenDetector(_) => "broken_detector",
            Self::TwoReadings => "two_readings",
        }
    }
}

pub(crate) fn require(holds: bool, otherwise: Error) -> Result<(), Error> {
    holds.then_some(()).ok_or(otherwise)
}
