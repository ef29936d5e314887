//! A record as it is served or proposed.

use std::{fmt, str::FromStr};

use encoding::{
    Digest,
    json::{self, Value},
};

use crate::{
    Content, Error, HashSource, Row,
    content::{canonical_content, check_shape},
    error::{optional_digest, optional_str, required_str},
    sha256,
};

/// An envelope whose known members have the right types.
///
/// It keeps its JSON whole, so unknown members survive a round trip, as does null against absent.
/// Every vocabulary is open, since only examples of each are published.
#[derive(Debug, Clone, PartialEq)]
pub struct Envelope(Value);

const CONTENT_SHA256: &[&str] = &["provenance", "content_sha256"];

macro_rules! string_members {
    ($($(#[$doc:meta])* $name:ident = $($key:literal).+;)*) => {
        const STRING_MEMBERS: &[&[&str]] = &[$(&[$($key),+]),*];

        impl Envelope {$(
            $(#[$doc])*
            pub fn $name(&self) -> Option<&str> {
                self.0$([$key])+.as_str()
            }
        )*}
    };
}

string_members! {
    /// The id that the server assigned.
    id = "id";
    /// The ref by which a snapshot knows it. A proposal has none.
    record_ref = "ref";
    /// The ARK that it belongs to.
    ark = "ark";
    /// Its facet, such as `framework`.
    facet = "facet";
    /// Its kind, such as `definition`.
    kind = "kind";
    /// Its authorship, such as `self_paraphrase`.
    authorship = "authorship";
    /// Its trust tier, such as `T1`.
    trust_tier = "trust_tier";
    /// Its privacy, such as `training`.
    privacy = "privacy";
    /// Its status, such as `accepted`.
    status = "status";
    /// The kind of source that it came from.
    source_kind = "provenance"."source_kind";
    /// That source.
    source_ref = "provenance"."source_ref";
    /// When it was captured, as written.
    captured_at = "time"."captured_at";
    /// The id or ref of the record that it replaces.
    supersedes = "lineage"."supersedes";
    /// The id or ref of the record that replaced it.
    superseded_by = "lineage"."superseded_by";
}

impl Envelope {
    /// Its content.
    pub fn content(&self) -> Content {
        Content(self.0["content"].clone())
    }

    /// Recomputes the content's hash, and returns it if `content_sha256` states the same.
    pub fn check(&self) -> Result<Digest, Error> {
        let stated = optional_digest(&self.0, CONTENT_SHA256)?.ok_or(Error::NoHash)?;
        let computed = sha256(canonical_content(&self.0["content"])?);
        if stated == computed {
            Ok(computed)
        } else {
            Err(Error::Mismatch { member: "content_sha256", stated, computed })
        }
    }

    /// The snapshot row of a served envelope, once its hash is checked.
    pub fn row(&self) -> Result<Row, Error> {
        let [record_ref, privacy, trust_tier] =
            ["ref", "privacy", "trust_tier"].map(|key| required_str(&self.0, key));
        Row::new(record_ref?, HashSource::Content(self.check()?), privacy?, trust_tier?)
    }

    /// Its JSON.
    pub fn as_value(&self) -> &Value {
        &self.0
    }
}

impl TryFrom<Value> for Envelope {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        if value["arp"].as_str() != Some("0") {
            return Err(Error::Version);
        }
        if let Some(key) = ["provenance", "lineage", "time"]
            .into_iter()
            .find(|key| !matches!(value[key], Value::Null | Value::Object(_)))
        {
            return Err(Error::at(&[key], "expected an object"));
        }
        check_shape(&value, &["content"])?;
        optional_digest(&value, CONTENT_SHA256)?;
        STRING_MEMBERS.iter().try_for_each(|path| optional_str(&value, path).map(drop))?;
        Ok(Self(value))
    }
}

impl FromStr for Envelope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        json::parse(text)?.try_into()
    }
}

/// Its JSON; `{:#}` indents it.
impl fmt::Display for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
