//! One export request, sorted into model calls and the rest.

use std::collections::BTreeMap;

use astp_context::{CallLabels, ParentSpan};
use encoding::json::{self, ErrorKind, Value};

use super::{
    ancestry::Ancestry,
    dialect::Dialect,
    gen_ai, log_events,
    otlp::{Decoder, Message, levels},
    record::{Record, Signal, timestamp},
    records::Records,
};
use crate::{
    error::{Error, Result},
    input::MAX_LINE_LENGTH,
    value::*,
};

/// The memory that a request may take, in bytes: this much, and so many times its length.
const BASE_ROOM: usize = 16 << 20;
const ROOM_PER_BYTE: usize = 4;

/// The events whose attributes belong to their span.
const DETAILS: &[&str] = &[gen_ai::DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion"];

/// The records of each call, by its id. Several calls may have one.
type ById = BTreeMap<String, Vec<Vec<Record>>>;

/// What one export request holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// The model calls, or as much of each as is here, in the order in which they began.
    pub calls: Vec<Records>,
    /// The other spans that have labels for calls in earlier requests, or lead to a span that may have.
    pub parents: Vec<ParentSpan>,
    /// How many spans or log records are no part of a model call.
    pub dropped: u64,
    /// How many could not be read.
    pub rejected: u64,
    /// Why the first of those could not.
    pub rejection: Option<Error>,
    /// Whether it has `resourceSpans` or `resourceLogs`, or in protobuf any resource.
    pub has_resources: bool,
}

impl Export {
    /// Reads a request in OTLP/JSON, which is UTF-8.
    pub fn from_json(body: impl AsRef<[u8]>, signal: Signal) -> Result<Self> {
        let text = str::from_utf8(body.as_ref()).or(Err(json::Error::from(ErrorKind::NotUtf8)))?;
        let parsed = json::parse_lenient(text).map_err(|error| match error.kind() {
            ErrorKind::TooManyValues => Error::TooLarge,
            _ => error.into(),
        })?;
        let decoder = Decoder { is_mended: parsed.has_replacement, ..decoder(signal, text.len()) };
        Self::read_json(parsed.value, decoder)
    }

    /// Reads a request in protobuf.
    #[cfg(feature = "protobuf")]
    pub fn from_protobuf(body: impl AsRef<[u8]>, signal: Signal) -> Result<Self> {
        Self::read(body.as_ref(), decoder(signal, body.as_ref().len()))
    }

    /// Reads a line of a file, whose length is limited already.
    pub(crate) fn from_value(request: Value) -> Result<Self> {
        let signal =
            if has_any(&request, &["resourceLogs"]) { Signal::Logs } else { Signal::Traces };
        Self::read_json(request, decoder(signal, MAX_LINE_LENGTH))
    }

    fn read_json(request: Value, decoder: Decoder) -> Result<Self> {
        let [(resources, _), ..] = levels(decoder.signal);
        let is_other = |key: &&str| *key != resources && request.get(key).is_some();
        if request.as_object().is_none() || ["resourceSpans", "resourceLogs"].iter().any(is_other) {
            return Err(Error::shape(format_args!("expected an object with `{resources}` alone")));
        }
        let has_resources = request.get(resources).is_some();
        Ok(Self { has_resources, ..Self::read(request, decoder)? })
    }

    fn read(request: impl Message, mut decoder: Decoder) -> Result<Self> {
        let mut export = Self::default();
        let mut by_id = ById::new();
        let has_resources = decoder.read(request, |read| {
            read.and_then(|records| export.sort(records, &mut by_id)).unwrap_or_else(|error| {
                export.rejected += 1;
                export.rejection.get_or_insert(error);
                0
            })
        })?;
        let mut calls = Vec::from_iter(by_id.into_values().flatten().map(Records::new));
        let ancestry = Ancestry::new(export.parents.iter(), calls.iter());
        let count = calls.len();
        calls.retain_mut(|call| ancestry.complete(call));
        calls.sort_by_cached_key(Records::started);
        export.dropped += (count - calls.len()) as u64;
        Ok(Self { calls, has_resources, ..export })
    }

