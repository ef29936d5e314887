//! RFC 6901 pointers, as text.

use encoding::json::Value;
use jsonptr::{Pointer, Token};

use crate::Error;

/// The keys along `pointer`.
pub(crate) fn keys(pointer: &str) -> Result<Vec<String>, Error> {
    let parsed = Pointer::parse(pointer).map_err(|_| {
        Error::Pointer(pointer.into(), "is no JSON pointer; one looks like /plan/seats")
    })?;
    Ok(parsed.tokens().map(|token| token.decoded().into()).collect())
}

pub(crate) fn child(parent: &str, key: impl ToString) -> String {
    format!("{parent}/{}", Token::new(key.to_string()).encoded())
}

/// `pointer` and each pointer above it, up to the empty one.
pub(crate) fn upwards(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0))
}

/// The members or items of `value`, each with its key.
pub(crate) fn children(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    let members = value
        .as_object()
        .into_iter()
        .flat_map(|object| object.iter())
        .map(|(key, value)| (key.to_owned(), value));
    members.chain(
        value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item)),
    )
}
