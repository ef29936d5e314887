use encoding::{Digest, json};

/// Why a record or a snapshot was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not of the expected shape.
    #[error(transparent)]
    Malformed(#[from] json::Error),
    /// Its `arp` member is not `"0"`.
    #[error("only ARP version \"0\" is supported")]
    Version,
    /// It states no content hash.
    #[error("`provenance.content_sha256` is missing")]
    NoHash,
    /// A stated hash is not the recomputed one.
    #[error("`{member}` is stated as {stated} but recomputes to {computed}")]
    #[non_exhaustive]
    Mismatch {
        /// Which hash.
        member: &'static str,
        /// What the document says.
        stated: Digest,
        /// What its inputs give.
        computed: Digest,
    },
    /// This member holds `|`.
    #[error("`{0}` holds a `|`, which would make the leaf ambiguous")]
    Separator(&'static str),
    /// Two records have one ref.
    #[error("the ref {record_ref} is used twice")]
    DuplicateRef {
        /// The ref.
        record_ref: String,
        /// The two records' positions as given, from 0.
        positions: [usize; 2],
    },
    /// A proof's path is misshapen.
    #[error(transparent)]
    Path(#[from] merkle::PathError),
    /// This record names one that does not name it back.
    #[error("its `{0}` names a record that does not name it back")]
    OneSidedLineage(&'static str),
    /// This record supersedes itself, directly or not.
    #[error("its lineage is a cycle")]
    LineageCycle,
    /// This record's id or ref is also another's id or ref.
    #[error("its id or ref also names another record, so lineage is ambiguous")]
    DuplicateId,
}

impl Error {
    /// A stable name for the kind of error.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "malformed",
            Self::Version => "unknown_version",
            Self::NoHash => "missing_member",
            Self::Mismatch { .. } => "hash_mismatch",
            Self::Separator(_) => "ambiguous_leaf",
            Self::DuplicateRef { .. } => "duplicate_ref",
            Self::Path(_) => "invalid_path",
            Self::OneSidedLineage(_) => "one_sided_lineage",
            Self::LineageCycle => "lineage_cycle",
            Self::DuplicateId => "duplicate_id",
        }
    }

    /// A complaint about the value at `path`.
    pub(crate) fn at(path: &[&str], message: impl std::fmt::Display) -> Self {
        path.iter().rfold(json::Error::shape(message), |error, key| error.within(key)).into()
    }
}

/// The string at `path`. Null and absent are both `None`.
pub(crate) fn optional_str<'a>(
    value: &'a json::Value,
    path: &[&str],
) -> Result<Option<&'a str>, Error> {
    match path.iter().fold(value, |value, key| &value[key]) {
        json::Value::Null => Ok(None),
        found => found.as_str().map(Some).ok_or_else(|| Error::at(path, "expected a string")),
    }
}

pub(crate) fn required_str<'a>(value: &'a json::Value, key: &str) -> Result<&'a str, Error> {
    optional_str(value, &[key])?
        .ok_or_else(|| Error::at(&[], format_args!("the member `{key}` is missing")))
}

pub(crate) fn optional_digest(value: &json::Value, path: &[&str]) -> Result<Option<Digest>, Error> {
    optional_str(value, path)?.map(str::parse).transpose().map_err(|error| Error::at(path, error))
}
