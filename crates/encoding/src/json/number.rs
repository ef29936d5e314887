use std::fmt;

use serde::ser::{Error as _, Serialize, Serializer};

use crate::Finite;

/// A JSON number: an integer with all its digits, or a finite double.
///
/// Spelling decides which: `1` is an integer, and `1.0` and `1e0` are doubles.
#[derive(Debug, Clone, PartialEq)]
pub struct Number(pub(super) Repr);

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Repr {
    Integer(i64),
    LongInteger(Box<str>),
    Double(Finite),
}

impl Number {
    /// The value, if it is an integer within ±(2⁵³−1), where doubles are exact.
    #[inline]
    pub fn as_safe_integer(&self) -> Option<i64> {
        match self.0 {
            Repr::Integer(integer) if integer.unsigned_abs() < 1 << 53 => Some(integer),
            _ => None,
        }
    }

    /// The nearest double, unless the number is too large for one.
    #[inline]
    pub fn as_f64(&self) -> Option<Finite> {
        match &self.0 {
            Repr::Integer(integer) => Finite::new(*integer as f64),
            Repr::LongInteger(digits) => digits.parse().ok(),
            Repr::Double(double) => Some(*double),
        }
    }

    /// Whether it was written with neither a fraction nor an exponent.
    pub fn is_integer(&self) -> bool {
        !matches!(self.0, Repr::Double(_))
    }

    /// Whether this is an integer whose digits RFC 8785 changes.
    pub fn is_rounded_by_jcs(&self) -> bool {
        self.is_integer()
            && self.as_safe_integer().is_none()
            && self.as_f64().is_none_or(|double| double.to_string() != self.to_string())
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self(Repr::Integer(integer))
    }
}

impl From<u64> for Number {
    fn from(integer: u64) -> Self {
        Self(
            i64::try_from(integer)
                .map_or_else(|_| Repr::LongInteger(integer.to_string().into()), Repr::Integer),
        )
    }
}

impl From<Finite> for Number {
    fn from(double: Finite) -> Self {
        Self(Repr::Double(double))
    }
}

/// An integer's own digits, or a double as ECMAScript spells it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Repr::Integer(integer) => integer.fmt(f),
            Repr::LongInteger(digits) => digits.fmt(f),
            Repr::Double(double) => double.fmt(f),
        }
    }
}

/// An integer past 128 bits is an error, since serde has no type for it.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Repr::Integer(integer) => integer.serialize(serializer),
            Repr::LongInteger(digits) => {
                digits.parse::<i128>().map_err(S::Error::custom)?.serialize(serializer)
            }
            Repr::Double(double) => double.serialize(serializer),
        }
    }
}
