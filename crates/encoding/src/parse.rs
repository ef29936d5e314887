//! Values that are written as text.

use std::{fmt, marker::PhantomData, str::FromStr};

use serde::de::{Deserializer, Error, Visitor};

/// Text that is not the value it should be. The message never repeats the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// Not a digest.
    #[error("expected 64 hexadecimal digits")]
    Digest,
    /// Not a time.
    #[error("expected an RFC 3339 time, such as 2026-01-01T09:30:00Z")]
    Time,
    /// A local time, which names no instant.
    #[error("the time has no zone; add Z or an offset such as +02:00")]
    TimeWithoutZone,
    /// A time that the encoding cannot hold.
    #[error("the time lies outside the years 1970 to 9999")]
    TimeOutOfRange,
    /// NaN, an infinity, or not a number at all.
    #[error("expected a finite number")]
    NotFinite,
    /// A word outside a closed vocabulary, with the words inside it.
    #[error("expected one of {}", .0.join(", "))]
    Term(&'static [&'static str]),
}

/// Deserializes a string through [`FromStr`], without copying it.
#[inline]
pub fn deserialize_parsed<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    struct Parsed<T>(PhantomData<T>);

    impl<T: FromStr<Err: fmt::Display>> Visitor<'_> for Parsed<T> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string")
        }

        #[inline]
        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            text.parse().map_err(E::custom)
        }
    }

    deserializer.deserialize_str(Parsed(PhantomData))
}

/// Implements serde for a type through its `Display` and `FromStr`. Given a field and the way back from it,
/// a binary format gets that field instead.
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_text {
    ($name:ty $(, or in binary its $field:tt, $from_field:expr)?) => {
        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S: $crate::__private::serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::core::result::Result<S::Ok, S::Error> {
                $(if !serializer.is_human_readable() {
                    return $crate::__private::serde::Serialize::serialize(&self.$field, serializer);
                })?
                serializer.collect_str(self)
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            #[inline]
            fn deserialize<D: $crate::__private::serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::core::result::Result<Self, D::Error> {
                $(if !deserializer.is_human_readable() {
                    let field = $crate::__private::serde::Deserialize::deserialize(deserializer)?;
                    return $from_field(field);
                })?
                $crate::__private::deserialize_parsed(deserializer)
            }
        }

        impl From<$name> for $crate::json::Value {
            fn from(value: $name) -> Self {
                Self::String(value.to_string())
            }
        }
    };
}
