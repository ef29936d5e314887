//! OTLP/JSON. As in protobuf's own mapping, a null member is an absent one and an unknown one is ignored.

use std::str::FromStr;

use encoding::json::{Error, Value};

use super::{
    Signal,
    export::Gatherer,
    record::{Labels, Record, attributes, span_key},
};

impl Signal {
    /// The members that hold the resources, their scopes and their records.
    pub(super) fn members(self) -> [&'static str; 3] {
        match self {
            Self::Traces => ["resourceSpans", "scopeSpans", "spans"],
            Self::Logs => ["resourceLogs", "scopeLogs", "logRecords"],
        }
    }
}

pub(super) fn read(
    mut export: Value,
    signal: Signal,
    gatherer: &mut Gatherer,
) -> Result<(), Error> {
    let [resources, scopes, records] = signal.members();
    for (resource_index, mut resource) in list(&mut export, resources)?.into_iter().enumerate() {
        let in_resource = |error: Error| error.within(resource_index).within(resources);
        let own = key_values(&mut take(&mut resource, "resource"), "attributes");
        gatherer.resource =
            Labels::of(&own.map_err(|error| in_resource(error.within("resource")))?);
        for (scope_index, mut scope) in
            list(&mut resource, scopes).map_err(in_resource)?.into_iter().enumerate()
        {
            let in_scope = |error: Error| in_resource(error.within(scope_index).within(scopes));
            let name = scope["scope"]["name"].as_str().unwrap_or_default().to_owned();
            for (index, value) in
                list(&mut scope, records).map_err(in_scope)?.into_iter().enumerate()
            {
                let read = record(value, signal, &name);
                gatherer.add(read.map_err(|error| in_scope(error.within(index).within(records))));
            }
        }
    }
    Ok(())
}

/// A record, and its events if it is a span.
fn record(mut value: Value, signal: Signal, scope: &str) -> Result<(Record, Vec<Record>), Error> {
    let number =
        |value: &Value, key| integer::<u64>(&value[key]).map_err(|error| error.within(key));
    let trace = text(&mut value, "traceId")?;
    let mut record = Record {
        is_span: signal == Signal::Traces,
        id: span_key(&trace, &text(&mut value, "spanId")?),
        parent: span_key(&trace, &text(&mut value, "parentSpanId")?),
        scope: scope.into(),
        attributes: key_values(&mut value, "attributes")?,
        has_dropped_attributes: number(&value, "droppedAttributesCount")? > 0,
        ..Record::default()
    };
    if record.is_span {
        record.name = text(&mut value, "name")?;
        (record.start, record.end) =
            (number(&value, "startTimeUnixNano")?, number(&value, "endTimeUnixNano")?);
    } else {
        record.name = text(&mut value, "eventName")?;
        (record.start, record.end) =
            (number(&value, "timeUnixNano")?, number(&value, "observedTimeUnixNano")?);
        record.body = any_value(take(&mut value, "body")).map_err(|error| error.within("body"))?;
    }
    let events = each(&mut value, "events", |mut event| {
        let time = number(&event, "timeUnixNano")?;
        Ok(record.event(text(&mut event, "name")?, time, key_values(&mut event, "attributes")?))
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
    read: impl Fn(Value) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let items = list(holder, key)?.into_iter().enumerate();
    items.map(|(index, item)| read(item).map_err(|error| error.within(index).within(key))).collect()
}

/// An integer of 64 bits, which may be written as a string.
pub(super) fn integer<T: FromStr + Default>(value: &Value) -> Result<T, Error> {
    let parsed = match value {
        Value::Null => Some(T::default()),
        Value::String(digits) => digits.parse().ok(),
        Value::Number(number) => number.to_string().parse().ok(),
        _ => None,
    };
    parsed.ok_or_else(|| Error::shape("expected a whole number of 64 bits"))
}

fn key_values(holder: &mut Value, key: &str) -> Result<Value, Error> {
    let pair = |mut pair| {
        let value = any_value(take(&mut pair, "value")).map_err(|error| error.within("value"))?;
        Ok((text(&mut pair, "key")?, value))
    };
    each(holder, key, pair).map(attributes)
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
        "intValue" => integer::<i64>(&inner).map(Value::from),
        "kvlistValue" => key_values(&mut inner, "values"),
        "arrayValue" => each(&mut inner, "values", any_value).map(Value::Array),
        _ => Ok(inner),
    };
    plain.map_err(|error| error.within(kind))
}
