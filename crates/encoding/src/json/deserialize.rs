//! Reading straight into a serde type, with no tree in between.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashSet},
};

use serde::de::{
    self, Deserialize, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

use super::{Error, ErrorKind, number::Repr, read::skip, token::Tokens};

/// Reads `text` as a `T`, as strictly as [`parse`](super::parse).
pub fn from_str<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    from_str_noting_unknown(text).map(|(value, _)| value)
}

/// As [`from_str`], also giving the names of the members that `T` has no place for.
pub fn from_str_noting_unknown<'a, T: Deserialize<'a>>(
    text: &'a str,
) -> Result<(T, BTreeSet<String>), Error> {
    Tokens::over(text, |tokens| {
        let mut unknown = BTreeSet::new();
        let value = read(tokens, &mut unknown)?;
        tokens.end().map(|()| (value, unknown))
    })
}

/// Reads the next value as a `T`, adding to `unknown` the members that it has no place for.
pub(super) fn read<'a, T: Deserialize<'a>>(
    tokens: &mut Tokens<'a>,
    unknown: &mut BTreeSet<String>,
) -> Result<T, Error> {
    T::deserialize(&mut Reader { tokens, skipped: false, unknown })
}

type Fields = &'static [&'static str];

struct Reader<'t, 'a> {
    tokens: &'t mut Tokens<'a>,
    /// Whether the value just read was ignored.
    skipped: bool,
    unknown: &'t mut BTreeSet<String>,
}

impl<'a> Reader<'_, 'a> {
    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.tokens.string()?.ok_or_else(|| ErrorKind::LoneSurrogate.into())
    }

    #[inline(always)]
    fn visit_string<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value, Error> {
        match self.string()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    #[inline]
    fn members<V: Visitor<'a>>(
        &mut self,
        visitor: V,
        fields: Option<Fields>,
    ) -> Result<V::Value, Error> {
        self.tokens.open()?;
        visitor.visit_map(Members { reader: self, fields, index: 0, key: "".into(), seen: None })
    }
}

impl<'a> de::Deserializer<'a> for &mut Reader<'_, 'a> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.tokens.peek() {
            Some(b'n') => self.tokens.literal("null").and_then(|()| visitor.visit_unit()),
            Some(b't') => self.tokens.literal("true").and_then(|()| visitor.visit_bool(true)),
            Some(b'f') => self.tokens.literal("false").and_then(|()| visitor.visit_bool(false)),
            Some(b'"') => self.visit_string(visitor),
            Some(b'[') => {
                self.tokens.open()?;
                let mut items = Items { reader: self, index: 0, closed: false };
                let value = visitor.visit_seq(&mut items)?;
                if !items.closed && items.reader.tokens.has_item(items.index, b']')? {
                    return Err(Error::shape("the array has too many items"));
                }
                Ok(value)
            }
            Some(b'{') => self.members(visitor, None),
            _ => {
                let number = self.tokens.number()?;
                match &number.0 {
                    Repr::Integer(integer) => visitor.visit_i64(*integer),
                    Repr::LongInteger(digits) if let Ok(integer) = digits.parse() => {
                        visitor.visit_u64(integer)
                    }
                    _ => {
                        visitor.visit_f64(number.as_f64().ok_or(ErrorKind::NumberOutOfRange)?.get())
                    }
                }
            }
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.tokens.peek() {
            Some(b'"') => self.visit_string(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.tokens.peek() {
            Some(b'n') => self.tokens.literal("null").and_then(|()| visitor.visit_none()),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        fields: Fields,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.tokens.peek() {
            Some(b'{') => self.members(visitor, Some(fields)),
            _ => skip(self.tokens).and(Err(Error::shape("expected an object"))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.tokens.peek() {
            Some(b'"') => visitor.visit_enum(self.string()?.into_deserializer()),
            Some(b'{') => {
                self.tokens.open()?;
                let members =
                    Members { reader: self, fields: None, index: 0, key: "".into(), seen: None };
                let value = visitor.visit_enum(de::value::MapAccessDeserializer::new(members))?;
                if self.tokens.has_item(1, b'}')? {
                    Err(Error::shape("expected one member"))
                } else {
                    Ok(value)
                }
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        skip(self.tokens)?;
        self.skipped = true;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier
    }
}

struct Items<'r, 't, 'a> {
    reader: &'r mut Reader<'t, 'a>,
    index: usize,
    closed: bool,
}

impl<'a> SeqAccess<'a> for Items<'_, '_, 'a> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if self.closed || !self.reader.tokens.has_item(self.index, b']')? {
            self.closed = true;
            return Ok(None);
        }
        self.reader.tokens.count_value()?;
        self.index += 1;
        seed.deserialize(&mut *self.reader).map(Some).map_err(|error| error.within(self.index - 1))
    }
}

struct Members<'r, 't, 'a> {
    reader: &'r mut Reader<'t, 'a>,
    /// A struct's members. It notices when one of them repeats, so only the others go into `seen`.
    fields: Option<Fields>,
    index: usize,
    key: Cow<'a, str>,
    seen: Option<HashSet<Cow<'a, str>>>,
}

impl Members<'_, '_, '_> {
    #[cold]
    fn remember_key(&mut self) -> Result<(), Error> {
        if self.fields.is_some() && !self.reader.unknown.contains(&*self.key) {
            self.reader.unknown.insert(self.key.to_string());
        }
        self.reader.tokens.admit(self.index)?;
        match self.seen.get_or_insert_default().insert(self.key.clone()) {
            true => Ok(()),
            false => Err(Error::from(ErrorKind::DuplicateKey).within(&self.key)),
        }
    }
}

impl<'a> MapAccess<'a> for Members<'_, '_, 'a> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if !self.reader.tokens.has_item(self.index, b'}')? {
            return Ok(None);
        }
        self.key = match self.fields.and_then(|fields| fields.get(self.index)) {
            Some(&expected) if self.reader.tokens.eat_key(expected) => expected.into(),
            _ => self.reader.tokens.key()?.ok_or_else(|| Error::from(ErrorKind::LoneSurrogate))?,
        };
        self.index += 1;
        seed.deserialize(self.key.as_ref().into_deserializer()).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = seed.deserialize(&mut *self.reader).map_err(|error| error.within(&self.key))?;
        if std::mem::take(&mut self.reader.skipped) || self.fields.is_none() {
            self.remember_key()?;
        }
        Ok(value)
    }
}
