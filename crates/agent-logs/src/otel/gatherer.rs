//! Sorts the records of one export request, from either decoder, into calls and other spans.

use std::collections::BTreeMap;

use astp_context::{CallLabels, ParentSpan};
use encoding::json::{self, Value};

use super::{
    dialect::Dialect,
    gen_ai, log_events,
    record::{Record, labels_of, size, timestamp},
};
use crate::{
    error::Error,
    labels,
    value::{self, embedded_json, items, members, text},
};

/// The memory that a request may take, in bytes: this much, and so many times its length.
const BASE_ROOM: usize = 16 << 20;
const ROOM_PER_BYTE: usize = 4;

/// The events whose attributes belong to their span.
const DETAILS: &[&str] = &[gen_ai::DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion"];

#[derive(Default)]
pub(super) struct Gatherer {
    /// The labels of the resource that is being read.
    pub resource: CallLabels,
    /// Whether any text so far was no Unicode, and was mended.
    pub has_replacement: bool,
    /// How many bytes of memory the request may still take.
    pub room: usize,
    /// The records of each call, by its id. Several calls may have one.
    pub calls: BTreeMap<String, Vec<Vec<Record>>>,
    pub parents: Vec<ParentSpan>,
    pub dropped: u64,
    pub rejected: u64,
    pub rejection: Option<Error>,
}

impl Gatherer {
    /// For a request of `length` bytes.
    pub(super) fn new(length: usize) -> Self {
        Self {
            room: length.saturating_mul(ROOM_PER_BYTE).saturating_add(BASE_ROOM),
            ..Self::default()
        }
    }

    pub(super) fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.room = self.room.checked_sub(bytes).ok_or(Error::TooLarge)?;
        Ok(())
    }

    /// Takes a record with its events, or notes why it could not be read.
    pub(super) fn add(
        &mut self,
        read: Result<(Record, Vec<Record>), json::Error>,
    ) -> Result<(), Error> {
        match read.map_err(Error::from).and_then(|(record, events)| self.sort(record, events)) {
            Ok(()) => {}
            Err(Error::TooLarge) => return Err(Error::TooLarge),
            Err(error) => {
                self.rejected += 1;
                self.rejection.get_or_insert(error);
            }
        }
        Ok(())
    }

    fn sort(&mut self, mut record: Record, mut events: Vec<Record>) -> Result<(), Error> {
        record.labels = labels::filled(labels_of(&record.attributes), &self.resource);
        if !record.is_span {
            // A log record has one time: its own, or else that at which it was seen.
            record.start = if record.start > 0 { record.start } else { record.end };
            record.end = record.start;
            if record.name.is_empty() {
                record.name = text(&record.attributes["event.name"]).into();
            }
        }
        if !log_events::is_event(&record) && Dialect::of(&record).is_none() {
            return self.pass_over(record);
        }
        if record.id.is_empty() {
            if record.is_span || log_events::is_event(&record) {
                return Err(Error::shape(
                    "a record of a model call has no span id; set up a tracer provider in the agent",
                ));
            }
            // This record is a whole call, and needs an id only to be known again.
            let response = value::shortened(text(&record.attributes["gen_ai.response.id"]), 256);
            record.id = format!(
                "{} {}",
                record.start,
                Value::from(Some(response).filter(|id| !id.is_empty()))
            );
        }
        take_details(&mut record, &events);
        events.retain(log_events::is_event);
        events.insert(0, record);
        for record in &mut events {
            let is_mended = |value: &Value| value.to_string().contains('\u{fffd}');
            record.has_replacement =
                self.has_replacement && (is_mended(&record.attributes) || is_mended(&record.body));
            self.charge(cost(record))?;
        }
        self.keep(events);
        Ok(())
    }

    /// A span that is no call may still have labels for the calls beneath it, or lead to a span that has.
    fn pass_over(&mut self, record: Record) -> Result<(), Error> {
        self.dropped += 1;
        let has_labels = record.labels.session.is_some() || record.labels.subject.is_some();
        if record.is_span && !record.id.is_empty() && (has_labels || !record.parent.is_empty()) {
            self.charge(2 * size_of::<ParentSpan>() + label_bytes(&record.labels))?;
            let parent = Some(record.parent).filter(|parent| !parent.is_empty());
            self.parents.push(ParentSpan {
                id: record.id,
                parent,
                labels: record.labels,
                started_at: timestamp(record.start),
            });
        }
        Ok(())
    }

    /// Keeps a span with its events, or one log record.
    fn keep(&mut self, records: Vec<Record>) {
        let record = &records[0];
        let namesakes = self.calls.entry(record.id.clone()).or_default();
        let goes_on = |call: &&mut Vec<Record>| match call.last() {
            Some(last) if !record.is_span => {
                let has_ended = log_events::is_reply(last)
                    || last.name == gen_ai::DETAILS && gen_ai::has_input(last);
                let opens = log_events::is_event(record) && !log_events::is_reply(record)
                    || gen_ai::has_input(record);
                !(has_ended && opens && record.start > last.start)
            }
            _ => false,
        };
        // A request may hold one span twice.
        if record.is_span && namesakes.last() == Some(&records) {
            return;
        }
        match namesakes.last_mut().filter(goes_on) {
            Some(call) => call.extend(records),
            None => namesakes.push(records),
        }
    }
}

/// A span's input and its output may each be on an event of their own, and its input on several.
fn take_details(span: &mut Record, events: &[Record]) {
    let mut details = BTreeMap::new();
    let mut inputs = Vec::new();
    for event in events.iter().filter(|event| DETAILS.contains(&event.name.as_str())) {
        details.extend(members(&event.attributes).map(|(key, value)| (key, value.clone())));
        inputs.extend(event.attributes.get(gen_ai::INPUT));
        span.has_dropped_attributes |= event.has_dropped_attributes;
    }
    inputs.dedup();
    if inputs.len() > 1 {
        let lists = Vec::from_iter(
            inputs.into_iter().map(|input| embedded_json(input).unwrap_or_else(|| input.clone())),
        );
        let all = lists.iter().flat_map(|list| {
            if list.as_array().is_some() { items(list) } else { std::slice::from_ref(list) }
        });
        details.insert(gen_ai::INPUT, Value::from_iter(all.cloned()).to_string().into());
    }
    if !details.is_empty() {
        let stated = members(&span.attributes).map(|(key, value)| (key, value.clone()));
        span.attributes = value::object_of(details.into_iter().chain(stated));
    }
}

/// What keeping `record` takes. Its labels are shared here, but not once it is stored.
fn cost(record: &Record) -> usize {
    let call = if record.is_span { 1024 } else { 0 };
    call + size_of::<Record>()
        + size(&record.attributes)
        + size(&record.body)
        + label_bytes(&record.labels)
}

fn label_bytes(labels: &CallLabels) -> usize {
    [&labels.session, &labels.subject, &labels.service]
        .into_iter()
        .flatten()
        .map(|label| label.len())
        .sum()
}
