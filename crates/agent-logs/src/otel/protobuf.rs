//! OTLP in protobuf: the fields that we read, under the numbers that `opentelemetry-proto` gives them.
//!
//! Fields are read one at a time, since a decoded list can take a hundred times the room of its bytes. The
//! two signals nest alike down to their records, and one bad record spoils no other.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use encoding::json::{self, Value};
use prost::encoding::{WireType, decode_key, decode_varint};

use super::{
    gatherer::Gatherer,
    record::{self, Record, Signal, labels_of, span_key},
};
use crate::{error::Error, value::object_of};

/// How deep values may nest. A call that waits is kept as JSON, with its values some levels down.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}
use Field::{Bytes, Number};

/// Calls `read` with the number and the value of each field of `message`.
fn each_field<'a>(
    mut message: &'a [u8],
    mut read: impl FnMut(u32, Field<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    while !message.is_empty() {
        let (number, wire_type) = decode_key(&mut message).map_err(Error::shape)?;
        let length = match wire_type {
            WireType::Varint => {
                read(number, Number(decode_varint(&mut message).map_err(Error::shape)?))?;
                continue;
            }
            WireType::SixtyFourBit => 8,
            WireType::ThirtyTwoBit => 4,
            WireType::LengthDelimited => decode_varint(&mut message).map_err(Error::shape)?,
            WireType::StartGroup | WireType::EndGroup => {
                return Err(Error::shape("OTLP has no protobuf groups"));
            }
        };
        let bytes = usize::try_from(length).ok().and_then(|length| message.split_off(..length));
        let bytes = bytes
            .ok_or_else(|| Error::shape("a protobuf field runs past the end of its message"))?;
        match (wire_type, bytes.first_chunk()) {
            (WireType::SixtyFourBit, Some(bytes)) => {
                read(number, Number(u64::from_le_bytes(*bytes)))?
            }
            (WireType::LengthDelimited, _) => read(number, Bytes(bytes))?,
            _ => {}
        }
    }
    Ok(())
}

/// Calls `read` with each message in the field `number`.
fn each_message<'a>(
    message: &'a [u8],
    number: u32,
    mut read: impl FnMut(&'a [u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    each_field(message, |found, field| match field {
        Bytes(inner) if found == number => read(inner),
        Number(_) if found == number => Err(Error::shape("a protobuf field has the wrong type")),
        _ => Ok(()),
    })
}

/// Reads a request, and says whether it has any resource.
pub(super) fn read(body: &[u8], signal: Signal, gatherer: &mut Gatherer) -> Result<bool, Error> {
    charge_for_each(body, gatherer)?;
    let mut has_resources = false;
    each_message(body, 1, |resource| {
        has_resources = true;
        let mut decoder = Decoder::new(gatherer);
        let mut attributes = Value::Null;
        each_message(resource, 1, |described| {
            decoder.object(described, 1, 0).map(|read| attributes = read)
        })?;
        gatherer.resource = labels_of(&attributes);
        each_message(resource, 2, |scope| read_scope(scope, signal, gatherer))
    })?;
    Ok(has_resources)
}

/// Charges for each resource, scope and record before any is decoded, so that a flood is refused at once.
fn charge_for_each(body: &[u8], gatherer: &mut Gatherer) -> Result<(), Error> {
    const COST: usize = 128;
    each_message(body, 1, |resource| {
        gatherer.charge(COST)?;
        each_message(resource, 2, |scope| {
            gatherer.charge(COST)?;
            each_message(scope, 2, |_| gatherer.charge(COST))
        })
    })
}

fn read_scope(scope: &[u8], signal: Signal, gatherer: &mut Gatherer) -> Result<(), Error> {
    let mut name: &[u8] = &[];
    each_message(scope, 1, |described| {
        each_message(described, 1, |bytes| {
            name = bytes;
            Ok(())
        })
    })?;
    let name = record::scope(&String::from_utf8_lossy(name));
    each_message(scope, 2, |record| {
        let mut decoder = Decoder::new(gatherer);
        let read = decoder.record(record, signal, &name);
        gatherer.has_replacement = decoder.has_replacement;
        gatherer.add(match read {
            Err(Error::Malformed(error)) => Err(error),
            other => Ok(other?),
        })
    })
}

/// Reads one record or resource, within the memory that the request has left.
struct Decoder {
    room: usize,
    has_replacement: bool,
}

impl Decoder {
    fn new(gatherer: &Gatherer) -> Self {
        Self { room: gatherer.room, has_replacement: false }
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.room = self.room.checked_sub(bytes).ok_or(Error::TooLarge)?;
        Ok(())
    }

    /// One string that was cut inside a character must not lose its whole span.
    fn text(&mut self, bytes: &[u8]) -> String {
        self.has_replacement |= str::from_utf8(bytes).is_err();
        String::from_utf8_lossy(bytes).into_owned()
    }

