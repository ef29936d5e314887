use std::{fmt, str::FromStr, time::Duration};

use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};

use crate::ParseError;

/// An instant in whole milliseconds since 1970, the precision that ASTP hashes (§5.1.1).
///
/// It is read from RFC 3339 with any offset, truncating finer digits, and written in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The last instant of the year 9999, where RFC 3339 ends.
    const MAX_MILLIS: u64 = 253_402_300_799_999;

    /// The instant `millis` milliseconds after 1970-01-01T00:00:00Z.
    pub fn from_millis(millis: u64) -> Result<Self, ParseError> {
        (millis <= Self::MAX_MILLIS).then_some(Self(millis)).ok_or(ParseError::TimeOutOfRange)
    }

    /// Milliseconds since 1970-01-01T00:00:00Z.
    pub fn millis(self) -> u64 {
        self.0
    }

    /// This instant plus `duration`, stopping at the end of the year 9999.
    pub fn saturating_add(self, duration: Duration) -> Self {
        Self((u128::from(self.0) + duration.as_millis()).min(Self::MAX_MILLIS.into()) as u64)
    }

    pub(crate) fn utc(self) -> DateTime<Utc> {
        DateTime::UNIX_EPOCH + Duration::from_millis(self.0)
    }

    pub(crate) fn from_utc(time: DateTime<Utc>) -> Result<Self, ParseError> {
        Self::from_millis(time.timestamp_millis().try_into().or(Err(ParseError::TimeOutOfRange))?)
    }
}

/// Reads a date and time that lacks a zone.
pub(crate) fn parse_local(text: &str) -> Option<NaiveDateTime> {
    text.replacen(' ', "T", 1).parse().ok()
}

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match DateTime::parse_from_rfc3339(text) {
            Ok(time) => Self::from_utc(time.to_utc()),
            Err(_) if parse_local(text).is_some() => Err(ParseError::TimeWithoutZone),
            Err(_) => Err(ParseError::Time),
        }
    }
}

impl TryFrom<std::time::SystemTime> for Timestamp {
    type Error = ParseError;

    fn try_from(time: std::time::SystemTime) -> Result<Self, ParseError> {
        Self::from_utc(time.into())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

crate::serde_as_text!(
    Timestamp, or in binary its 0,
    |millis| Timestamp::from_millis(millis).map_err(serde::de::Error::custom)
);
