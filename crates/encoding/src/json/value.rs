use std::{fmt, ops::Index};

use serde::ser::{Error as _, Serialize, Serializer};

use super::{ErrorKind, Number, Object, write};
use crate::Finite;

/// A JSON value that has lost nothing in reading.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Value>),
    /// An object.
    Object(Object),
    /// `NaN`, `Infinity` or `-Infinity`, which only [`parse_lenient`](super::parse_lenient) reads.
    /// Every canonical form refuses it.
    NotFinite(&'static str),
}

impl Value {
    /// The member `key`, if this is an object that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_object()?.get(key)
    }

    /// The value at an RFC 6901 `pointer`.
    pub fn pointer(&self, pointer: &str) -> Option<&Self> {
        jsonptr::Pointer::parse(pointer).ok()?.tokens().try_fold(self, |value, token| match value {
            Self::Array(items) => items.get(token.to_index().ok()?.for_len(items.len()).ok()?),
            _ => value.get(&token.decoded()),
        })
    }

    /// The value at an RFC 6901 `pointer`, to change.
    pub fn pointer_mut(&mut self, pointer: &str) -> Option<&mut Self> {
        jsonptr::Pointer::parse(pointer).ok()?.tokens().try_fold(self, |value, token| match value {
            Self::Array(items) => {
                let index = token.to_index().ok()?.for_len(items.len()).ok()?;
                items.get_mut(index)
            }
            Self::Object(object) => object.get_mut(&token.decoded()),
            _ => None,
        })
    }

    /// Whether this is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether it holds an integer whose digits RFC 8785 changes.
    pub fn is_rounded_by_jcs(&self) -> bool {
        match self {
            Self::Number(number) => number.is_rounded_by_jcs(),
            Self::Array(items) => items.iter().any(Self::is_rounded_by_jcs),
            Self::Object(object) => object.iter().any(|(_, value)| value.is_rounded_by_jcs()),
            _ => false,
        }
    }
}

/// The member `key`, or `null` where there is none.
impl Index<&str> for Value {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        static NULL: Value = Value::Null;
        self.get(key).unwrap_or(&NULL)
    }
}

/// Compact JSON that reads back as the same value; `{:#}` indents it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        write::faithful(self, f.alternate().then_some(0), &mut text);
        f.write_str(&text)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(object) => object.serialize(serializer),
            Self::NotFinite(_) => Err(S::Error::custom(ErrorKind::NumberOutOfRange)),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident,)*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Bool,
    i64 => Number,
    u64 => Number,
    Finite => Number,
    &str => String,
    &String => String,
    String => String,
    Object => Object,
}

#[cfg(feature = "astp")]
impl From<crate::Uuid> for Value {
    fn from(id: crate::Uuid) -> Self {
        Self::String(id.to_string())
    }
}

/// NaN and the infinities are refused, never turned into `null`.
impl TryFrom<f64> for Value {
    type Error = crate::ParseError;

    fn try_from(float: f64) -> Result<Self, Self::Error> {
        Finite::try_from(float).map(Self::from)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(T::into).collect())
    }
}
