use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::ParseError;

/// A float that is neither NaN nor infinite: the only kind that any form here can hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Finite(f64);

impl Finite {
    /// Wraps `value` unless it is NaN or infinite.
    pub const fn new(value: f64) -> Option<Self> {
        if value.is_finite() { Some(Self(value)) } else { None }
    }

    /// The float itself.
    pub const fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Finite {
    type Error = ParseError;

    fn try_from(value: f64) -> Result<Self, ParseError> {
        Self::new(value).ok_or(ParseError::NotFinite)
    }
}

impl FromStr for Finite {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        text.parse().ok().and_then(Self::new).ok_or(ParseError::NotFinite)
    }
}

/// ECMAScript's `Number::toString`.
impl fmt::Display for Finite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(ryu_js::Buffer::new().format_finite(self.0))
    }
}
