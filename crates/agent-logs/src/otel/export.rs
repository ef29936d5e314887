//! One export request, sorted into model calls and what is dropped.

use std::collections::{BTreeMap, HashMap};

use encoding::json::{self, Value};

use super::{
    Call,
    dialect::Dialect,
    gen_ai, log_events,
    record::{Labels, Record},
};
use crate::{Error, value};

/// How far up a span's ancestors are asked for labels. It also ends a cycle.
const MAX_ANCESTORS: usize = 64;

/// What an export request carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Spans.
    Traces,
    /// Log records.
    Logs,
}

/// What one export request holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// The model calls, or as much of each as is here, in the order in which they began.
    pub calls: Vec<Call>,
    /// How many spans or log records are no part of a model call.
    pub dropped: u64,
    /// How many could not be read.
    pub rejected: u64,
    /// Why the first of those could not.
    pub rejection: Option<Error>,
}

impl Export {
    /// Reads a request in OTLP/JSON.
    pub fn from_json(text: &str, signal: Signal) -> Result<Self, Error> {
        Self::from_value(json::parse_lenient(text)?, signal)
    }

    pub(super) fn from_value(request: Value, signal: Signal) -> Result<Self, Error> {
        let other = if signal == Signal::Traces { Signal::Logs } else { Signal::Traces };
        if request.as_object().is_none() || request.get(other.members()[0]).is_some() {
            return Err(Error::shape(format_args!(
                "expected an object with `{}` alone",
                signal.members()[0]
            )));
        }
        let mut gatherer = Gatherer::default();
        super::json::read(request, signal, &mut gatherer)?;
        Ok(gatherer.finish())
    }

    /// Reads a request in protobuf.
    #[cfg(feature = "protobuf")]
    pub fn from_protobuf(
        bytes: impl Into<prost::bytes::Bytes>,
        signal: Signal,
    ) -> Result<Self, Error> {
        let mut gatherer = Gatherer::default();
        super::protobuf::read(bytes.into(), signal, &mut gatherer)?;
        Ok(gatherer.finish())
    }
}

/// Takes a request's records from either decoder.
#[derive(Default)]
pub(super) struct Gatherer {
    /// The labels of the resource that is being read.
    pub resource: Labels,
    export: Export,
    /// The records of each model call.
    calls: BTreeMap<String, Vec<Record>>,
    /// Each span's parent and own labels.
    spans: HashMap<String, (String, Labels)>,
}

impl Gatherer {
    /// Takes a record with its events, or notes why it could not be read.
    pub(super) fn add(&mut self, read: Result<(Record, Vec<Record>), json::Error>) {
        if let Err(error) = read.and_then(|(record, events)| self.sort(record, events)) {
            self.export.rejected += 1;
            self.export.rejection.get_or_insert(error.into());
        }
    }

    fn sort(&mut self, mut record: Record, events: Vec<Record>) -> Result<(), json::Error> {
        record.labels = Labels::of(&record.attributes).or(&self.resource);
        if record.is_span {
            self.spans.insert(record.id.clone(), (record.parent.clone(), record.labels.clone()));
        } else {
            // A log record has one time: its own, or else that at which it was seen.
            record.start = if record.start > 0 { record.start } else { record.end };
            record.end = record.start;
            if record.name.is_empty() {
                record.name = record.attributes["event.name"].as_str().unwrap_or_default().into();
            }
        }
        let is_part =
            |record: &Record| Dialect::of(record).is_some() || log_events::is_event(record);
        if !is_part(&record) {
            self.export.dropped += 1;
            return Ok(());
        }
        if record.id.is_empty() {
            if record.is_span || log_events::is_event(&record) {
                let advice = "a record of a model call has no span id; set up a tracer provider in the agent";
                return Err(json::Error::shape(advice));
            }
            // This record is a whole call, and needs an id only to be known again.
            record.id = format!("{} {}", record.start, record.attributes["gen_ai.response.id"]);
        }
        // A span's input and its output may each be on an event of their own.
        let details = events.iter().filter(|event| event.name == gen_ai::DETAILS);
        for (key, own) in details.flat_map(|event| value::members(&event.attributes)) {
            if record.attributes[key].is_null() {
                value::set(&mut record.attributes, key, own.clone());
            }
        }
        let records = self.calls.entry(record.id.clone()).or_default();
        // A request may hold one span twice.
        if !(record.is_span && records.contains(&record)) {
            records.push(record);
            records.extend(events.into_iter().filter(is_part));
        }
        Ok(())
    }

    fn finish(self) -> Export {
        let Self { mut export, calls, spans, .. } = self;
        for (id, mut records) in calls {
            let ancestors = std::iter::successors(spans.get(&id), |(parent, _)| spans.get(parent));
            let labels = &mut records[0].labels;
            *labels =
                ancestors.take(MAX_ANCESTORS).fold(labels.clone(), |own, (_, lent)| own.or(lent));
            export.calls.push(Call::new(id, records));
        }
        export.calls.sort_by_key(Call::started);
        export
    }
}
