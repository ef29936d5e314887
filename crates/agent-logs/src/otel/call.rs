//! One call to a model, which may arrive in parts: as a span, as log records, or as both.

use astp_context::Text;
use encoding::json::{self, Value};

use super::{
    dialect::Dialect,
    exchange::Exchange,
    log_events,
    record::{Labels, Record, timestamp},
};
use crate::{Conversation, Error, Options, Step, sink::Sink};

/// The records of one call to a model that have arrived so far.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    id: String,
    /// What each export request held of it, in the order in which that was written.
    parts: Vec<Vec<Record>>,
}

/// What a [`Call`] lacks that a later request may bring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// Its input has been logged, and the model has yet to answer.
    Reply,
    /// It has ended, and its content may be among log records that are still on their way.
    Content,
}

impl Call {
    pub(super) fn new(id: String, records: Vec<Record>) -> Self {
        Self { id, parts: vec![records] }
    }

    /// The ids of its trace and its span.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When it began, in nanoseconds since 1970.
    pub fn started(&self) -> u64 {
        self.records().map(|record| record.start).min().unwrap_or(0)
    }

    /// How many spans and log records it is made of.
    pub fn record_count(&self) -> usize {
        self.records().count()
    }

    /// Adds what another request held of the same call, unless that request was seen before.
    pub fn absorb(&mut self, other: Self) {
        for part in other.parts {
            if !self.parts.contains(&part) {
                self.parts.push(part);
            }
        }
        self.parts.sort_by_key(|part| part.first().map(|record| record.start));
    }

    /// What it still lacks, if a later request may bring that.
    pub fn awaits(&self) -> Option<Awaited> {
        let events = self.events();
        let has_ended =
            self.records().any(|record| record.is_span) || log_events::has_reply(&events);
        if self.described().any(|(dialect, record)| dialect.is_final(record))
            || log_events::are_whole(&events)
        {
            None
        } else {
            Some(if has_ended { Awaited::Content } else { Awaited::Reply })
        }
    }

    /// The steps of one request to a model and its reply, with gaps for whatever is missing.
    pub fn steps(&self, options: &Options) -> Vec<Step> {
        let mut sink = Sink::new(options.clone());
        self.record(&mut sink);
        sink.steps.into()
    }

    /// One line of JSON, to keep while it waits.
    pub fn to_line(&self) -> String {
        let part = |records: &Vec<Record>| Value::from_iter(records.iter().map(Record::to_value));
        format!("{}\n", Value::from_iter(self.parts.iter().map(part)))
    }

    /// Reads what [`Self::to_line`] wrote.
    pub fn from_line(line: &str) -> Result<Self, Error> {
        let part = |records: &Value| {
            records.as_array().unwrap_or_default().iter().map(Record::from_value).collect()
        };
        let value = json::parse_lenient(line)?;
        let parts: Vec<Vec<_>> =
            value.as_array().unwrap_or_default().iter().map(part).collect::<Result<_, _>>()?;
        let first = parts.iter().flatten().next().ok_or_else(|| Error::shape("expected a call"))?;
        Ok(Self { id: first.id.clone(), parts })
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.parts.iter().flatten()
    }

    fn events(&self) -> Vec<&Record> {
        self.records().filter(|record| log_events::is_event(record)).collect()
    }

    /// The records that each describe the whole call.
    fn described(&self) -> impl Iterator<Item = (Dialect, &Record)> {
        self.records().filter_map(|record| Some((Dialect::of(record)?, record)))
    }

    /// Of the accounts that it has, the one that lacks least.
    fn exchange(&self) -> Exchange {
        let events = Some(self.events()).filter(|events| !events.is_empty());
        let accounts = self.described().map(|(dialect, record)| dialect.read(record));
        let accounts = events.map(|events| log_events::read(&events)).into_iter().chain(accounts);
        accounts
            .min_by_key(|own| (own.input.is_empty(), own.gaps.len(), own.output.is_empty()))
            .unwrap_or_default()
    }

    /// A part with content that is recorded alone must not pass for the whole, or the rest would be lost.
    fn receipt_id(&self) -> String {
        let events = self.events();
        match events.first().filter(|_| self.awaits().is_some()) {
            Some(first) => format!("{} {} {}", self.id, first.start, events.len()),
            None => self.id.clone(),
        }
    }

    pub(super) fn record(&self, sink: &mut Sink) {
        let Labels { session, subject, service } =
            self.records().fold(Labels::default(), |labels, record| labels.or(&record.labels));
        let agent =
            self.records().find_map(|record| record.attributes["gen_ai.agent.name"].as_str());
        sink.delegate = agent.filter(|name| !name.is_empty()).map(Text::from);
        let mut conversation = sink.conversation();
        (conversation.session, conversation.subject, conversation.service) =
            (session, subject, service);
        (conversation.call_id, conversation.merges_by_default) = (Some(self.receipt_id()), true);
        let ended = self.records().map(|record| record.end).max().unwrap_or(0);
        sink.begin(Conversation { is_request: true, author: sink.agent().clone(), ..conversation });
        self.exchange().record(timestamp(self.started())..timestamp(ended), sink);
    }
}
