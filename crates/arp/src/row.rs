//! One record of a snapshot, and its leaf.

use encoding::{Digest, json::Value};
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    error::{optional_digest, optional_str, required_str},
    sha256,
};

/// Where a row's hash comes from, in order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum HashSource<'a> {
    /// Its `content_sha256`.
    Content(Digest),
    /// The stored text of its structured content, which is hashed as stored and not canonicalized.
    StoredStructured(&'a str),
    /// Neither, so the leaf binds no content.
    Nothing,
}

/// The four things that a snapshot binds of a record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Fields", into = "Fields")]
pub struct Row {
    /// `record_ref|privacy|trust_tier`: one allocation, as a snapshot holds millions.
    names: Box<str>,
    ref_length: usize,
    hash: Option<Digest>,
}

impl Row {
    /// A row. A `|` in `privacy` or `trust_tier` is refused.
    pub fn new(
        record_ref: &str,
        source: HashSource,
        privacy: &str,
        trust_tier: &str,
    ) -> Result<Self, Error> {
        if let Some((member, _)) = [("privacy", privacy), ("trust_tier", trust_tier)]
            .into_iter()
            .find(|(_, text)| text.contains('|'))
        {
            return Err(Error::Separator(member));
        }
        let hash = match source {
            HashSource::Content(hash) => Some(hash),
            HashSource::StoredStructured(text) => Some(sha256(text)),
            HashSource::Nothing => None,
        };
        Ok(Self {
            names: [record_ref, privacy, trust_tier].join("|").into(),
            ref_length: record_ref.len(),
            hash,
        })
    }

    /// `0x00 ‖ UTF-8(record_ref "|" hash "|" privacy "|" trust_tier)`, with `-` for no hash
    pub fn preimage(&self) -> String {
        let hash = self.hash.map_or_else(|| "-".into(), |hash| hash.to_string());
        ["\0", self.record_ref(), "|", &hash, "|", self.privacy(), "|", self.trust_tier()].concat()
    }

    /// SHA-256 of [`Self::preimage`].
    pub fn leaf(&self) -> Digest {
        sha256(self.preimage())
    }

    /// The record's ref.
    pub fn record_ref(&self) -> &str {
        &self.names[..self.ref_length]
    }

    /// Its hash, from whichever source.
    pub fn hash(&self) -> Option<Digest> {
        self.hash
    }

    /// Its privacy.
    pub fn privacy(&self) -> &str {
        self.names.rsplit('|').nth(1).unwrap_or_default()
    }

    /// Its trust tier.
    pub fn trust_tier(&self) -> &str {
        self.names.rsplit('|').next().unwrap_or_default()
    }
}

/// Reads a row as ARP's vectors write it. Other columns are ignored.
impl TryFrom<&Value> for Row {
    type Error = Error;

    fn try_from(row: &Value) -> Result<Self, Error> {
        const SOURCES: [&str; 2] = ["content_sha256", "content_structured_text"];
        let [record_ref, privacy, trust_tier] =
            ["record_ref", "privacy", "trust_tier"].map(|key| required_str(row, key));
        let source = match (optional_digest(row, &SOURCES[..1])?, optional_str(row, &SOURCES[1..])?)
        {
            (Some(hash), _) => HashSource::Content(hash),
            (None, Some(text)) => HashSource::StoredStructured(text),
            (None, None) => {
                // Unless the row says that it has neither, content under another name would go unbound.
                let says_so = SOURCES.iter().any(|key| row.get(key).is_some());
                if !says_so && row.as_object().is_some_and(|members| members.iter().len() > 3) {
                    return Err(Error::at(
                        &[],
                        format_args!(
                            "a row with other columns needs {}, if only as null",
                            SOURCES.join(" or ")
                        ),
                    ));
                }
                HashSource::Nothing
            }
        };
        Self::new(record_ref?, source, privacy?, trust_tier?)
    }
}

/// A row as our proofs write it.
#[derive(Serialize, Deserialize)]
struct Fields {
    record_ref: String,
    hash: Option<Digest>,
    privacy: String,
    trust_tier: String,
}

impl TryFrom<Fields> for Row {
    type Error = Error;

    fn try_from(fields: Fields) -> Result<Self, Error> {
        Self::new(
            &fields.record_ref,
            fields.hash.map_or(HashSource::Nothing, HashSource::Content),
            &fields.privacy,
            &fields.trust_tier,
        )
    }
}

impl From<Row> for Fields {
    fn from(row: Row) -> Self {
        Self {
            record_ref: row.record_ref().into(),
            hash: row.hash,
            privacy: row.privacy().into(),
            trust_tier: row.trust_tier().into(),
        }
    }
}