    /// A record, and those of its events that may be of a call.
    fn record(
        &mut self,
        message: &[u8],
        signal: Signal,
        scope: &Arc<str>,
    ) -> Result<(Record, Vec<Record>), Error> {
        use Signal::{Logs, Traces};
        let mut record =
            Record { is_span: signal == Traces, scope: scope.clone(), ..Record::default() };
        let [mut trace, mut span, mut parent]: [&[u8]; 3] = Default::default();
        each_field(message, |number, field| {
            match (signal, number, field) {
                (Traces, 1, Bytes(id)) | (Logs, 9, Bytes(id)) => trace = id,
                (Traces, 2, Bytes(id)) | (Logs, 10, Bytes(id)) => span = id,
                (Traces, 4, Bytes(id)) => parent = id,
                (Traces, 5, Bytes(name)) | (Logs, 12, Bytes(name)) => record.name = self.text(name),
                (Traces, 7, Number(time)) | (Logs, 1, Number(time)) => record.start = time,
                (Traces, 8, Number(time)) | (Logs, 11, Number(time)) => record.end = time,
                (Traces, 10, Number(count)) | (Logs, 7, Number(count)) => {
                    record.has_dropped_attributes = count > 0
                }
                (Traces, 12, Number(count)) => record.has_dropped_events = count > 0,
                (Traces, 15, Bytes(status)) => each_field(status, |number, field| {
                    record.has_failed |= matches!((number, field), (3, Number(2)));
                    Ok(())
                })?,
                (Logs, 5, Bytes(body)) => record.body = self.any_value(body, 0)?,
                _ => {}
            }
            Ok(())
        })?;
        let hex = |id: &[u8]| const_hex::encode(&id[..id.len().min(32)]);
        record.id = span_key(&hex(trace), &hex(span));
        record.parent = span_key(&hex(trace), &hex(parent));
        record.attributes = self.object(message, if signal == Traces { 9 } else { 6 }, 0)?;
        let mut events = Vec::new();
        if signal == Traces {
            each_message(message, 11, |event| {
                self.event(event, &record).map(|event| events.extend(event))
            })?;
        }
        Ok((record, events))
    }

    fn event(&mut self, message: &[u8], span: &Record) -> Result<Option<Record>, Error> {
        self.charge(2 * size_of::<Record>())?;
        let mut time = 0;
        let mut name = String::new();
        let mut has_dropped_attributes = false;
        each_field(message, |number, field| {
            match (number, field) {
                (1, Number(nanoseconds)) => time = nanoseconds,
                (2, Bytes(bytes)) => name = self.text(bytes),
                (4, Number(count)) => has_dropped_attributes = count > 0,
                _ => {}
            }
            Ok(())
        })?;
        if !name.starts_with("gen_ai.") {
            return Ok(None);
        }
        Ok(Some(Record {
            has_dropped_attributes,
            ..span.event(name, time, self.object(message, 3, 0)?)
        }))
    }

    /// The `KeyValue`s in the field `number` of `message`.
    fn object(&mut self, message: &[u8], number: u32, depth: usize) -> Result<Value, Error> {
        let mut pairs = Vec::new();
        each_message(message, number, |pair| {
            // The list may be half empty, and is copied once.
            self.charge(3 * size_of::<(String, Value)>())?;
            let mut key = String::new();
            let mut value = Value::Null;
            each_field(pair, |number, field| {
                match (number, field) {
                    (1, Bytes(bytes)) => key = self.text(bytes),
                    (2, Bytes(bytes)) => value = self.any_value(bytes, depth + 1)?,
                    _ => {}
                }
                Ok(())
            })?;
            pairs.push((key, value));
            Ok(())
        })?;
        Ok(object_of(pairs))
    }

    /// The value that the same `AnyValue` gives in OTLP/JSON.
    fn any_value(&mut self, message: &[u8], depth: usize) -> Result<Value, Error> {
        if depth > MAX_DEPTH {
            return Err(json::Error::shape(format_args!(
                "values nest deeper than the limit of {MAX_DEPTH}"
            ))
            .into());
        }
        self.charge(2 * size_of::<Value>())?;
        let mut value = Value::Null;
        each_field(message, |number, field| {
            value = match (number, field) {
                (1, Bytes(text)) => self.text(text).into(),
                (2, Number(flag)) => (flag != 0).into(),
                (3, Number(integer)) => integer.cast_signed().into(),
                (4, Number(bits)) => {
                    let double = f64::from_bits(bits);
                    double
                        .try_into()
                        .unwrap_or_else(|_| double.to_string().replace("inf", "Infinity").into())
                }
                (5, Bytes(array)) => {
                    let mut items = Vec::new();
                    each_message(array, 1, |item| {
                        self.any_value(item, depth + 1).map(|item| items.push(item))
                    })?;
                    Value::Array(items)
                }
                (6, Bytes(pairs)) => self.object(pairs, 1, depth)?,
                (7, Bytes(bytes)) => STANDARD.encode(bytes).into(),
                _ => return Ok(()),
            };
            Ok(())
        })?;
        Ok(value)
    }
}
