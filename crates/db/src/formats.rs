//! Structs as stored bytes: JSON, or `postcard` for those that are written with every call.
//!
//! `postcard` stores no names, so the fields of a type that was released in it never change.

use encoding::json;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

pub(crate) fn unreadable() -> Error {
    Error::Damaged("a stored value cannot be read".into())
}

/// A record as JSON.
pub fn to_json(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("a record has only strings for keys")
}

/// The reverse of [`to_json`].
pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    str::from_utf8(bytes).ok().and_then(|text| json::from_str(text).ok()).ok_or_else(unreadable)
}

/// A record in `postcard`.
pub fn to_binary(record: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(record, Vec::with_capacity(512))
        .expect("a record's lists know their lengths")
}

/// The reverse of [`to_binary`].
pub fn from_binary<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(bytes) {
        Ok((record, [])) => Ok(record),
        _ => Err(unreadable()),
    }
}