    /// Takes a record with its events. Returns about how many bytes are kept.
    fn sort(&mut self, mut records: Vec<Record>, by_id: &mut ById) -> Result<usize> {
        let Some((record, events)) = records.split_first_mut() else { return Ok(0) };
        if !record.is_span {
            // A log record has one time: that at which it was written, or else that at which it was seen.
            record.start = if record.start > 0 { record.start } else { record.end };
            record.end = record.start;
            if record.name.is_empty() {
                record.name = text(&record.attributes["event.name"]).into();
            }
        }
        if !log_events::is_event(record) && Dialect::of(record).is_none() {
            return Ok(self.pass_over(records.swap_remove(0)));
        }
        if record.id.is_empty() && (record.is_span || log_events::is_event(record)) {
            let advice = "set up a tracer provider in the agent";
            return Err(Error::shape(format_args!(
                "a record of a model call has no span id; {advice}"
            )));
        }
        if record.id.is_empty() {
            // This record is a whole call, and needs an id only to be known again.
            let response = shortened(text(&record.attributes["gen_ai.response.id"]), 256);
            let response = Value::from(Some(response).filter(|id| !id.is_empty()));
            record.id = format!("{} {response}", record.start);
        }
        take_details(record, events);
        let is_span = record.is_span;
        let fixed = label_bytes(&record.labels) + if is_span { 1024 } else { 0 };
        let namesakes = by_id.entry(record.id.clone()).or_default();
        records.retain(|record| !is_span || record.is_span || log_events::is_event(record));
        let bytes = fixed + records.iter().map(Record::size).sum::<usize>();
        match namesakes.last_mut() {
            // A request may hold one span twice.
            Some(call) if is_span && *call == records => {}
            Some(call) if call.last().is_some_and(|last| goes_on(last, &records[0])) => {
                call.extend(records);
            }
            _ => namesakes.push(records),
        }
        Ok(bytes)
    }

    /// A span that is no call may still have labels for the calls beneath it, or lead to a span that has.
    fn pass_over(
        &mut self,
        Record { is_span, id, parent, labels, start, end, .. }: Record,
    ) -> usize {
        self.dropped += 1;
        let parent = Some(parent).filter(|parent| !parent.is_empty());
        let is_of_use = labels.session.is_some() || labels.subject.is_some() || parent.is_some();
        if !is_span || id.is_empty() || !is_of_use {
            return 0;
        }
        let bytes = 2 * size_of::<ParentSpan>() + label_bytes(&labels);
        self.parents.push(ParentSpan {
            id,
            parent,
            labels,
            started_at: timestamp(start),
            ended_at: timestamp(end),
        });
        bytes
    }
}

/// For a request of `length` bytes.
fn decoder(signal: Signal, length: usize) -> Decoder {
    let room = length.saturating_mul(ROOM_PER_BYTE).saturating_add(BASE_ROOM);
    Decoder { signal, room, is_mended: false }
}

/// Whether `record` is a log record of the same call as `last`, which has its id.
fn goes_on(last: &Record, record: &Record) -> bool {
    let is_details = last.name == gen_ai::DETAILS && gen_ai::has_input(last);
    let has_ended = log_events::is_reply(last) || is_details;
    let is_message = log_events::is_event(record) && !log_events::is_reply(record);
    let opens = is_message || gen_ai::has_input(record);
    !(record.is_span || has_ended && opens && record.start > last.start)
}

/// A span's input and its output may each be on an event, and its input on several.
fn take_details(span: &mut Record, events: &[Record]) {
    let mut details = Vec::new();
    let mut inputs = Vec::new();
    for event in events.iter().filter(|event| DETAILS.contains(&event.name.as_str())) {
        details.extend(members(&event.attributes).map(|(key, value)| (key, value.clone())));
        inputs.extend(event.attributes.get(gen_ai::INPUT));
        span.has_dropped_attributes |= event.has_dropped_attributes;
        span.has_replacement |= event.has_replacement;
    }
    inputs.dedup();
    if inputs.len() > 1 {
        let decoded = |input| embedded_json(input).unwrap_or_else(|| input.clone());
        details
            .push((gen_ai::INPUT, inputs.into_iter().map(decoded).flat_map(into_items).collect()));
    }
    if !details.is_empty() {
        details.extend(members(&span.attributes).map(|(key, value)| (key, value.clone())));
        span.attributes = object_of(details);
    }
}

/// Labels are shared in memory, but not once they are stored.
fn label_bytes(CallLabels { session, subject, service }: &CallLabels) -> usize {
    [session, subject, service].into_iter().flatten().map(|label| label.len()).sum()
}
