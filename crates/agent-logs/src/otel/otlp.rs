//! The records in an OTLP request, under the names and numbers that `opentelemetry-proto` gives their fields.
//!
//! One walk serves JSON and protobuf. It decodes a record at a time, so one bad record spoils no other.

use std::sync::Arc;

use encoding::json::Value;

use super::record::{Record, Signal, labels_of, span_key, whole_number};
use crate::{
    error::{Error, Result},
    value::*,
};

/// How deep values may nest. A call that waits is kept as JSON, with its values some levels down.
const MAX_DEPTH: usize = 64;

/// About what an item of a list takes once it is decoded, however short it was.
const ITEM_BYTES: usize = 3 * size_of::<Value>();

/// A field's name in JSON, and its number in protobuf.
pub(super) type Field = (&'static str, u32);

/// What a field that is no message holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    Text,
    Id,
    Bytes,
    Bool,
    Unsigned,
    Signed,
    Double,
}

/// A message in either encoding. Each field is asked for once.
pub(super) trait Message: Sized {
    /// The messages in a field. It is an error if there are more than `most`.
    fn list(&mut self, field: Field, most: usize) -> Result<Vec<Self>>;

    fn inner(&mut self, field: Field) -> Result<Option<Self>>;

    /// A field as OTLP/JSON has it, or null. It sets `is_mended` if a text was no Unicode.
    fn scalar(&mut self, field: Field, scalar: Scalar, is_mended: &mut bool) -> Result<Value>;
}

/// As in protobuf's mapping to JSON, a null member is an absent one and an unknown one is ignored.
impl Message for Value {
    fn list(&mut self, field: Field, most: usize) -> Result<Vec<Self>> {
        match self.inner(field)? {
            None => Ok(Vec::new()),
            Some(Value::Array(items)) if items.len() <= most => Ok(items),
            Some(Value::Array(_)) => Err(Error::TooLarge),
            Some(_) => Err(Error::shape("expected an array").within(field.0)),
        }
    }

    fn inner(&mut self, (name, _): Field) -> Result<Option<Self>> {
        match self {
            Value::Object(members) => {
                Ok(members.get_mut(name).map(std::mem::take).filter(|inner| !inner.is_null()))
            }
            Value::Null => Ok(None),
            _ => Err(Error::shape("expected an object")),
        }
    }

    fn scalar(&mut self, field: Field, _: Scalar, _: &mut bool) -> Result<Value> {
        Ok(self.inner(field)?.unwrap_or_default())
    }
}

/// The fields that hold a signal's resources, their scopes and their records.
pub(super) fn levels(signal: Signal) -> [Field; 3] {
    match signal {
        Signal::Traces => [("resourceSpans", 1), ("scopeSpans", 2), ("spans", 2)],
        Signal::Logs => [("resourceLogs", 1), ("scopeLogs", 2), ("logRecords", 2)],
    }
}

pub(super) struct Decoder {
    pub signal: Signal,
    /// How many bytes of memory the request may still take.
    pub room: usize,
    /// Whether any text so far was no Unicode, and was mended.
    pub is_mended: bool,
}

