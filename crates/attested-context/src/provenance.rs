//! The two rules of a bundle's provenance.

use std::collections::HashSet;

use encoding::{Timestamp, json::Value};

use crate::{
    Error,
    error::require,
    pointer,
    wire::{CONTEXT, POINTER, PROVENANCE, RETRIEVED_AT, SOURCE},
};

pub(crate) fn items(bundle: &Value) -> Result<&[Value], Error> {
    bundle[PROVENANCE].as_array().ok_or(Error::Malformed(format!("/{PROVENANCE}"), "an array"))
}

fn malformed(index: usize, member: &str, expected: &'static str) -> Error {
    Error::Malformed(format!("/{PROVENANCE}/{index}/{member}"), expected)
}

/// Every value is covered by a pointer, and every pointer resolves.
pub(crate) fn check_coverage(bundle: &Value) -> Result<(), Error> {
    let context = &bundle[CONTEXT];
    require(context.as_object().is_some(), Error::Malformed(format!("/{CONTEXT}"), "an object"))?;
    let mut pointers = HashSet::new();
    for (index, item) in items(bundle)?.iter().enumerate() {
        let resolving = item[POINTER].as_str().filter(|pointer| context.pointer(pointer).is_some());
        pointers.insert(resolving.ok_or_else(|| {
            malformed(index, POINTER, "a JSON pointer that resolves in the context")
        })?);
    }
    first_uncovered(context, String::new(), &pointers)
        .map_or(Ok(()), |pointer| Err(Error::Uncovered(pointer)))
}

fn first_uncovered(value: &Value, at: String, pointers: &HashSet<&str>) -> Option<String> {
    let mut children = pointer::children(value).peekable();
    if pointers.contains(&*at) {
        None
    } else if children.peek().is_none() && !at.is_empty() {
        Some(at)
    } else {
        children.find_map(|(key, child)| first_uncovered(child, pointer::child(&at, key), pointers))
    }
}

/// Every item has a source and an RFC 3339 time.
pub(crate) fn check_dates(bundle: &Value) -> Result<(), Error> {
    items(bundle)?.iter().enumerate().try_for_each(|(index, item)| {
        require(
            item[SOURCE].as_str().is_some_and(|name| !name.is_empty()),
            malformed(index, SOURCE, "the source's name"),
        )?;
        let dated =
            item[RETRIEVED_AT].as_str().is_some_and(|time| time.parse::<Timestamp>().is_ok());
        require(dated, malformed(index, RETRIEVED_AT, "an RFC 3339 time with a zone"))
    })
}
