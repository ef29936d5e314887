//! RFC 8785 (JCS), and the two forms that differ from it in a rule or two.
//!
//! All three write no whitespace, order members by UTF-16 code unit, and escape only `"`, `\` and
//! control characters.

use crate::json::{
    Error, ErrorKind, Number, Value,
    write::{Form, write},
};

/// RFC 8785: every number is the nearest double, spelled as ECMAScript spells it.
pub fn jcs(value: &Value) -> Result<String, Error> {
    struct Jcs;

    impl Form for Jcs {
        fn number(number: &Number, out: &mut String) -> Result<(), ErrorKind> {
            match number.as_safe_integer() {
                Some(integer) => out.push_str(itoa::Buffer::new().format(integer)),
                None => {
                    let double = number.as_f64().ok_or(ErrorKind::NumberOutOfRange)?;
                    out.push_str(ryu_js::Buffer::new().format_finite(double.get()));
                }
            }
            Ok(())
        }
    }

    write::<Jcs>(value)
}

/// The Attested Context L0 subset: RFC 8785, refusing non-integers, integers past ±(2⁵³−1) and
/// keys outside ASCII.
pub fn l0(value: &Value) -> Result<String, Error> {
    struct L0;

    impl Form for L0 {
        fn number(number: &Number, out: &mut String) -> Result<(), ErrorKind> {
            let integer = number.as_safe_integer().ok_or(ErrorKind::NumberOutsideL0)?;
            out.push_str(itoa::Buffer::new().format(integer));
            Ok(())
        }

        fn admit_key(key: &str) -> Result<(), ErrorKind> {
            key.is_ascii().then_some(()).ok_or(ErrorKind::KeyOutsideL0)
        }
    }

    write::<L0>(value)
}

/// ASTP §5.1.2: RFC 8785 after NFC of every string, with integers keeping every digit.
/// Keys that become equal are refused.
#[cfg(feature = "astp")]
pub fn astp(value: &Value) -> Result<String, Error> {
    use crate::{
        json::{MAX_DEPTH, Object},
        nfc,
    };

    struct Astp;

    impl Form for Astp {
        fn number(number: &Number, out: &mut String) -> Result<(), ErrorKind> {
            out.push_str(&number.to_string());
            Ok(())
        }
    }

    fn normalized(value: &Value, depth: usize) -> Result<Value, Error> {
        Ok(match value {
            Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(ErrorKind::TooDeep)?,
            Value::String(text) => nfc(text).as_ref().into(),
            Value::Array(items) => {
                let item = |(index, item)| normalized(item, depth + 1).map_err(|e| e.within(index));
                Value::Array(items.iter().enumerate().map(item).collect::<Result<_, _>>()?)
            }
            Value::Object(object) => {
                let member = |(key, value)| {
                    Ok((nfc(key).into(), normalized(value, depth + 1).map_err(|e| e.within(key))?))
                };
                Object::from_members(object.iter().map(member).collect::<Result<_, Error>>()?)?
                    .into()
            }
            other => other.clone(),
        })
    }

    write::<Astp>(&normalized(value, 0)?)
}