impl Decoder {
    /// Gives `keep` each record and then its events, or why they cannot be read. That returns how many
    /// bytes it kept. This says whether the request has any resource.
    pub(super) fn read<M: Message>(
        &mut self,
        mut request: M,
        mut keep: impl FnMut(Result<Vec<Record>>) -> usize,
    ) -> Result<bool> {
        let [resources, scopes, records] = levels(self.signal);
        let all = self.each(&mut request, resources, |decoder, resource_index, mut resource| {
            let attributes =
                decoder.within(&mut resource, ("resource", 1), |decoder, mut inner| {
                    decoder.attributes(&mut inner, ("attributes", 1), 0)
                })?;
            let inherited = labels_of(&attributes);
            decoder.each(&mut resource, scopes, |decoder, scope_index, mut scope| {
                let name = decoder.within(&mut scope, ("scope", 1), |decoder, mut inner| {
                    decoder.text(&mut inner, ("name", 1), Scalar::Text)
                })?;
                let name = Arc::from(shortened(&name, 128));
                decoder.each(&mut scope, records, |decoder, index, record| {
                    let room = decoder.room;
                    let mut read = match decoder.record(record, &name) {
                        Err(Error::TooLarge) => return Err(Error::TooLarge),
                        read => read.map_err(|error| {
                            let error = error.within(index).within(records.0).within(scope_index);
                            error.within(scopes.0).within(resource_index).within(resources.0)
                        }),
                    };
                    if let Ok([record, ..]) = read.as_deref_mut() {
                        record.labels = labels_of(&record.attributes).filled(&inherited);
                    }
                    decoder.room = room.checked_sub(keep(read)).ok_or(Error::TooLarge)?;
                    Ok(())
                })
            })
        })?;
        Ok(!all.is_empty())
    }

    /// A record, and then those of its events that may be of a call.
    fn record<M: Message>(&mut self, mut message: M, scope: &Arc<str>) -> Result<Vec<Record>> {
        let message = &mut message;
        let is_span = self.signal == Signal::Traces;
        let pick = |of_a_span: Field, of_a_log: Field| if is_span { of_a_span } else { of_a_log };
        let numbered = |name, in_a_span, in_a_log| pick((name, in_a_span), (name, in_a_log));
        let trace = self.text(message, numbered("traceId", 1, 9), Scalar::Id)?;
        let dropped = self.number(message, numbered("droppedAttributesCount", 10, 7))?;
        let mut record = Record {
            is_span,
            id: span_key(&trace, &self.text(message, numbered("spanId", 2, 10), Scalar::Id)?),
            name: self.text(message, pick(("name", 5), ("eventName", 12)), Scalar::Text)?,
            scope: scope.clone(),
            start: self.number(message, pick(("startTimeUnixNano", 7), ("timeUnixNano", 1)))?,
            end: self
                .number(message, pick(("endTimeUnixNano", 8), ("observedTimeUnixNano", 11)))?,
            attributes: self.attributes(message, numbered("attributes", 9, 6), 0)?,
            has_dropped_attributes: dropped > 0,
            ..Record::default()
        };
        let mut all = Vec::new();
        if is_span {
            record.parent = span_key(&trace, &self.text(message, ("parentSpanId", 4), Scalar::Id)?);
            record.has_dropped_events = self.number(message, ("droppedEventsCount", 12))? > 0;
            let code = self.within(message, ("status", 15), |_, mut status| {
                status.scalar(("code", 3), Scalar::Unsigned, &mut false)
            })?;
            record.has_failed = integer(&code) == Some(2) || text(&code) == "STATUS_CODE_ERROR";
            self.each(message, ("events", 11), |decoder, _, event| {
                decoder.event(event, &record).map(|event| all.extend(event))
            })?;
        } else {
            record.body =
                self.within(message, ("body", 5), |decoder, body| decoder.value(body, 0))?;
        }
        all.insert(0, record);
        let has_mark = |value: &Value| value.to_string().contains('\u{fffd}');
        for record in all.iter_mut().filter(|_| self.is_mended) {
            record.has_replacement = has_mark(&record.attributes) || has_mark(&record.body);
        }
        Ok(all)
    }

    /// An event on `span`, as the log record that stands for it elsewhere.
    fn event<M: Message>(&mut self, mut event: M, span: &Record) -> Result<Option<Record>> {
        let name = self.text(&mut event, ("name", 2), Scalar::Text)?;
        if !name.starts_with("gen_ai.") {
            return Ok(None);
        }
        self.room = self.room.checked_sub(2 * size_of::<Record>()).ok_or(Error::TooLarge)?;
        let time = self.number(&mut event, ("timeUnixNano", 1))?;
        Ok(Some(Record {
            id: span.id.clone(),
            name,
            scope: span.scope.clone(),
            start: time,
            end: time,
            attributes: self.attributes(&mut event, ("attributes", 3), 0)?,
            has_dropped_attributes: self.number(&mut event, ("droppedAttributesCount", 4))? > 0,
            ..Record::default()
        }))
    }

