//! Reading whole values.

use std::collections::HashSet;

use super::{Error, ErrorKind, Object, Value, token::Tokens};

/// Reads `text` as exactly one JSON value.
pub fn parse(text: &str) -> Result<Value, Error> {
    Tokens::over(text, |tokens| whole(tokens, false))
}

/// What [`parse_lenient`] read.
#[derive(Debug, Clone, PartialEq)]
pub struct Lenient {
    /// The value.
    pub value: Value,
    /// Whether a lone surrogate in it was replaced with U+FFFD.
    pub has_replacement: bool,
}

/// As [`parse`], but for what Python and JavaScript write into logs: a lone surrogate is replaced, and
/// `NaN` and the infinities become [`Value::NotFinite`]. Never read a proof with it.
pub fn parse_lenient(text: &str) -> Result<Lenient, Error> {
    Tokens::over(text, |tokens| {
        tokens.replacements = Some(0);
        Ok(Lenient { value: whole(tokens, true)?, has_replacement: tokens.replacements != Some(0) })
    })
}

/// The text of the member `key`, if `text` is an object that has it.
///
/// Reading stops there, so what follows is unchecked. This suits choosing how to read a document.
pub fn member<'a>(text: &'a str, key: &str) -> Result<Option<&'a str>, Error> {
    Tokens::over(text, |tokens| {
        if tokens.peek() != Some(b'{') {
            return skip(tokens).map(|()| None);
        }
        tokens.open()?;
        let mut index = 0;
        while tokens.has_item(index, b'}')? {
            let name = tokens.key()?.ok_or(ErrorKind::LoneSurrogate)?;
            let value = tokens.span(skip).map_err(|error| error.within(&name))?;
            if name == key {
                return Ok(Some(value));
            }
            index += 1;
        }
        Ok(None)
    })
}

/// The key and the text of each member of the object `text`, in their order.
///
/// ```
/// let members = encoding::json::members(r#"{"z": 1.10, "a": [ ]}"#)?;
/// assert_eq!(members, [("z".into(), "1.10"), ("a".into(), "[ ]")]);
/// # Ok::<_, encoding::json::Error>(())
/// ```
pub fn members(text: &str) -> Result<Vec<(String, &str)>, Error> {
    Tokens::over(text, |tokens| {
        if tokens.peek() != Some(b'{') {
            return Err(Error::shape("expected an object"));
        }
        tokens.open()?;
        let mut members = Vec::new();
        while tokens.has_item(members.len(), b'}')? {
            let key = tokens.key()?.ok_or(ErrorKind::LoneSurrogate)?.into_owned();
            let value = tokens.span(skip).map_err(|error| error.within(&key))?;
            members.push((key, value));
        }
        tokens.end().map(|()| members)
    })
}

/// The text of each item of the array `text`, to be read one at a time.
pub fn items(text: &str) -> Result<Vec<&str>, Error> {
    Tokens::over(text, |tokens| {
        if tokens.peek() != Some(b'[') {
            return Err(Error::shape("expected an array"));
        }
        let items = array(tokens, |tokens| tokens.span(skip))?;
        tokens.end().map(|()| items)
    })
}

fn whole(tokens: &mut Tokens, is_lenient: bool) -> Result<Value, Error> {
    let value = value(tokens, is_lenient)?;
    tokens.end().map(|()| value)
}

fn value(tokens: &mut Tokens, is_lenient: bool) -> Result<Value, Error> {
    tokens.count_value()?;
    match tokens.peek() {
        Some(b'n') => tokens.literal("null").map(|()| Value::Null),
        Some(b't') => tokens.literal("true").map(|()| true.into()),
        Some(b'f') => tokens.literal("false").map(|()| false.into()),
        Some(b'"') => Ok(tokens.string()?.ok_or(ErrorKind::LoneSurrogate)?.into_owned().into()),
        Some(b'[') => array(tokens, |tokens| value(tokens, is_lenient)).map(Value::Array),
        Some(b'{') => object(tokens, is_lenient),
        Some(b'N' | b'I' | b'-') if is_lenient => {
            let word =
                ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| tokens.eat_word(word));
            word.map_or_else(
                || tokens.number().map(Value::Number),
                |word| Ok(Value::NotFinite(word)),
            )
        }
        _ => tokens.number().map(Value::Number),
    }
}

fn array<'a, T>(
    tokens: &mut Tokens<'a>,
    item: impl Fn(&mut Tokens<'a>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    tokens.open()?;
    let mut items = Vec::new();
    while tokens.has_item(items.len(), b']')? {
        let item = item(tokens).map_err(|error| error.within(items.len()))?;
        push(tokens, &mut items, item);
    }
    Ok(items)
}

/// Gives an only item room for one, where a vector would start with four.
fn push<T>(tokens: &mut Tokens, items: &mut Vec<T>, item: T) {
    if items.is_empty() && tokens.peek() != Some(b',') {
        items.reserve_exact(1);
    }
    items.push(item);
}

fn object(tokens: &mut Tokens, is_lenient: bool) -> Result<Value, Error> {
    tokens.open()?;
    let mut members = Vec::new();
    while tokens.has_item(members.len(), b'}')? {
        let key = tokens.key()?.ok_or(ErrorKind::LoneSurrogate)?.into_owned();
        let value = value(tokens, is_lenient).map_err(|error| error.within(&key))?;
        push(tokens, &mut members, (key, value));
    }
    Object::from_members(members).map(Value::Object)
}

/// Checks one value as strictly as [`parse`] does, without keeping it.
pub(super) fn skip(tokens: &mut Tokens) -> Result<(), Error> {
    match tokens.peek() {
        Some(b'"') => Ok(tokens.string()?.map(drop).ok_or(ErrorKind::LoneSurrogate)?),
        Some(b'[') => array(tokens, skip).map(drop),
        Some(b'{') => {
            tokens.open()?;
            let mut keys = HashSet::new();
            while tokens.has_item(keys.len(), b'}')? {
                let key = tokens.key()?.ok_or(ErrorKind::LoneSurrogate)?;
                skip(tokens).map_err(|error| error.within(&key))?;
                tokens.admit(keys.len())?;
                if let Some(key) = keys.replace(key) {
                    return Err(Error::from(ErrorKind::DuplicateKey).within(key));
                }
            }
            Ok(())
        }
        Some(b'n') => tokens.literal("null"),
        Some(b't') => tokens.literal("true"),
        Some(b'f') => tokens.literal("false"),
        _ => tokens.number().map(drop),
    }
}
