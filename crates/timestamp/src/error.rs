/// Why a token, an authority's answer or a root is refused. It never quotes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not the DER that RFC 3161 describes.
    #[error("it is not an RFC 3161 time stamp")]
    Malformed,
    /// It is longer than [`MAX_TOKEN_LENGTH`](crate::MAX_TOKEN_LENGTH).
    #[error("it is longer than the limit of 64 KiB for a time stamp")]
    TooLong,
    /// The authority answered with this `PKIStatus`, and no token.
    #[error("the authority refused the request, with status {0}")]
    Refused(u8),
    /// It uses a hash or a signature that is weak or unknown.
    #[error("the stamp uses SHA-1, or another algorithm than SHA-2 with RSA, P-256 or P-384")]
    Unsupported,
    /// It has a critical extension, which could change its meaning.
    #[error("the stamp has a critical extension that is not understood")]
    CriticalExtension,
    /// Its imprint is not the one expected.
    #[error("the stamp is of other data")]
    OtherImprint,
    /// Its nonce is not that of the request.
    #[error("the stamp answers another request")]
    OtherNonce,
    /// The certificate that it names as its signer's is not at hand.
    #[error("the stamp lacks its signer's certificate")]
    NoSigner,
    /// Its signer did not sign these contents.
    #[error("the stamp's signature does not verify")]
    BadSignature,
    /// The signer's certificate is not one for time stamps alone (RFC 3161 §2.3).
    #[error("the signer's certificate does not allow it to stamp")]
    MayNotStamp,
    /// The stamp's time lies outside the validity of the signer's certificate.
    #[error("the signer's certificate was not valid at the stamp's time")]
    SignerNotValid,
    /// No valid path leads from the signer to a trusted root.
    #[error("no trusted root vouched for the stamp's signer at the stamp's time")]
    UnknownRoot,
    /// A file that was given as a root holds no certificate that can be read.
    #[error("expected the authority's root certificate, as PEM or DER")]
    NotARoot,
}

#[doc(hidden)]
impl From<der::Error> for Error {
    fn from(_: der::Error) -> Self {
        Self::Malformed
    }
}
