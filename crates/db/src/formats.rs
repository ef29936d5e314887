//! Records as JSON.

use encoding::json;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

pub(crate) fn unreadable() -> Error {
    Error::Damaged("a stored value cannot be read".into())
}

/// A record as it is stored.
pub fn to_json(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("a record has only strings for keys")
}

/// Reads a stored record.
pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    str::from_utf8(bytes).ok().and_then(|text| json::from_str(text).ok()).ok_or_else(unreadable)
}
