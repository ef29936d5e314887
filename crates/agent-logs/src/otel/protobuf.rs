//! OTLP in protobuf: the fields that we read, under the numbers that `opentelemetry-proto` gives them.
//!
//! The two signals nest alike down to their records. Each level is decoded only when it is reached, so
//! one bad record spoils no other.

use base64::{Engine, engine::general_purpose::STANDARD};
use encoding::json::{Error, Value};
use prost::{Message, Oneof, bytes::Bytes};

use super::{
    Signal,
    export::Gatherer,
    record::{Labels, Record, attributes, span_key},
};

#[derive(Message)]
struct Request {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    resources: Vec<Bytes>,
}

#[derive(Message)]
struct ResourceRecords {
    #[prost(message, tag = "1")]
    resource: Option<KeyValues>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    scopes: Vec<Bytes>,
}

#[derive(Message)]
struct ScopeRecords {
    #[prost(message, tag = "1")]
    scope: Option<Scope>,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    records: Vec<Bytes>,
}

#[derive(Message)]
struct Scope {
    #[prost(string, tag = "1")]
    name: String,
}

#[derive(Message)]
struct Span {
    #[prost(bytes = "bytes", tag = "1")]
    trace_id: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    span_id: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    parent_span_id: Bytes,
    #[prost(string, tag = "5")]
    name: String,
    #[prost(fixed64, tag = "7")]
    start_time: u64,
    #[prost(fixed64, tag = "8")]
    end_time: u64,
    #[prost(message, repeated, tag = "9")]
    attributes: Vec<KeyValue>,
    #[prost(uint32, tag = "10")]
    dropped_attributes: u32,
    #[prost(message, repeated, tag = "11")]
    events: Vec<SpanEvent>,
}

#[derive(Message)]
struct SpanEvent {
    #[prost(fixed64, tag = "1")]
    time: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "3")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct LogRecord {
    #[prost(fixed64, tag = "1")]
    time: u64,
    #[prost(message, tag = "5")]
    body: Option<AnyValue>,
    #[prost(message, repeated, tag = "6")]
    attributes: Vec<KeyValue>,
    #[prost(uint32, tag = "7")]
    dropped_attributes: u32,
    #[prost(bytes = "bytes", tag = "9")]
    trace_id: Bytes,
    #[prost(bytes = "bytes", tag = "10")]
    span_id: Bytes,
    #[prost(fixed64, tag = "11")]
    observed_time: u64,
    #[prost(string, tag = "12")]
    event_name: String,
}

/// A `KeyValueList`, or a `Resource`.
#[derive(Message)]
struct KeyValues {
    #[prost(message, repeated, tag = "1")]
    values: Vec<KeyValue>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValues {
    #[prost(message, repeated, tag = "1")]
    values: Vec<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5, 6, 7")]
    kind: Option<Kind>,
}

#[derive(Oneof)]
enum Kind {
    /// Read as bytes, so that one string cut inside a character does not lose its whole span.
    #[prost(bytes, tag = "1")]
    String(Vec<u8>),
    #[prost(bool, tag = "2")]
    Bool(bool),
    #[prost(int64, tag = "3")]
    Int(i64),
    #[prost(double, tag = "4")]
    Double(f64),
    #[prost(message, tag = "5")]
    Array(AnyValues),
    #[prost(message, tag = "6")]
    Object(KeyValues),
    #[prost(bytes = "bytes", tag = "7")]
    Bytes(Bytes),
}

pub(super) fn read(body: Bytes, signal: Signal, gatherer: &mut Gatherer) -> Result<(), Error> {
    for resource in decode::<Request>(body)?.resources {
        let ResourceRecords { resource, scopes } = decode(resource)?;
        gatherer.resource = Labels::of(&object(resource.unwrap_or_default().values));
        for scope in scopes {
            let ScopeRecords { scope, records } = decode(scope)?;
            let scope = scope.unwrap_or_default().name;
            for record in records {
                gatherer.add(match signal {
                    Signal::Traces => decode(record).map(|record| span(record, &scope)),
                    Signal::Logs => decode(record).map(|record| (log(record, &scope), Vec::new())),
                });
            }
        }
    }
    Ok(())
}

fn decode<T: Message + Default>(bytes: Bytes) -> Result<T, Error> {
    T::decode(bytes).map_err(Error::shape)
}

fn key(trace: &[u8], span: &[u8]) -> String {
    span_key(&const_hex::encode(trace), &const_hex::encode(span))
}

fn span(span: Span, scope: &str) -> (Record, Vec<Record>) {
    let record = Record {
        is_span: true,
        id: key(&span.trace_id, &span.span_id),
        parent: key(&span.trace_id, &span.parent_span_id),
        name: span.name,
        scope: scope.into(),
        start: span.start_time,
        end: span.end_time,
        attributes: object(span.attributes),
        has_dropped_attributes: span.dropped_attributes > 0,
        ..Record::default()
    };
    let events = span
        .events
        .into_iter()
        .map(|event| record.event(event.name, event.time, object(event.attributes)));
    let events = events.collect();
    (record, events)
}

fn log(log: LogRecord, scope: &str) -> Record {
    Record {
        id: key(&log.trace_id, &log.span_id),
        name: log.event_name,
        scope: scope.into(),
        start: log.time,
        end: log.observed_time,
        attributes: object(log.attributes),
        has_dropped_attributes: log.dropped_attributes > 0,
        body: plain(log.body.unwrap_or_default()),
        ..Record::default()
    }
}

fn object(pairs: Vec<KeyValue>) -> Value {
    attributes(pairs.into_iter().map(|pair| (pair.key, plain(pair.value.unwrap_or_default()))))
}

/// The value that the same `AnyValue` gives in OTLP/JSON.
fn plain(value: AnyValue) -> Value {
    match value.kind {
        None => Value::Null,
        Some(Kind::String(bytes)) => {
            String::from_utf8(bytes).map_or(Value::Undecodable, Value::from)
        }
        Some(Kind::Bool(flag)) => flag.into(),
        Some(Kind::Int(integer)) => integer.into(),
        Some(Kind::Double(double)) => double
            .try_into()
            .unwrap_or_else(|_| double.to_string().replace("inf", "Infinity").into()),
        Some(Kind::Array(array)) => array.values.into_iter().map(plain).collect(),
        Some(Kind::Object(pairs)) => object(pairs.values),
        Some(Kind::Bytes(bytes)) => STANDARD.encode(bytes).into(),
    }
}
