//! OTLP exports in files, which are taken together: a call's span may be in one and its content in another.

use std::collections::HashMap;

use astp_context::ParentSpan;
use encoding::json::Value;

use super::finding::{Finding, Line, Place};
use crate::{
    error::Result,
    otel::{Ancestry, Export, Records},
    value::has_any,
    warning::Note,
};

/// How many calls and other spans are read ahead, so that calls come in the order in which they began, and
/// with the labels of parents that ended later.
const READ_AHEAD: usize = 4096;

/// The same in bytes, about.
const READ_AHEAD_BYTES: usize = 8 << 20;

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
    pub(super) fn read(&mut self, Line { place, value, .. }: Line) -> Result<Vec<Finding>> {
        let export = Export::from_value(value)?;
        export.rejection.map_or(Ok(()), Err)?;
        let no_call = |_| Finding::Note(place, Note::passed_over("no model call"));
        let mut findings = Vec::from_iter((0..export.dropped).map(no_call));
        self.parents.extend(export.parents.into_iter().map(|parent| (place, parent)));
        for records in export.calls {
            self.new_calls += 1;
            self.new_bytes += records.size();
            let namesakes = self.calls.entry(records.id().into()).or_default();
            let mut latest = namesakes.iter_mut().rev().take(READ_AHEAD);
            match latest.find(|(_, held)| held.is_same_call(&records)) {
                Some((_, held)) => held.absorb(records),
                None => namesakes.push((place, records)),
            }
        }
        // Waiting for as many again keeps the work linear when most calls wait for another file.
        let ahead = if self.new_bytes >= READ_AHEAD_BYTES { 0 } else { READ_AHEAD };
        if self.new_calls + self.parents.len() >= self.waiting + ahead {
            findings.extend(self.release(|records| records.awaits().is_none()));
        }
        Ok(findings)
    }

    pub(super) fn release(&mut self, is_due: fn(&Records) -> bool) -> Vec<Finding> {
        let Self { calls, parents, .. } = std::mem::take(self);
        let mut calls = Vec::from_iter(calls.into_values().flatten());
        calls.sort_by_cached_key(|(place, call)| (call.started(), *place, call.id().to_owned()));
        let spans = parents.iter().map(|(_, parent)| parent);
        let ancestry = Ancestry::new(spans, calls.iter().map(|(_, records)| records));
        let mut findings = Vec::new();
        for (place, mut records) in calls {
            if !ancestry.complete(&mut records) {
                findings.push(Finding::Note(place, Note::passed_over("second report of a call")));
            } else if is_due(&records) {
                findings.push(Finding::Call(place, records.draft().into()));
            } else {
                self.waiting += 1;
                self.calls.entry(records.id().into()).or_default().push((place, records));
            }
        }
        // They may be the parents of calls that were released before.
        findings.extend(parents.into_iter().map(|(place, span)| Finding::Parent(place, span)));
        findings
    }
}
