//! The ordered form of memberships, declarations and 4.x links (ASTP §20).
//!
//! It is compact JSON with members in their declared order and no normalization. Floats and times
//! are strings, spelled as Python spells them.

use std::{fmt, str::FromStr};

use chrono::{DateTime, Datelike, SecondsFormat, SubsecRound, Timelike, Utc};

use crate::{
    Digest, Field, Finite, ParseError, Timestamp, json::Value, sha3, timestamp::parse_local,
};

/// An object in the ordered form, built one member at a time.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Ordered(Vec<String>);

impl Ordered {
    /// An object with no members yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a string, boolean, time or null. Floats go through [`Self::float`].
    pub fn member(self, name: &str, value: impl Into<Value>) -> Self {
        self.push(name, value.into())
    }

    /// Appends a float, as a string holding Python's `repr` of it, or null.
    pub fn float(self, name: &str, value: impl Into<Option<Finite>>) -> Self {
        self.member(name, value.into().map(python_repr))
    }

    /// Appends an array of objects.
    pub fn list(self, name: &str, items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
        self.push(name, format_args!("[{}]", items.join(",")))
    }

    /// SHA3-256 of the text, with no prefix.
    pub fn finish<D: From<Digest>>(&self) -> D {
        sha3(self.to_string()).into()
    }

    fn push(mut self, name: &str, json: impl fmt::Display) -> Self {
        self.0.push(format!("{}:{json}", Value::from(name)));
        self
    }
}

impl fmt::Display for Ordered {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{{{}}}", self.0.join(","))
    }
}

/// The shortest digits that round-trip: positional from 1e-4 up to 1e16, scientific beyond.
fn python_repr(value: Finite) -> String {
    let sign = if value.get().is_sign_negative() { "-" } else { "" };
    let magnitude = value.get().abs();
    let mut buffer = ryu_js::Buffer::new();
    let ecmascript = buffer.format_finite(magnitude);
    if magnitude == 0.0 || (1e-4..1e16).contains(&magnitude) {
        let point = if ecmascript.contains('.') { "" } else { ".0" };
        return format!("{sign}{ecmascript}{point}");
    }
    let (mantissa, exponent) = ecmascript.split_once('e').unwrap_or((ecmascript, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let leading_zeros = digits.len() - digits.trim_start_matches('0').len();
    let exponent = exponent.parse().unwrap_or(0) + whole.len() as i32 - 1 - leading_zeros as i32;
    let (first, rest) = digits.trim_matches('0').split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    format!("{sign}{first}{point}{rest}e{exponent:+03}")
}

/// An instant to the microsecond, as the ordered form hashes it. A time with no zone means UTC.
///
/// As a [`Field`] it is a `TIMESTAMP`, truncated to milliseconds. ASTP defines none before 1970, so
/// check [`Self::timestamp`] before relying on such a digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MicroTime(DateTime<Utc>);

impl MicroTime {
    /// The instant truncated to milliseconds, unless it lies before 1970.
    pub fn timestamp(self) -> Option<Timestamp> {
        Timestamp::from_utc(self.0).ok()
    }
}

impl From<Timestamp> for MicroTime {
    fn from(time: Timestamp) -> Self {
        Self(time.utc())
    }
}

impl FromStr for MicroTime {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let time = match DateTime::parse_from_rfc3339(text) {
            Ok(time) => time.to_utc(),
            Err(_) => parse_local(text).ok_or(ParseError::Time)?.and_utc(),
        };
        (1..=9999)
            .contains(&time.year())
            .then(|| Self(time.trunc_subsecs(6)))
            .ok_or(ParseError::Time)
    }
}

/// UTC as `+00:00`, with six fraction digits, or none when they are zero.
impl fmt::Display for MicroTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let digits =
            if self.0.nanosecond() == 0 { SecondsFormat::Secs } else { SecondsFormat::Micros };
        f.pad(&self.0.to_rfc3339_opts(digits, false))
    }
}

impl Field for MicroTime {
    fn encode(&self, out: &mut Vec<u8>) {
        self.timestamp().encode(out);
    }
}

crate::serde_as_text!(MicroTime);
