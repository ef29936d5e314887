//! One call to a model, which may arrive in parts: as a span, as log records, or as both.

use astp_context::CallLabels;
use encoding::{
    json::{self, Value},
    object,
};

use super::{
    dialect::Dialect,
    log_events, reading,
    record::{Record, as_attributes, labels_of, timestamp},
};
use crate::{
    calls::{Draft, Reading},
    error::{Error, Result},
    options::Options,
    value::*,
};

/// How far, in nanoseconds, a log record's time may be outside its span's.
const SLACK: u64 = 2_000_000_000;

/// The records of one call to a model that have arrived so far.
#[derive(Debug, Clone, PartialEq)]
pub struct Records {
    /// What each export request held of it, in the order in which that was written.
    parts: Vec<Vec<Record>>,
    /// The spans that it is nested in, innermost first, and their labels.
    pub(super) ancestors: Vec<String>,
    pub(super) inherited: CallLabels,
}

/// What a call lacks that a later request may bring.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// Its input has been logged, and the model has yet to answer.
    Reply,
    /// It has ended, and its content may be among log records that are still on their way.
    Content,
}

impl Records {
    pub(super) fn new(part: Vec<Record>) -> Self {
        Self { parts: vec![part], ancestors: Vec::new(), inherited: CallLabels::default() }
    }

    /// The ids of its trace and its span.
    pub fn id(&self) -> &str {
        self.all().next().map_or("", |record| &record.id)
    }

    /// When it began, in nanoseconds since 1970, or 0.
    pub fn started(&self) -> u64 {
        self.all().map(|record| record.start).filter(|start| *start > 0).min().unwrap_or(0)
    }

    pub(super) fn ended(&self) -> u64 {
        let ends = self.all().map(|record| record.end);
        self.span().map_or_else(|| ends.max().unwrap_or(0), |span| span.end)
    }

    /// How many spans and log records it is made of.
    pub fn record_count(&self) -> usize {
        self.all().count()
    }

    /// The labels that its records, their resources and its ancestors have.
    pub fn labels(&self) -> CallLabels {
        let stated = self.all().map(|record| &record.labels);
        stated.chain([&self.inherited]).fold(CallLabels::default(), CallLabels::filled)
    }

    /// Whether `other`, which has the same id, is of this call. An agent that seeds its random numbers repeats
    /// its ids, and only the times tell its calls apart.
    pub fn is_same_call(&self, other: &Self) -> bool {
        let is_over_before = |earlier: &Self, later: &Self| match earlier.span() {
            _ if earlier.ended() == 0 => false,
            Some(span) => span.end.saturating_add(SLACK) < later.started(),
            None => {
                let opens = later.span().is_some() || !later.all().all(log_events::is_reply);
                earlier.has_reply() && opens && earlier.ended() < later.started()
            }
        };
        match (self.span(), other.span()) {
            (Some(span), Some(other_span)) => span.start == other_span.start,
            _ => !is_over_before(self, other) && !is_over_before(other, self),
        }
    }

    /// Adds what another request held of the same call, unless that request was seen before.
    pub fn absorb(&mut self, other: Self) {
        for part in other.parts {
            if !self.parts.contains(&part) {
                self.parts.push(part);
            }
        }
        self.parts.sort_by_key(|part| part.first().map(|record| record.start));
        self.inherited = other.inherited.filled(&self.inherited);
        if other.ancestors.len() > self.ancestors.len() {
            self.ancestors = other.ancestors;
        }
    }

    /// What it still lacks, if a later request may bring that.
    pub fn awaits(&self) -> Option<Awaited> {
        let events = Vec::from_iter(self.all().filter(|record| log_events::is_event(record)));
        let is_final =
            |record: &Record| Dialect::of(record).is_some_and(|dialect| dialect.is_final(record));
        // A span's events come with it.
        let has_events = |part: &Vec<Record>| part.len() > 1 && part[0].is_span;
        if self.all().filter(|record| !log_events::is_event(record)).any(is_final)
            || log_events::are_whole(&events)
            || self.parts.iter().any(has_events)
        {
            None
        } else if self.span().is_some() || self.has_reply() {
            Some(Awaited::Content)
        } else {
            Some(Awaited::Reply)
        }
    }

    /// The call, with gaps for whatever is missing.
    pub fn read(&self, options: &Options) -> Reading {
        self.draft().into_reading(options)
    }

    pub(crate) fn draft(&self) -> Draft {
        let mut draft = reading::draft(&Vec::from_iter(self.all()));
        let call = &mut draft.call;
        call.id = Some(self.id().into());
        call.parents.clone_from(&self.ancestors);
        call.labels = self.labels().filled(&call.labels);
        call.started_at = timestamp(self.started());
        call.ended_at = timestamp(self.ended()).max(call.started_at);
        draft
    }

    /// One line of JSON, to keep while it waits. Its texts stand in it as they came.
    pub fn to_line(&self) -> String {
        let part = |records: &Vec<Record>| Value::from_iter(records.iter().map(Record::to_value));
        let line = object! {
            "parts" => Value::from_iter(self.parts.iter().map(part)),
            "ancestors" => Value::from_iter(&self.ancestors),
            "inherited" => as_attributes(&self.inherited),
        };
        format!("{line}\n")
    }

    /// Reads what [`Self::to_line`] wrote. Version 0.1.0 wrote the parts alone.
    pub fn from_line(line: &str) -> Result<Self> {
        let line = json::parse_lenient(line)?.value;
        let part = |records: &Value| items(records).iter().map(Record::from_value).collect();
        let parts = items(line.get("parts").unwrap_or(&line)).iter().map(part);
        let records = Self {
            parts: parts.collect::<Result<_>>()?,
            ancestors: items(&line["ancestors"]).iter().map(|id| text(id).into()).collect(),
            inherited: labels_of(&line["inherited"]),
        };
        if records.id().is_empty() { Err(Error::shape("expected a call")) } else { Ok(records) }
    }

    /// About how many bytes it takes.
    pub(crate) fn size(&self) -> usize {
        self.all().map(Record::size).sum()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Record> {
        self.parts.iter().flatten()
    }

    pub(super) fn span(&self) -> Option<&Record> {
        self.parts.iter().filter_map(|part| part.first()).find(|record| record.is_span)
    }

    fn has_reply(&self) -> bool {
        let is_details = |record: &Record| !record.is_span && !log_events::is_event(record);
        self.all().any(|record| log_events::is_reply(record) || is_details(record))
    }
}
