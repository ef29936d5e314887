//! Protobuf messages, a field at a time: a decoded list can take a hundred times the room of its bytes.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use encoding::json::Value;
use prost::encoding::{WireType, decode_key, decode_varint};

use super::otlp::{Field, Message, Scalar};
use crate::error::{Error, Result};

enum Raw<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// Takes fields off `message` up to the next one that has this `number`.
fn next<'a>(message: &mut &'a [u8], number: u32) -> Result<Option<Raw<'a>>> {
    while !message.is_empty() {
        let (found, wire_type) = decode_key(message).map_err(Error::shape)?;
        let little_endian =
            |bytes: &[u8]| bytes.iter().rfold(0, |high, low| high << 8 | u64::from(*low));
        let raw = match wire_type {
            WireType::Varint => Raw::Number(decode_varint(message).map_err(Error::shape)?),
            WireType::SixtyFourBit => Raw::Number(little_endian(split_off(message, 8)?)),
            WireType::ThirtyTwoBit => Raw::Number(little_endian(split_off(message, 4)?)),
            WireType::LengthDelimited => {
                let length = decode_varint(message).map_err(Error::shape)?;
                Raw::Bytes(split_off(message, length)?)
            }
            _ => return Err(Error::shape("OTLP has no protobuf groups")),
        };
        if found == number {
            return Ok(Some(raw));
        }
    }
    Ok(None)
}

fn split_off<'a>(message: &mut &'a [u8], length: u64) -> Result<&'a [u8]> {
    let bytes = usize::try_from(length).ok().and_then(|length| message.split_off(..length));
    bytes.ok_or_else(|| Error::shape("a protobuf field runs past the end of its message"))
}

/// Of a field that is given twice, the last counts.
fn last(mut message: &[u8], number: u32) -> Result<Option<Raw<'_>>> {
    let mut last = None;
    while let Some(raw) = next(&mut message, number)? {
        last = Some(raw);
    }
    Ok(last)
}

fn wrong_type() -> Error {
    Error::shape("a protobuf field has the wrong type")
}

impl Message for &[u8] {
    fn list(&mut self, (_, number): Field, most: usize) -> Result<Vec<Self>> {
        let mut rest = *self;
        let mut items = Vec::new();
        while let Some(raw) = next(&mut rest, number)? {
            let Raw::Bytes(item) = raw else { return Err(wrong_type()) };
            if items.len() == most {
                return Err(Error::TooLarge);
            }
            items.push(item);
        }
        Ok(items)
    }

    fn inner(&mut self, (_, number): Field) -> Result<Option<Self>> {
        match last(self, number)? {
            Some(Raw::Bytes(inner)) => Ok(Some(inner)),
            Some(Raw::Number(_)) => Err(wrong_type()),
            None => Ok(None),
        }
    }

    fn scalar(
        &mut self,
        (_, number): Field,
        scalar: Scalar,
        is_mended: &mut bool,
    ) -> Result<Value> {
        let Some(raw) = last(self, number)? else { return Ok(Value::Null) };
        Ok(match (scalar, raw) {
            // One string that was cut inside a character must not lose its whole span.
            (Scalar::Text, Raw::Bytes(bytes)) => {
                let text = str::from_utf8(bytes)
                    .map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
                *is_mended |= matches!(text, Cow::Owned(_));
                text.into_owned().into()
            }
            (Scalar::Id, Raw::Bytes(id)) => const_hex::encode(&id[..id.len().min(32)]).into(),
            (Scalar::Bytes, Raw::Bytes(bytes)) => STANDARD.encode(bytes).into(),
            (Scalar::Bool, Raw::Number(flag)) => (flag != 0).into(),
            (Scalar::Unsigned, Raw::Number(number)) => number.into(),
            (Scalar::Signed, Raw::Number(number)) => number.cast_signed().into(),
            (Scalar::Double, Raw::Number(bits)) => {
                let double = f64::from_bits(bits);
                let in_words = |_| double.to_string().replace("inf", "Infinity").into();
                double.try_into().unwrap_or_else(in_words)
            }
            _ => return Err(wrong_type()),
        })
    }
}
