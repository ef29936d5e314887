//! OTLP exports in files, which are taken together: a call's span may be in one and its content in another.

use std::collections::HashMap;

use astp_context::{ParentSpan, Report};
use encoding::json::Value;

use super::finding::{Finding, Findings, Line, Place};
use crate::{
    error::Error,
    options::Options,
    otel::{Ancestry, Export, Records, Signal},
    value::has_any,
    warning::Note,
};

/// How many calls and other spans are read ahead, so that calls come in the order in which they began, and
/// with the labels of parents that ended later.
const READ_AHEAD: usize = 4096;

/// The same in bytes, about.
const READ_AHEAD_BYTES: usize = 64 << 20;

/// What has been read and not yet returned.
#[derive(Default)]
pub(super) struct Exports {
    /// By id, each with the place where it was first seen. Agents that seed their random numbers repeat ids.
    calls: HashMap<String, Vec<(Place, Records)>>,
    parents: Vec<(Place, ParentSpan)>,
    /// How many calls were left over from the last release.
    waiting: usize,
    /// How many calls have come since, and their size.
    new_calls: usize,
    new_bytes: usize,
}

/// A Collector may write every signal to one file. The last two hold no call.
pub(super) fn is_export(value: &Value) -> bool {
    has_any(value, &["resourceSpans", "resourceLogs", "resourceMetrics", "resourceProfiles"])
}

impl Exports {
    pub(super) fn read(
        &mut self,
        Line { place, value, .. }: Line,
        options: &Options,
    ) -> Result<Findings, Error> {
        let signal =
            if value.get("resourceLogs").is_some() { Signal::Logs } else { Signal::Traces };
        let export = Export::from_value(value, signal)?;
        export.rejection.map_or(Ok(()), Err)?;
        let mut findings =
            place.notes(vec![Note::passed_over("no model call"); export.dropped as usize]);
        self.parents.extend(export.parents.into_iter().map(|parent| (place, parent)));
        for records in export.calls {
            self.new_calls += 1;
            self.new_bytes += records.size();
            let namesakes = self.calls.entry(records.id().into()).or_default();
            match namesakes
                .iter_mut()
                .rev()
                .take(READ_AHEAD)
                .find(|(_, held)| held.is_same_call(&records))
            {
                Some((_, held)) => held.absorb(records),
                None => namesakes.push((place, records)),
            }
        }
        // Waiting for as many again keeps the work linear when most calls wait for another file.
        let count = self.new_calls + self.parents.len();
        if count >= self.waiting + READ_AHEAD
            || count >= self.waiting && self.new_bytes >= READ_AHEAD_BYTES
        {
            findings.extend(self.release(|records| records.awaits().is_none(), options));
        }
        Ok(findings)
    }

    pub(super) fn finish(&mut self, options: &Options) -> Findings {
        self.release(|_| true, options)
    }

    fn release(&mut self, is_due: impl Fn(&Records) -> bool, options: &Options) -> Findings {
        let Self { calls, parents, .. } = std::mem::take(self);
        let mut calls = Vec::from_iter(calls.into_values().flatten());
        calls.sort_by_key(|(place, records)| (records.started(), *place, records.id().to_owned()));
        let ancestry = Ancestry::new(
            parents.iter().map(|(_, parent)| parent),
            calls.iter().map(|(_, records)| records),
        );

        let mut findings = Findings::new();
        for (place, mut records) in calls {
            ancestry.complete(&mut records);
            if ancestry.is_outdone(&records) {
                findings.extend(place.note(Note::passed_over("second report of a call")));
            } else if is_due(&records) {
                let (call, notes) = records.draft(options).finish();
                findings.extend(place.notes(notes));
                findings.push((place, Finding::Report(Report::Call(Box::new(call)))));
            } else {
                self.waiting += 1;
                self.calls.entry(records.id().into()).or_default().push((place, records));
            }
        }
        // They may be the parents of calls that were released before.
        findings.extend(
            parents
                .into_iter()
                .map(|(place, parent)| (place, Finding::Report(Report::Parent(parent)))),
        );
        findings
    }
}
