//! Adding a witness's record to a proof.

use astp_context::Timestamp;
use astp_core::witness::{Invalid, Record, Witness};
use encoding::json;

use crate::{Error, Expectations, PublicKey, Verdict, verify};

/// A proof with one more witness.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Witnessed {
    /// The document. Only its `witnesses` member differs from the original's text.
    pub document: String,
    /// The new record.
    pub record: Record,
    /// Whether the document holds a salt or content, and so is not for everyone to read.
    pub is_secret: bool,
}

/// Why a witness did not sign.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WitnessError {
    /// There is no verdict.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// The document failed, with this verdict.
    #[error("it fails verification, so nothing was signed: {}", .0.failures()[0].message)]
    Failed(Box<Verdict>),
    /// The document is sound, but has no episode's root.
    #[error("only the proof of an episode with a UUID, or of one of its turns, can be witnessed")]
    NoSubject,
    /// Anyone can sign with the witness's key.
    #[error("{}", attested_context::Error::TestKey)]
    TestKey,
    /// The record would not be valid.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl WitnessError {
    /// Whether a rule said no, as opposed to the document being unreadable or of another kind.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::Unreadable(_) | Self::NoSubject)
    }
}

/// Verifies the proof of an episode, an entry or a message, and has `witness` sign its root at the time `at`.
pub fn witness(
    document: &str,
    expectations: &Expectations,
    witness: &Witness,
    at: Timestamp,
) -> Result<Witnessed, WitnessError> {
    let verdict = verify(document, expectations)?;
    if !verdict.ok() {
        return Err(WitnessError::Failed(verdict.into()));
    }
    let record = witness.sign(verdict.subject.as_ref().ok_or(WitnessError::NoSubject)?, at)?;
    let key = attested_context::VerifyingKey::try_from(&*record.public_key);
    if key.is_ok_and(|key| PublicKey::from(key).is_test_key()) {
        return Err(WitnessError::TestKey);
    }
    let has = |member| json::member(document, member).is_ok_and(|found| found.is_some());
    let is_secret = ["salt", "content", "context"].into_iter().any(has);
    Ok(Witnessed {
        document: with_record(document, &record).map_err(Error::Json)?,
        record,
        is_secret,
    })
}

/// Edits the text, so that members and digits that we would not keep stay as their writer left them.
fn with_record(document: &str, record: &Record) -> Result<String, json::Error> {
    let record = serde_json::to_string_pretty(record).map_err(json::Error::shape)?;
    let record = format!("\n{record}").replace('\n', "\n    ");
    let (holder, addition) = match json::member(document, "witnesses")? {
        Some(array) if json::items(array)?.is_empty() => (array, format!("{record}\n  ")),
        Some(array) => (array, format!(",{record}")),
        None => (document.trim_end(), format!(",\n  \"witnesses\": [{record}\n  ]")),
    };
    let before_bracket = holder[..holder.len() - 1].trim_end();
    let at = before_bracket.as_bytes().as_ptr_range().end.addr() - document.as_ptr().addr();
    Ok([&document[..at], &addition, &document[at..]].concat())
}
