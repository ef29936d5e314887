//! A record's content and its hash.

use encoding::{
    Digest, canonical,
    json::{Object, Value},
    object,
};

use crate::{Error, error::optional_str, sha256};

/// Text, structured data, or both.
#[derive(Debug, Clone, PartialEq)]
pub struct Content(pub(crate) Value);

impl Content {
    /// Text alone.
    pub fn text(text: &str) -> Self {
        Self(object! { "text" => text })
    }

    /// Structured data alone.
    pub fn structured(structured: Object) -> Self {
        Self(object! { "structured" => structured })
    }

    /// Both.
    pub fn text_and_structured(text: &str, structured: Object) -> Self {
        Self(object! { "text" => text, "structured" => structured })
    }

    /// The text alone when `structured` is absent or empty; otherwise the text, a newline, and the
    /// RFC 8785 form of `structured`. Nothing is trimmed or normalized.
    pub fn canonical(&self) -> Result<String, Error> {
        canonical_content(&self.0)
    }

    /// SHA-256 of [`Self::canonical`].
    pub fn hash(&self) -> Result<Digest, Error> {
        self.canonical().map(sha256)
    }

    /// Its JSON, with any unknown members.
    pub fn as_value(&self) -> &Value {
        &self.0
    }
}

pub(crate) fn canonical_content(content: &Value) -> Result<String, Error> {
    let text = content["text"].as_str().unwrap_or_default();
    match &content["structured"] {
        structured @ Value::Object(members) if !members.is_empty() => Ok([
            text,
            "\n",
            &canonical::jcs(structured).map_err(|error| error.within("structured"))?,
        ]
        .concat()),
        _ => Ok(text.into()),
    }
}

/// Checks the shape of the content at `path`.
pub(crate) fn check_shape(holder: &Value, path: &[&str]) -> Result<(), Error> {
    let content = path.iter().fold(holder, |value, key| &value[key]);
    // An object with other members only is something else, and would hash as empty text.
    let known = content.get("text").or(content.get("structured")).is_some();
    if !content.as_object().is_some_and(|members| known || members.is_empty()) {
        return Err(Error::at(path, "expected an object with `text` or `structured`"));
    }
    optional_str(holder, &[path, &["text"]].concat())?;
    match content["structured"] {
        Value::Null | Value::Object(_) => Ok(()),
        _ => Err(Error::at(&[path, &["structured"]].concat(), "expected an object")),
    }
}

impl TryFrom<Value> for Content {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        check_shape(&value, &[]).map(|()| Self(value))
    }
}
