//! Exports in files, which are taken together: a call's span may be in one and its content in another.

use std::collections::{BTreeMap, HashSet, btree_map::Entry};

use encoding::json::Value;

use super::{Call, Export, Signal};
use crate::{Error, sink::Sink, value::has_any};

/// How many calls are read ahead, to be put in the order in which they began.
const READ_AHEAD: usize = 1024;

/// The calls that have been read and not yet recorded.
#[derive(Default)]
pub(crate) struct Held {
    /// By id, each with the log and line on which it was first seen.
    calls: BTreeMap<String, (Call, (usize, usize))>,
    /// How many of them were left over from the last release.
    waiting: usize,
    /// The causes of gaps that have been named. One setting affects every call, so each is named once.
    pub(super) named: HashSet<&'static str>,
}

/// A Collector may write every signal to one file. The last two hold no call.
pub(crate) fn is_export(value: &Value) -> bool {
    has_any(value, &["resourceSpans", "resourceLogs", "resourceMetrics", "resourceProfiles"])
}

pub(crate) fn read(value: Value, sink: &mut Sink) -> Result<(), Error> {
    let signal =
        if value.get(Signal::Logs.members()[0]).is_some() { Signal::Logs } else { Signal::Traces };
    let export = Export::from_value(value, signal)?;
    export.rejection.map_or(Ok(()), Err)?;
    (0..export.dropped).for_each(|_| sink.pass_over("no model call"));
    // A file with no call is a normal part of a run, whose calls may be in the others.
    sink.file.has_conversation = true;
    for call in export.calls {
        match sink.otel.calls.entry(call.id().into()) {
            Entry::Occupied(held) => held.into_mut().0.absorb(call),
            Entry::Vacant(place) => drop(place.insert((call, (sink.log, sink.line)))),
        }
    }
    // Doubling keeps the work linear when most calls wait for another file.
    if sink.otel.calls.len() >= 2 * sink.otel.waiting + READ_AHEAD {
        release(sink, |call| call.awaits().is_none());
    }
    Ok(())
}

/// Records every call that is still held.
pub(crate) fn finish(sink: &mut Sink) {
    release(sink, |_| true);
}

fn release(sink: &mut Sink, is_due: impl Fn(&Call) -> bool) {
    let mut due = Vec::from_iter(
        sink.otel.calls.extract_if(.., |_, (call, _)| is_due(call)).map(|(_, held)| held),
    );
    sink.otel.waiting = sink.otel.calls.len();
    due.sort_by_key(|(call, _)| call.started());
    let here = (sink.log, sink.line);
    for (call, place) in due {
        (sink.log, sink.line) = place;
        call.record(sink);
    }
    (sink.log, sink.line) = here;
}
