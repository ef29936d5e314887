//! A span or a log record, whichever encoding it came in.

use std::collections::BTreeMap;

use astp_context::Timestamp;
use encoding::{
    json::{self, Object, Value},
    object,
};

const SESSION: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "ai.telemetry.metadata.sessionId",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
];
const SUBJECT: &[&str] = &[
    "user.id",
    "enduser.id",
    "enduser.pseudo.id",
    "ai.telemetry.metadata.userId",
    "traceloop.association.properties.user_id",
];
const SERVICE: &[&str] = &["service.name"];

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Record {
    pub is_span: bool,
    /// See [`span_key`]. A log record has that of the span that it was written in.
    pub id: String,
    pub parent: String,
    /// The span's name, or the event's.
    pub name: String,
    /// The instrumentation that wrote it.
    pub scope: String,
    /// Nanoseconds since 1970, or 0.
    pub start: u64,
    pub end: u64,
    pub attributes: Value,
    pub has_dropped_attributes: bool,
    pub body: Value,
    pub labels: Labels,
}

/// What a record says of its conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Labels {
    pub session: Option<String>,
    pub subject: Option<String>,
    pub service: Option<String>,
}

impl Labels {
    pub(super) fn of(attributes: &Value) -> Self {
        let first = |keys: &[&str]| {
            keys.iter().find_map(|key| match &attributes[key] {
                Value::String(text) if !text.is_empty() => Some(text.clone()),
                Value::Number(number) => Some(number.to_string()),
                _ => None,
            })
        };
        Self { session: first(SESSION), subject: first(SUBJECT), service: first(SERVICE) }
    }

    /// Takes from `other` what it lacks.
    pub(super) fn or(self, other: &Self) -> Self {
        Self {
            session: self.session.or_else(|| other.session.clone()),
            subject: self.subject.or_else(|| other.subject.clone()),
            service: self.service.or_else(|| other.service.clone()),
        }
    }
}

/// The trace's id and the span's, in hex. It is empty if there is no span, which zeros also mean.
pub(super) fn span_key(trace: &str, span: &str) -> String {
    if span.bytes().all(|digit| digit == b'0') {
        String::new()
    } else {
        [trace, span].concat().to_ascii_lowercase()
    }
}

/// An object of attributes. Of two with one key the last counts, as it does in the SDKs.
pub(super) fn attributes(pairs: impl IntoIterator<Item = (String, Value)>) -> Value {
    let unique = Vec::from_iter(BTreeMap::from_iter(pairs));
    Object::from_members(unique).map(Value::from).unwrap_or_default()
}

pub(super) fn timestamp(nanoseconds: u64) -> Option<Timestamp> {
    Timestamp::from_millis(nanoseconds / 1_000_000).ok().filter(|_| nanoseconds > 0)
}

impl Record {
    /// An event on this span, as the log record that stands for it elsewhere.
    pub(super) fn event(&self, name: String, time: u64, attributes: Value) -> Self {
        let (id, scope) = (self.id.clone(), self.scope.clone());
        Self { id, name, scope, start: time, end: time, attributes, ..Self::default() }
    }

    /// All that a call needs of it, to keep while the call waits.
    pub(super) fn to_value(&self) -> Value {
        let Labels { session, subject, service } = self.labels.clone();
        object! {
            "is_span" => self.is_span,
            "id" => &self.id,
            "name" => &self.name,
            "scope" => &self.scope,
            "start" => self.start,
            "end" => self.end,
            "attributes" => self.attributes.clone(),
            "has_dropped_attributes" => self.has_dropped_attributes,
            "body" => self.body.clone(),
            "labels" => object! { SESSION[0] => session, SUBJECT[0] => subject, SERVICE[0] => service },
        }
    }

    pub(super) fn from_value(value: &Value) -> Result<Self, json::Error> {
        let text = |key| {
            value[key].as_str().map(String::from).ok_or(json::Error::shape("expected a record"))
        };
        Ok(Self {
            is_span: value["is_span"] == true.into(),
            id: text("id")?,
            parent: String::new(),
            name: text("name")?,
            scope: text("scope")?,
            start: super::json::integer(&value["start"])?,
            end: super::json::integer(&value["end"])?,
            attributes: value["attributes"].clone(),
            has_dropped_attributes: value["has_dropped_attributes"] == true.into(),
            body: value["body"].clone(),
            labels: Labels::of(&value["labels"]),
        })
    }
}
