//! The messages of `add-checkpoint` (c2sp.org/tlog-witness). The caller does the HTTP.

use std::{fmt, str::FromStr};

use crate::{
    Checkpoint, Digest, FormatError, Key, Signature,
    cosignature::time_of,
    text::{decimal, hashes, write_hashes},
};

/// Where a request is posted, for a witness whose URL is `prefix`.
pub fn endpoint(prefix: &str) -> String {
    format!("{}/add-checkpoint", prefix.trim_end_matches('/'))
}

/// A log's request that a witness cosign a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The size that the witness is thought to have cosigned last, or 0.
    pub old: u64,
    /// The consistency proof from that size.
    pub proof: Vec<Digest>,
    /// The checkpoint.
    pub checkpoint: Checkpoint,
}

/// Why a witness gave no cosignature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It last cosigned this size, which is not the request's `old`. Ask again from there.
    #[error("the witness last cosigned this log at size {0}")]
    Conflict(u64),
    /// It saw other leaves.
    #[error("the witness has seen another history of this log, so this one is a fork")]
    Fork,
    /// It does not follow a log of this origin under this key.
    #[error("the witness does not know this log's origin or key; give its operator the log's key")]
    UnknownLog,
    /// It answered with success, but not with a valid cosignature under its key.
    #[error(
        "the answer holds no valid cosignature under the key that the policy gives this witness"
    )]
    NoCosignature,
    /// It answered with this HTTP status, and nothing that the protocol defines.
    #[error("the witness answered with HTTP status {0}")]
    Status(u16),
}

impl Request {
    /// Reads the answer of the witness whose key is `witness`, and checks its cosignature.
    pub fn answer(&self, witness: &Key, status: u16, body: &str) -> Result<Signature, Refusal> {
        let holds = |line: &Signature| {
            line.names(witness) && time_of(line, &self.checkpoint, witness).is_some()
        };
        match (status, decimal(body.trim())) {
            (200, _) => Signature::lines(body)
                .into_iter()
                .flatten()
                .find(holds)
                .ok_or(Refusal::NoCosignature),
            (403 | 404, _) => Err(Refusal::UnknownLog),
            (409, Some(size)) if size != self.old => Err(Refusal::Conflict(size)),
            // Earlier versions of the protocol answer 409 to another root of the same size.
            (409, _) if self.old == self.checkpoint.head().size => Err(Refusal::Fork),
            (422, _) => Err(Refusal::Fork),
            _ => Err(Refusal::Status(status)),
        }
    }
}

impl FromStr for Request {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        let (head, checkpoint) = text.split_once("\n\n").unwrap_or((text, ""));
        let mut lines = head.split('\n');
        let old = lines.next().and_then(|line| decimal(line.strip_prefix("old ")?));
        let old = old.ok_or(FormatError("not a request, which starts with `old NUMBER`"))?;
        Ok(Self { old, proof: hashes(lines)?, checkpoint: checkpoint.parse()? })
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "old {}", self.old)?;
        write_hashes(&self.proof, f)?;
        write!(f, "\n{}", self.checkpoint)
    }
}
