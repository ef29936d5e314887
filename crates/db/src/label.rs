use std::{fmt, str::FromStr};

use encoding::nfc;

use crate::{Error, Result};

/// The most bytes in a label's key and value together.
const MAX_LENGTH: usize = 4096;

/// A key and a value, written `KEY=VALUE`. Both are trimmed, and compared in NFC.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    key: String,
    value: String,
}

impl Label {
    /// The label `key=value`.
    pub fn new(key: &str, value: &str) -> Result<Self> {
        let key = Self::normalized(key);
        let value = Self::normalized(value);
        if key.is_empty() || value.is_empty() {
            Err(Error::BadValue("a label needs both a key and a value, as in ticket=4711"))
        } else if key.contains(|c: char| c == '=' || c.is_control()) {
            Err(Error::BadValue("a label's key cannot hold = or a control character"))
        } else if key.len() + value.len() > MAX_LENGTH {
            Err(Error::BadValue("a label is longer than the limit of 4,096 bytes"))
        } else {
            Ok(Self { key, value })
        }
    }

    /// A key or a value, as it is stored and compared.
    pub fn normalized(text: &str) -> String {
        nfc(text.trim()).into()
    }

    /// Its key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Its value.
    pub fn value(&self) -> &str {
        &self.value
    }
}

impl FromStr for Label {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        Self::new(key, value)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

encoding::serde_as_text!(Label);
