//! Recognizing a document and handing it to its checker.

use astp_context::{EntryProof, ProofOfRecord};
use encoding::json::{self, ErrorKind};
use serde::de::DeserializeOwned;

use crate::{Expectations, Verdict, entry_proof, proof_of_record, records};
use astp_links::Records;

/// The longest document that is verified, in bytes.
pub const MAX_DOCUMENT_LENGTH: u64 = 2 << 30;

/// Why there is no verdict. A document that is merely wrong gets a failed [`Verdict`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is longer than [`MAX_DOCUMENT_LENGTH`].
    #[error("the document is longer than the limit of 2 GiB")]
    TooLong,
    /// It is not JSON that can be evaluated.
    #[error(transparent)]
    Json(#[from] json::Error),
    /// It is JSON of no kind that we verify.
    #[error("not a document that ctxseal verifies: expected a proof of record or an entry proof")]
    Unrecognized,
    /// The expected content could not be read.
    #[error("the content to compare: {0}")]
    Content(std::io::Error),
}

/// Verifies one document of any kind that ctxseal knows.
pub fn verify(document: &str, expectations: &Expectations) -> Result<Verdict, Error> {
    if document.len() as u64 > MAX_DOCUMENT_LENGTH {
        return Err(Error::TooLong);
    }
    let format =
        json::member(document, "format")?.map(json::parse).transpose()?.unwrap_or_default();
    let verdict = match format.as_str() {
        Some(ProofOfRecord::FORMAT) => typed(ProofOfRecord::FORMAT, document, |proof, verdict| {
            proof_of_record::check(&proof, expectations, verdict)
        }),
        Some(EntryProof::FORMAT) => typed(EntryProof::FORMAT, document, |proof, verdict| {
            entry_proof::check(&proof, expectations, verdict)
        }),
        Some(Records::FORMAT) => {
            let verdict = typed(Records::FORMAT, document, |parsed, verdict| {
                records::check(&parsed, verdict);
                verdict.expect_root(expectations);
                verdict.expect_no_content(expectations);
                Ok(())
            })?;
            let mut unsupported = Verdict::new(Records::FORMAT);
            if !verdict.intact() {
                records::refuse_legacy_audit(document, &mut unsupported)?;
            }
            Ok(if unsupported.ok() { verdict } else { unsupported })
        }
        _ => Err(Error::Unrecognized),
    };
    verdict.map(Verdict::conclude)
}

/// Reads `document` as a `T` and has `check` judge it. JSON of the wrong shape fails outright.
fn typed<T: DeserializeOwned>(
    format: &'static str,
    document: &str,
    check: impl FnOnce(T, &mut Verdict) -> Result<(), Error>,
) -> Result<Verdict, Error> {
    let mut verdict = Verdict::new(format);
    match json::from_str_noting_unknown(document) {
        Ok((parsed, unknown)) => {
            if !unknown.is_empty() {
                let shown: Vec<_> = unknown
                    .iter()
                    .take(8)
                    .map(|name| &name[..name.floor_char_boundary(64)])
                    .collect();
                verdict.warn(
                    "unknown_members",
                    format_args!(
                        "{} unknown members were ignored, among them {}",
                        unknown.len(),
                        shown.join(", ")
                    ),
                );
            }
            check(parsed, &mut verdict)?;
        }
        Err(error) => refuse(error, &mut verdict)?,
    }
    Ok(verdict)
}

/// Fails the verdict for JSON that says something wrong, and passes on any other error.
pub(crate) fn refuse(error: json::Error, verdict: &mut Verdict) -> Result<(), Error> {
    match error.kind() {
        ErrorKind::Shape(_) => verdict.broken("malformed", error),
        ErrorKind::DuplicateKey => verdict.broken("duplicate_key", error),
        _ => return Err(error.into()),
    }
    Ok(())
}
