//! Proofs of logging (c2sp.org/tlog-proof).

use std::{fmt, str::FromStr};

use crate::{
    Checkpoint, Digest, FormatError, Policy, Untrusted, Vouched,
    rfc6962::{ProofError, leaf_hash},
    text::{base64, decimal, from_base64, hashes, require, write_hashes},
};

const HEADER: &str = "c2sp.org/tlog-proof@v1";

/// An entry's position, its inclusion proof, and the checkpoint that this leads to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Proof {
    /// Data of the application's, which nothing authenticates.
    pub extra: Option<Vec<u8>>,
    /// The entry's position, from 0.
    pub index: u64,
    /// The siblings, from the leaf's upwards.
    pub path: Vec<Digest>,
    /// The checkpoint.
    pub checkpoint: Checkpoint,
}

impl Proof {
    /// A proof with no extra data.
    pub fn new(index: u64, path: Vec<Digest>, checkpoint: Checkpoint) -> Self {
        Self { extra: None, index, path, checkpoint }
    }

    /// Checks that `entry` is in a checkpoint that meets `policy`.
    pub fn verify(&self, entry: &[u8], policy: &Policy) -> Result<Vouched, Untrusted> {
        self.leads_from(entry)?;
        policy.verify(&self.checkpoint)
    }

    /// Checks only the path, and no signature. Anyone can make a proof that passes.
    pub fn leads_from(&self, entry: &[u8]) -> Result<(), ProofError> {
        self.checkpoint.head().includes(self.index, leaf_hash(entry), &self.path)
    }
}

impl FromStr for Proof {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        let (head, checkpoint) = text.split_once("\n\n").unwrap_or((text, ""));
        let mut lines = head.split('\n').peekable();
        require(
            lines.next() == Some(HEADER),
            "not a proof, which starts with c2sp.org/tlog-proof@v1",
        )?;
        let extra = lines
            .next_if_map(|line| line.strip_prefix("extra ").ok_or(line))
            .map(|extra| {
                from_base64(extra).ok_or(FormatError("the proof's extra data is not base64"))
            })
            .transpose()?;
        let index = lines.next().and_then(|line| decimal(line.strip_prefix("index ")?));
        let index = index.ok_or(FormatError("the proof lacks its line `index NUMBER`"))?;
        Ok(Self { extra, index, path: hashes(lines)?, checkpoint: checkpoint.parse()? })
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        if let Some(extra) = &self.extra {
            writeln!(f, "extra {}", base64(extra))?;
        }
        writeln!(f, "index {}", self.index)?;
        write_hashes(&self.path, f)?;
        write!(f, "\n{}", self.checkpoint)
    }
}
