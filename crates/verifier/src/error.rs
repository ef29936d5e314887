//! Why a document gets no verdict.

use encoding::json;

/// The longest document that is held, in bytes. [`verify_reader`](crate::verify_reader) takes a longer
/// proof of record.
pub const MAX_DOCUMENT_LENGTH: u64 = 2 << 30;

/// Why there is no verdict. A document that is merely wrong gets a failed
/// [`Verdict`](crate::Verdict) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is longer than [`MAX_DOCUMENT_LENGTH`].
    #[error("the document is longer than the limit of 2 GiB")]
    TooLong,
    /// It is not JSON that can be evaluated.
    #[error(transparent)]
    Json(json::Error),
    /// It is JSON of no kind that we verify.
    #[error(
        "not a document that ctxseal verifies: expected a proof, an evidence page, an erasure \
         receipt, a records file, an ARP envelope or an attested tool result"
    )]
    Unrecognized,
    /// The expected content could not be read.
    #[error("the content to compare: {0}")]
    Content(std::io::Error),
    /// It is a web page, but no evidence page or receipt.
    #[error(
        "this page has no proof inside, or was cut short; give a whole evidence page, or the \
         document that a report is about"
    )]
    NoProofInside,
}

impl From<json::Error> for Error {
    fn from(error: json::Error) -> Self {
        match error.kind() {
            json::ErrorKind::TooLong(_) => Self::TooLong,
            _ => Self::Json(error),
        }
    }
}
