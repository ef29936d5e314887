//! How our types are kept in the columns of either database.

use std::{borrow::Cow, sync::Arc};

use astp_context::{EntryType, Role, Seal, SealedCall, TimeSource};
use astp_links::LinkType;
use encoding::{Digest, Text, Timestamp, Uuid};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    SchemaVersion,
    compression::{compress_seal, decompress_seal},
    from_binary, from_json, to_binary, to_json,
};

/// What a driver sends or receives. PostgreSQL gives text back as bytes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, [u8]>),
    Bytes(Cow<'a, [u8]>),
    List(Vec<Value<'a>>),
}

impl Value<'_> {
    pub(crate) fn integer(&self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        if let Self::Text(bytes) | Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        str::from_utf8(self.bytes()?).ok()
    }
}

/// A parameter of a statement.
pub(crate) trait Param {
    fn value(&self) -> Value<'_>;
}

/// What one column holds.
pub(crate) trait Column: Sized {
    fn read(value: &Value) -> Option<Self>;
}

/// Implements [`Param`] and [`Column`] for types, given the way to a [`Value`] and the way back.
macro_rules! stored_as {
    ($($ours:ty),* => |$written:ident| $write:expr, |$value:ident| $read:expr) => {$(
        impl $crate::sql::Param for $ours {
            fn value(&self) -> $crate::sql::Value<'_> {
                let $written = self;
                $write
            }
        }

        impl $crate::sql::Column for $ours {
            fn read($value: &$crate::sql::Value) -> Option<Self> {
                $read
            }
        }
    )*};
}
pub(crate) use stored_as;

stored_as!(i64 => |number| Value::Integer(*number), |value| value.integer());
stored_as!(bool => |flag| Value::Integer((*flag).into()), |value| Some(value.integer()? != 0));
stored_as!(
    u32, u64, usize => |number| Value::Integer(i64::try_from(*number as i128).unwrap_or(i64::MAX)),
    |value| value.integer()?.try_into().ok()
);
stored_as!(
    Timestamp => |time| Value::Integer(time.millis().cast_signed()),
    |value| Self::from_millis(u64::read(value)?).ok()
);
stored_as!(
    Vec<u8> => |bytes| Value::Bytes(Cow::Borrowed(bytes)),
    |value| Some(value.bytes()?.to_vec())
);
stored_as!([u8; 16] => |bytes| Value::Bytes(Cow::Borrowed(bytes)), |value| value.bytes()?.try_into().ok());
stored_as!(
    Uuid => |id| Value::Bytes(Cow::Borrowed(id.as_bytes())),
    |value| Self::from_slice(value.bytes()?).ok()
);
stored_as!(
    Digest => |hash| Value::Bytes(Cow::Borrowed(&hash.0)),
    |value| value.bytes()?.try_into().ok().map(Self)
);
stored_as!(
    String, Text, LinkType =>
    |text| Value::Text(text.as_str().as_bytes().into()),
    |value| value.text()?.parse().ok()
);
stored_as!(
    EntryType, Role, SchemaVersion, TimeSource => |word| Value::Text(shorten(word.as_str()).as_bytes().into()),
    |value| lengthen(value.text()?).parse().ok()
);
stored_as!(
    Seal => |seal| Value::Bytes(compress_seal(seal).into()),
    |value| decompress_seal(value.bytes()?).ok()
);
stored_as!(
    Box<SealedCall> => |call| Value::Bytes(to_binary(call).into()),
    |value| from_binary(value.bytes()?).ok()
);

/// Words that nearly every turn has, and what stands for each in its row.
const SHORT_FORMS: [(&str, &str); 10] = [
    ("recorded", "r"),
    ("given", "g"),
    ("attachment", "a"),
    ("external", "e"),
    ("tool_output", "o"),
    ("system", "s"),
    ("user", "u"),
    ("tool", "t"),
    ("ctxseal-message/1", "1"),
    ("ctxseal-message/2", "2"),
];

fn shorten(word: &str) -> &str {
    SHORT_FORMS.iter().find(|(long, _)| *long == word).map_or(word, |(_, short)| short)
}

fn lengthen(stored: &str) -> &str {
    SHORT_FORMS.iter().find(|(_, short)| *short == stored).map_or(stored, |(long, _)| long)
}

impl Param for &str {
    fn value(&self) -> Value<'_> {
        Value::Text(self.as_bytes().into())
    }
}

impl Param for &[u8] {
    fn value(&self) -> Value<'_> {
        Value::Bytes(Cow::Borrowed(self))
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

impl<T: Column> Column for Option<T> {
    fn read(value: &Value) -> Option<Self> {
        if matches!(value, Value::Null) { Some(None) } else { T::read(value).map(Some) }
    }
}

impl<T: Param> Param for Arc<T> {
    fn value(&self) -> Value<'_> {
        T::value(self)
    }
}

impl<T: Column> Column for Arc<T> {
    fn read(value: &Value) -> Option<Self> {
        T::read(value).map(Self::new)
    }
}

/// A column of JSON.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> Param for Json<T> {
    fn value(&self) -> Value<'_> {
        Value::Text(to_json(&self.0).into())
    }
}

impl<T: DeserializeOwned> Column for Json<T> {
    fn read(value: &Value) -> Option<Self> {
        from_json(value.bytes()?).ok().map(Self)
    }
}

/// The parameter of `= ANY (?1)`. SQLite runs the statement once for each value, in ascending order,
/// so `ORDER BY` must begin with the matched column, and `GROUP BY` must include it.
pub(crate) struct List<'a, T>(pub &'a [T]);

impl<T: Param> Param for List<'_, T> {
    fn value(&self) -> Value<'_> {
        let mut values = Vec::from_iter(self.0.iter().map(T::value));
        values.sort_unstable();
        values.dedup();
        Value::List(values)
    }
}
