//! Writing values as text.

use super::{Error, ErrorKind, MAX_DEPTH, Number, Value, token::plain_run};

/// The rules in which the canonical forms differ.
pub(crate) trait Form {
    fn number(number: &Number, out: &mut String) -> Result<(), ErrorKind>;

    fn admit_key(_key: &str) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// Writes `value` canonically (RFC 8785 §3.2). An object's members are already in order.
pub(crate) fn write<F: Form>(value: &Value) -> Result<String, Error> {
    let mut out = String::with_capacity(256);
    canonical::<F>(value, 0, &mut out).map(|()| out)
}

fn canonical<F: Form>(value: &Value, depth: usize, out: &mut String) -> Result<(), Error> {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => F::number(number, out)?,
        Value::String(text) => string(text, out),
        Value::NotFinite(_) => Err(ErrorKind::NumberOutOfRange)?,
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(ErrorKind::TooDeep)?,
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                comma(index, out);
                canonical::<F>(item, depth + 1, out).map_err(|error| error.within(index))?;
            }
            out.push(']');
        }
        Value::Object(object) => {
            out.push('{');
            for (index, (key, value)) in object.iter().enumerate() {
                F::admit_key(key).map_err(|kind| Error::from(kind).within(key))?;
                comma(index, out);
                string(key, out);
                out.push(':');
                canonical::<F>(value, depth + 1, out).map_err(|error| error.within(key))?;
            }
            out.push('}');
        }
    }
    Ok(())
}

#[inline]
fn comma(index: usize, out: &mut String) {
    if index > 0 {
        out.push(',');
    }
}

/// RFC 8785 §3.2.2.2.
#[inline]
fn string(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_run(text.as_bytes()));
        out.push_str(plain);
        let Some(&special) = rest.as_bytes().first() else { break };
        match special {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            0x08 => out.push_str("\\b"),
            0x0C => out.push_str("\\f"),
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            control => out.extend(["\\u00", const_hex::Buffer::<1>::new().format(&[control])]),
        }
        text = &rest[1..];
    }
    out.push('"');
}

/// Writes text that reads back as `value`, indented from the given level if there is one.
pub(super) fn faithful(value: &Value, level: Option<usize>, out: &mut String) {
    let inner = level.map(|level| level + 1);
    let line = |level: Option<usize>, out: &mut String| {
        if let Some(level) = level {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", level));
        }
    };
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => {
            let digits = number.to_string();
            let reads_as_integer = !number.is_integer() && !digits.contains(['.', 'e']);
            out.extend([digits.as_str(), if reads_as_integer { ".0" } else { "" }]);
        }
        Value::String(text) => string(text, out),
        Value::NotFinite(word) => out.push_str(word),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                comma(index, out);
                line(inner, out);
                faithful(item, inner, out);
            }
            line(level.filter(|_| !items.is_empty()), out);
            out.push(']');
        }
        Value::Object(object) => {
            out.push('{');
            for (index, (key, value)) in object.iter().enumerate() {
                comma(index, out);
                line(inner, out);
                string(key, out);
                out.push_str(if level.is_some() { ": " } else { ":" });
                faithful(value, inner, out);
            }
            line(level.filter(|_| !object.is_empty()), out);
            out.push('}');
        }
    }
}
