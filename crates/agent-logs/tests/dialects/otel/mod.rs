//! OpenTelemetry.

mod dialects;
mod losses;
mod requests;

use serde_json::{Value, json};

use crate::Record;

/// Plain JSON as an `AnyValue`.
fn any(value: &Value) -> Value {
    match value {
        Value::Null => json!({}),
        Value::Array(items) if items.is_empty() => json!({"arrayValue": {}}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Value::from_iter(items.iter().map(any))}})
        }
        Value::Object(_) => json!({"kvlistValue": {"values": pairs(value)}}),
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(number) => json!({"intValue": number.to_string()}),
        _ => json!({"stringValue": value}),
    }
}

fn pairs(object: &Value) -> Value {
    object
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| json!({"key": key, "value": any(value)}))
        .collect()
}

fn span(id: u64, attributes: Value) -> Value {
    let (trace, span) = ("0A".repeat(16), format!("{id:016x}"));
    let times = [0, 1].map(|end| (1_780_000_000 + 2 * id + end) * 1_000_000_000);
    json!({"traceId": trace, "spanId": span, "attributes": pairs(&attributes), "events": null,
        "startTimeUnixNano": times[0], "endTimeUnixNano": times[1].to_string()})
}

fn event(name: &str, body: Value) -> Value {
    let (trace, span) = ("0a".repeat(16), format!("{:016x}", 1));
    json!({"traceId": trace, "spanId": span, "eventName": name, "body": any(&body)})
}

fn traces(spans: &[Value]) -> Value {
    let resource = json!({"attributes": pairs(&json!({"service.name": "support"}))});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]})
}

fn logs(records: &[Value]) -> Value {
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})
}

fn read(files: &[Value]) -> Record {
    Record::of(&Vec::from_iter(files.iter().map(Value::to_string)), Default::default()).unwrap()
}

/// Requires these calls, and warnings only if one is named.
#[track_caller]
fn gives(files: &[Value], expected: &[&str], warning: &str) {
    let record = read(files);
    let warnings = [record.warnings.concat(), record.unknown.concat()].concat();
    assert_eq!(record.told(), expected, "{warnings}");
    assert!(warnings.contains(warning) && warnings.is_empty() == warning.is_empty(), "{warnings}");
}

#[track_caller]
fn one_gives(attributes: Value, expected: &str, warning: &str) {
    gives(&[traces(&[span(1, attributes)])], &[expected], warning);
}

fn parts(role: &str, text: &str) -> Value {
    json!([{"role": role, "parts": [{"type": "text", "content": text}]}])
}

fn gen_ai(input: impl Into<Value>) -> Value {
    let output = parts("assistant", "reply").to_string();
    json!({"gen_ai.operation.name": "chat",
        "gen_ai.input.messages": input.into(), "gen_ai.output.messages": output})
}

fn asked(more: Value) -> Value {
    crate::with(gen_ai(parts("user", "ask").to_string()), more)
}

fn openinference(more: Value) -> Value {
    let flat = json!({"openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "ask"});
    crate::with(flat, more)
}
