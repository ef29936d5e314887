//! OTLP/JSON. As in protobuf's own mapping, a null member is an absent one and an unknown one is ignored.

use std::sync::Arc;

use encoding::json::{Error, Value};

use super::{
    gatherer::Gatherer,
    record::{self, Record, Signal, labels_of, span_key, whole_number},
};
use crate::value::{self, object_of};

/// The members that hold the resources, their scopes and their records.
pub(super) fn members(signal: Signal) -> [&'static str; 3] {
    match signal {
        Signal::Traces => ["resourceSpans", "scopeSpans", "spans"],
        Signal::Logs => ["resourceLogs", "scopeLogs", "logRecords"],
    }
}

pub(super) fn read(
    mut export: Value,
    signal: Signal,
    gatherer: &mut Gatherer,
) -> Result<(), crate::error::Error> {
    let [resources, scopes, records] = members(signal);
    for (resource_index, mut resource) in list(&mut export, resources)?.into_iter().enumerate() {
        let in_resource = |error: Error| error.within(resource_index).within(resources);
        let attributes = key_values(&mut take(&mut resource, "resource"), "attributes");
        gatherer.resource =
            labels_of(&attributes.map_err(|error| in_resource(error.within("resource")))?);
        let listed = list(&mut resource, scopes).map_err(in_resource)?;
        for (scope_index, mut scope) in listed.into_iter().enumerate() {
            let in_scope = |error: Error| in_resource(error.within(scope_index).within(scopes));
            let name = record::scope(value::text(&scope["scope"]["name"]));
            for (index, value) in
                list(&mut scope, records).map_err(in_scope)?.into_iter().enumerate()
            {
                gatherer.charge(value::items(&value["events"]).len() * size_of::<Record>())?;
                let read = record(value, signal, &name);
                gatherer
                    .add(read.map_err(|error| in_scope(error.within(index).within(records))))?;
            }
        }
    }
    Ok(())
}

/// A record, and those of its events that may be of a call.
fn record(
    mut value: Value,
    signal: Signal,
    scope: &Arc<str>,
) -> Result<(Record, Vec<Record>), Error> {
    let number =
        |value: &Value, key| whole_number::<u64>(&value[key]).map_err(|error| error.within(key));
    let trace = text(&mut value, "traceId")?;
    let status = &value["status"]["code"];
    let mut record = Record {
        is_span: signal == Signal::Traces,
        has_failed: value::integer(status) == Some(2) || value::text(status) == "STATUS_CODE_ERROR",
        id: span_key(&trace, &text(&mut value, "spanId")?),
        parent: span_key(&trace, &text(&mut value, "parentSpanId")?),
        scope: scope.clone(),
        attributes: key_values(&mut value, "attributes")?,
        has_dropped_attributes: number(&value, "droppedAttributesCount")? > 0,
        has_dropped_events: number(&value, "droppedEventsCount")? > 0,
        ..Record::default()
    };
    let [name, start, end] = match signal {
        Signal::Traces => ["name", "startTimeUnixNano", "endTimeUnixNano"],
        Signal::Logs => ["eventName", "timeUnixNano", "observedTimeUnixNano"],
    };
    record.name = text(&mut value, name)?;
    record.start = number(&value, start)?;
    record.end = number(&value, end)?;
    record.body = any_value(take(&mut value, "body")).map_err(|error| error.within("body"))?;

    let mut events = Vec::new();
    each(&mut value, "events", |mut event| {
        let time = number(&event, "timeUnixNano")?;
        let name = text(&mut event, "name")?;
        if name.starts_with("gen_ai.") {
            let has_dropped_attributes = number(&event, "droppedAttributesCount")? > 0;
            let attributes = key_values(&mut event, "attributes")?;
            events.push(Record { has_dropped_attributes, ..record.event(name, time, attributes) });
        }
        Ok(())
    })?;
    Ok((record, events))
}

fn take(holder: &mut Value, key: &str) -> Value {
    match holder {
        Value::Object(members) => members.get_mut(key).map(std::mem::take).unwrap_or_default(),
        _ => Value::Null,
    }
}

fn text(holder: &mut Value, key: &str) -> Result<String, Error> {
    match take(holder, key) {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text),
        _ => Err(Error::shape("expected a string").within(key)),
    }
}

fn list(holder: &mut Value, key: &str) -> Result<Vec<Value>, Error> {
    match (take(holder, key), holder) {
        (Value::Null, Value::Null | Value::Object(_)) => Ok(Vec::new()),
        (Value::Null, _) => Err(Error::shape("expected an object")),
        (Value::Array(items), _) => Ok(items),
        _ => Err(Error::shape("expected an array").within(key)),
    }
}

fn each<T>(
    holder: &mut Value,
    key: &str,
    mut read: impl FnMut(Value) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let items = list(holder, key)?.into_iter().enumerate();
    items.map(|(index, item)| read(item).map_err(|error| error.within(index).within(key))).collect()
}

fn key_values(holder: &mut Value, key: &str) -> Result<Value, Error> {
    let pair = |mut pair| {
        let value = any_value(take(&mut pair, "value")).map_err(|error| error.within("value"))?;
        Ok((text(&mut pair, "key")?, value))
    };
    each(holder, key, pair).map(object_of)
}

/// An `AnyValue` as plain JSON. Bytes stay in base64, and a double that is not finite stays a string.
fn any_value(mut value: Value) -> Result<Value, Error> {
    let kinds = [
        "stringValue",
        "intValue",
        "kvlistValue",
        "arrayValue",
        "boolValue",
        "doubleValue",
        "bytesValue",
    ];
    let Some(kind) = kinds.into_iter().find(|kind| !value[kind].is_null()) else {
        let is_empty = matches!(value, Value::Null | Value::Object(_));
        return if is_empty { Ok(Value::Null) } else { Err(Error::shape("expected an object")) };
    };
    let mut inner = take(&mut value, kind);
    let plain = match kind {
        "intValue" => whole_number::<i64>(&inner).map(Value::from),
        "kvlistValue" => key_values(&mut inner, "values"),
        "arrayValue" => each(&mut inner, "values", any_value).map(Value::Array),
        _ => Ok(inner),
    };
    plain.map_err(|error| error.within(kind))
}
