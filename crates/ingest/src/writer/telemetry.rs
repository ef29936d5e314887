//! An OpenTelemetry export, made ready for the writer.

use std::fmt;

use crate::{
    logs::{
        self, Warning,
        otel::{Export, Records, Signal},
    },
    store::astp_context::Report,
};

/// What one export request holds. Making it needs no store, so any thread can.
pub struct Telemetry {
    pub(super) whole: Vec<Item>,
    /// Calls of which other requests may hold more.
    pub(super) parts: Vec<Records>,
    pub(super) dropped: u64,
    /// How many records could not be read, and why the first could not.
    pub(super) unreadable: Option<(u64, logs::Error)>,
}

impl Telemetry {
    /// Reads the calls of `export`.
    pub fn new(export: Export, signal: Signal) -> Self {
        let mut whole =
            Vec::from_iter(export.parents.into_iter().map(|span| Item::from(Report::Parent(span))));
        let mut parts = Vec::new();
        for records in export.calls {
            // Log records join their span, which may be waiting for them.
            if signal == Signal::Logs || records.awaits().is_some() {
                parts.push(records);
            } else {
                whole.push(Item::from(&records));
            }
        }
        let unreadable = export.rejection.map(|error| (export.rejected, error));
        Self { whole, parts, dropped: export.dropped, unreadable }
    }
}

impl fmt::Debug for Telemetry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Telemetry").finish_non_exhaustive()
    }
}

/// The records of an export that are refused for good, while the rest is stored.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refused {
    /// How many spans or log records.
    pub count: u64,
    /// Why the first was.
    pub reason: String,
}

/// A report, and what its reader had to say of it.
pub(super) struct Item {
    pub report: Report,
    pub source: ItemSource,
}

pub(super) struct ItemSource {
    pub is_call: bool,
    /// How many spans and log records it was made of.
    pub records: u64,
    pub warnings: Vec<Warning>,
}

impl From<Report> for Item {
    fn from(report: Report) -> Self {
        let is_call = matches!(report, Report::Call(_));
        Self { report, source: ItemSource { is_call, records: 1, warnings: Vec::new() } }
    }
}

impl From<&Records> for Item {
    fn from(records: &Records) -> Self {
        let reading = records.read(&logs::Options::default());
        let source = ItemSource {
            is_call: true,
            records: records.record_count() as u64,
            warnings: reading.warnings,
        };
        Self { report: Report::Call(reading.call.into()), source }
    }
}
