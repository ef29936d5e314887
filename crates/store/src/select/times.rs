//! Lengths and spans of time, as people type them.

use std::{
    fmt,
    str::FromStr,
    time::{Duration, SystemTime},
};

use astp_context::Timestamp;
use encoding::ParseError;

use crate::{Error, Result};

const DAY: Duration = Duration::from_secs(86_400);

/// A length of time, such as `30min`, `12h`, `180d` or `7y`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Age(Duration);

impl Age {
    /// How long it is.
    pub fn duration(self) -> Duration {
        self.0
    }

    /// The time that lies this far back.
    pub(crate) fn before_now(self) -> Result<Timestamp> {
        let time = SystemTime::now().checked_sub(self.0).and_then(|time| time.try_into().ok());
        time.ok_or(Error::BadValue("that age reaches back before 1970"))
    }

    /// Reads an age at which to erase. It refuses `6m`: read as minutes where months were meant,
    /// that would erase everything.
    pub fn to_erase_at(text: &str) -> Result<Self> {
        let age: Self = text.parse()?;
        if text.trim().to_lowercase().ends_with('m') {
            return Err(Error::BadValue(
                "m could mean minutes or months; write 30min, or days such as 180d",
            ));
        }
        Ok(age)
    }
}

impl FromStr for Age {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let expected = Error::BadValue("expected a number and a unit, such as 30min, 12h or 180d");
        humantime::parse_duration(text.trim()).map(Self).or(Err(expected))
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.as_nanos() % DAY.as_nanos() {
            0 => write!(f, "{}d", self.0.as_secs() / DAY.as_secs()),
            _ => humantime::format_duration(self.0).fmt(f),
        }
    }
}

encoding::serde_as_text!(Age);

/// A UTC day, written as a date alone, or an instant, written in RFC 3339.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub(crate) first: Timestamp,
    pub(crate) last: Timestamp,
}

impl Period {
    /// Its first instant.
    pub fn first(self) -> Timestamp {
        self.first
    }

    /// Its last instant.
    pub fn last(self) -> Timestamp {
        self.last
    }
}

impl From<Timestamp> for Period {
    fn from(instant: Timestamp) -> Self {
        Self { first: instant, last: instant }
    }
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Ok(first) = format!("{text}T00:00:00Z").parse::<Timestamp>() {
            return Ok(Self { first, last: first.saturating_add(DAY - Duration::from_millis(1)) });
        }
        text.parse::<Timestamp>().map(Self::from).map_err(|error| match error {
            ParseError::TimeWithoutZone => {
                Error::BadValue("the time has no zone; add Z or an offset such as +02:00")
            }
            _ => Error::BadValue(
                "expected a date such as 2026-03-03 or a time such as 2026-03-03T09:30:00Z, from 1970 on",
            ),
        })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.first == self.last { self.first.fmt(f) } else { write!(f, "{:.10}", self.first) }
    }
}

encoding::serde_as_text!(Period);