    /// A list of `KeyValue`s, as an object.
    fn attributes<M: Message>(
        &mut self,
        holder: &mut M,
        field: Field,
        depth: usize,
    ) -> Result<Value> {
        let pairs = self.each(holder, field, |decoder, _, mut pair| {
            let key = decoder.text(&mut pair, ("key", 1), Scalar::Text)?;
            let read = |decoder: &mut Self, value| decoder.value(value, depth + 1);
            Ok((key, decoder.within(&mut pair, ("value", 2), read)?))
        })?;
        Ok(object_of(pairs))
    }

    /// An `AnyValue` as plain JSON. Bytes stay in base64, and a double that is not finite is a string.
    fn value<M: Message>(&mut self, mut any: M, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            let error = format_args!("values nest deeper than the limit of {MAX_DEPTH}");
            return Err(Error::shape(error));
        }
        for (field, scalar) in [
            (("stringValue", 1), Scalar::Text),
            (("intValue", 3), Scalar::Signed),
            (("boolValue", 2), Scalar::Bool),
            (("doubleValue", 4), Scalar::Double),
            (("bytesValue", 7), Scalar::Bytes),
        ] {
            match any.scalar(field, scalar, &mut self.is_mended)? {
                Value::Null => {}
                digits if scalar == Scalar::Signed => {
                    let number = whole_number::<i64>(&digits);
                    return number.map(Value::from).map_err(|error| error.within(field.0));
                }
                value => return Ok(value),
            }
        }
        let array = self.within(&mut any, ("arrayValue", 5), |decoder, mut array| {
            let read = |decoder: &mut Self, _, item| decoder.value(item, depth + 1);
            decoder.each(&mut array, ("values", 1), read).map(Value::Array)
        })?;
        if !array.is_null() {
            return Ok(array);
        }
        self.within(&mut any, ("kvlistValue", 6), |decoder, mut pairs| {
            decoder.attributes(&mut pairs, ("values", 1), depth)
        })
    }

    /// What `read` makes of each message in a field, and of its index.
    fn each<M: Message, T>(
        &mut self,
        holder: &mut M,
        field: Field,
        mut read: impl FnMut(&mut Self, usize, M) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = holder.list(field, self.room / ITEM_BYTES)?;
        self.room -= items.len() * ITEM_BYTES;
        let mut all = Vec::with_capacity(items.len());
        for (index, item) in items.into_iter().enumerate() {
            all.push(read(self, index, item).map_err(|error| error.within(index).within(field.0))?);
        }
        Ok(all)
    }

    /// What `read` makes of the message in a field, if there is one.
    fn within<M: Message, T: Default>(
        &mut self,
        holder: &mut M,
        field: Field,
        read: impl FnOnce(&mut Self, M) -> Result<T>,
    ) -> Result<T> {
        let Some(inner) = holder.inner(field)? else { return Ok(T::default()) };
        read(self, inner).map_err(|error| error.within(field.0))
    }

    fn text(&mut self, holder: &mut impl Message, field: Field, scalar: Scalar) -> Result<String> {
        match holder.scalar(field, scalar, &mut self.is_mended)? {
            Value::Null => Ok(String::new()),
            Value::String(text) => Ok(text),
            _ => Err(Error::shape("expected a string").within(field.0)),
        }
    }

    fn number(&mut self, holder: &mut impl Message, field: Field) -> Result<u64> {
        let digits = holder.scalar(field, Scalar::Unsigned, &mut self.is_mended)?;
        whole_number(&digits).map_err(|error| error.within(field.0))
    }
}
