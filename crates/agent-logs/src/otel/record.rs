//! A span or a log record, whichever encoding it came in.

use std::{str::FromStr, sync::Arc};

use astp_context::{CallLabels, Timestamp};
use encoding::{json::Value, object};

use crate::{
    error::{Error, Result},
    labels::label,
    value::*,
};

const SESSION: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "ai.telemetry.metadata.sessionId",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "langfuse.session.id",
    "conversation.id",
];
const SUBJECT: &[&str] = &[
    "user.id",
    "enduser.id",
    "enduser.pseudo.id",
    "ai.telemetry.metadata.userId",
    "traceloop.association.properties.user_id",
    "langfuse.user.id",
];
const SERVICE: &[&str] = &["service.name"];

/// What an export request carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Spans.
    Traces,
    /// Log records.
    Logs,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Record {
    pub is_span: bool,
    /// See [`span_key`]. A log record has that of the span that it was written in.
    pub id: String,
    pub parent: String,
    /// The span's name, or the event's.
    pub name: String,
    /// The instrumentation that wrote it.
    pub scope: Arc<str>,
    /// Nanoseconds since 1970, or 0.
    pub start: u64,
    pub end: u64,
    pub attributes: Value,
    pub body: Value,
    pub labels: CallLabels,
    pub has_dropped_attributes: bool,
    pub has_dropped_events: bool,
    /// Whether the span's status is an error.
    pub has_failed: bool,
    /// Whether text in it was no Unicode, and was mended.
    pub has_replacement: bool,
}

pub(super) fn labels_of(attributes: &Value) -> CallLabels {
    CallLabels {
        session: label(attributes, SESSION),
        subject: label(attributes, SUBJECT),
        service: label(attributes, SERVICE),
    }
}

/// The attributes that [`labels_of`] reads as `labels`.
pub(super) fn as_attributes(labels: &CallLabels) -> Value {
    object! {
        SESSION[0] => labels.session.as_deref(),
        SUBJECT[0] => labels.subject.as_deref(),
        SERVICE[0] => labels.service.as_deref(),
    }
}

/// The trace's id and the span's, in hex. It is empty if there is no span, which zeros also mean.
pub(super) fn span_key(trace: &str, span: &str) -> String {
    if span.bytes().all(|digit| digit == b'0') {
        return String::new();
    }
    [shortened(trace, 64), shortened(span, 32)].concat().to_ascii_lowercase()
}

pub(super) fn timestamp(nanoseconds: u64) -> Option<Timestamp> {
    Timestamp::from_millis(nanoseconds / 1_000_000).ok().filter(|_| nanoseconds > 0)
}

/// An integer of 64 bits, which may be written as a string.
pub(super) fn whole_number<T: FromStr + Default>(value: &Value) -> Result<T> {
    let parsed = match value {
        Value::Null => Some(T::default()),
        Value::String(digits) => digits.parse().ok(),
        Value::Number(number) => number.to_string().parse().ok(),
        _ => None,
    };
    parsed.ok_or_else(|| Error::shape("expected a whole number of 64 bits"))
}

/// About how many bytes `value` takes.
fn size(value: &Value) -> usize {
    let member = |(key, member): (&str, _)| size_of::<String>() + key.len() + size(member);
    let inner: usize = items(value).iter().map(size).chain(members(value).map(member)).sum();
    size_of::<Value>() + text(value).len() + inner
}

impl Record {
    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + size(&self.attributes) + size(&self.body)
    }

    /// All that a call needs of it, to keep while the call waits.
    pub(super) fn to_value(&self) -> Value {
        object! {
            "is_span" => self.is_span,
            "id" => &self.id,
            "parent" => &self.parent,
            "name" => &self.name,
            "scope" => &*self.scope,
            "start" => self.start,
            "end" => self.end,
            "attributes" => self.attributes.clone(),
            "body" => self.body.clone(),
            "labels" => as_attributes(&self.labels),
            "has_dropped_attributes" => self.has_dropped_attributes,
            "has_dropped_events" => self.has_dropped_events,
            "has_failed" => self.has_failed,
            "has_replacement" => self.has_replacement,
        }
    }

    pub(super) fn from_value(value: &Value) -> Result<Self> {
        let text = |key| value[key].as_str().ok_or_else(|| Error::shape("expected a record"));
        Ok(Self {
            is_span: is_true(&value["is_span"]),
            id: text("id")?.into(),
            parent: text("parent").unwrap_or_default().into(),
            name: text("name")?.into(),
            scope: text("scope")?.into(),
            start: whole_number(&value["start"])?,
            end: whole_number(&value["end"])?,
            attributes: value["attributes"].clone(),
            body: value["body"].clone(),
            labels: labels_of(&value["labels"]),
            has_dropped_attributes: is_true(&value["has_dropped_attributes"]),
            has_dropped_events: is_true(&value["has_dropped_events"]),
            has_failed: is_true(&value["has_failed"]),
            has_replacement: is_true(&value["has_replacement"]),
        })
    }
}
