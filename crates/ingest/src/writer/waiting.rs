//! Calls that have arrived in part. They wait as rows of the store, since their requests were answered 200
//! and the rest may reach any host.

use std::{collections::BTreeMap, io, time::Duration};

use super::clock::now;
use crate::{
    error::{Error, Result},
    logs::{
        self,
        otel::{Awaited, Records},
    },
    store::{Batch, Label, Waiting, astp_context::Timestamp},
};

/// Exporters send every few seconds, and a model may think for minutes.
pub(super) const WAIT_FOR_CONTENT: Duration = Duration::from_secs(30);
const WAIT_FOR_REPLY: Duration = Duration::from_secs(10 * 60);
/// A longer call is recorded as it is.
const MAX_BYTES: usize = 32 << 20;
/// How many calls are given up on in one transaction.
const DUE_AT_ONCE: usize = 256;

/// All that has come of one call.
struct Arrived {
    records: Records,
    /// When the first of it came.
    at: Timestamp,
    /// The index of the last part that had its id.
    part: usize,
    /// Whether no later call has its id, as happens where an agent seeds its random numbers.
    is_latest: bool,
}

/// Adds to each part what has been waiting for it. Returns the calls to record now, each with the index of
/// a part of it, and leaves the others waiting for at most `idle`.
pub(super) fn join(
    batch: &Batch,
    parts: &[Records],
    idle: Duration,
) -> Result<Vec<(usize, Records)>> {
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let (partial, mut ready): (Vec<_>, Vec<_>) = take_with(batch, parts)?
        .into_iter()
        .partition(|call| call.is_latest && call.records.awaits().is_some());

    // A late part of a call that is on record has nothing to wait for, and may bring labels.
    let options = logs::Options::default();
    let calls = Vec::from_iter(partial.iter().map(|call| call.records.read(&options).call));
    let are_recorded = if calls.is_empty() { Vec::new() } else { batch.has_replies(&calls)? };
    for (call, is_recorded) in partial.into_iter().zip(are_recorded) {
        let row = call.to_row(idle)?;
        if is_recorded || row.bytes.len() > MAX_BYTES || read(&row).is_err() {
            ready.push(call);
        } else {
            batch.put_waiting(&row)?;
        }
    }
    ready.sort_by_key(|call| call.records.started());
    Ok(ready.into_iter().map(|call| (call.part, call.records)).collect())
}

/// Takes some of the calls that are due by `time`, in the order of their start.
pub(super) fn take_due(batch: &Batch, time: Timestamp) -> Result<Vec<Records>> {
    let rows = batch.take_due_waiting(time, DUE_AT_ONCE)?;
    let mut calls = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
    calls.sort_by_key(Records::started);
    Ok(calls)
}

/// The calls that `parts` make, together with those that have been waiting under their ids.
fn take_with(batch: &Batch, parts: &[Records]) -> Result<Vec<Arrived>> {
    let names = Vec::from_iter(parts.iter().map(|part| Waiting::name_of(part.id())));
    let mut by_name = BTreeMap::<_, Vec<Arrived>>::new();
    for row in batch.take_waiting(&names)? {
        by_name.insert(
            row.name,
            vec![Arrived { records: read(&row)?, at: row.arrived_at, part: 0, is_latest: true }],
        );
    }
    for (index, (part, name)) in parts.iter().zip(names).enumerate() {
        let namesakes = by_name.entry(name).or_default();
        if let Some(call) = namesakes.iter_mut().rfind(|call| call.records.is_same_call(part)) {
            call.records.absorb(part.clone());
            call.part = index;
            continue;
        }
        if let Some(earlier) = namesakes.last_mut() {
            earlier.part = index;
            earlier.is_latest = false;
        }
        namesakes.push(Arrived { records: part.clone(), at: now()?, part: index, is_latest: true });
    }
    Ok(by_name.into_values().flatten().collect())
}

fn read(row: &Waiting) -> Result<Records> {
    let records = Records::from_line(&String::from_utf8_lossy(&row.bytes));
    records.map_err(|error| Error::from(io::Error::other(error)).at("a waiting call"))
}

impl Arrived {
    fn to_row(&self, idle: Duration) -> Result<Waiting> {
        let named = self.records.labels();
        let mut labels = Vec::new();
        for (key, value) in
            [("session", named.session), ("subject", named.subject), ("service", named.service)]
        {
            // A value that cannot be a label is warned of when the call is recorded.
            if let Some(Ok(label)) = value.map(|value| Label::new(key, &value)) {
                labels.push(label);
            }
        }
        let wait = if self.records.awaits() == Some(Awaited::Reply) {
            WAIT_FOR_REPLY
        } else {
            WAIT_FOR_CONTENT
        };
        Ok(Waiting {
            name: Waiting::name_of(self.records.id()),
            labels,
            bytes: self.records.to_line().into_bytes(),
            arrived_at: self.at,
            due: now()?.saturating_add(wait.min(idle)),
        })
    }
}

/// Keeps calls that an earlier release left waiting.
pub(super) fn adopt(batch: &Batch, calls: &[Records]) -> Result<()> {
    for call in take_with(batch, calls)? {
        if call.is_latest {
            batch.put_waiting(&call.to_row(Duration::MAX)?)?;
        }
    }
    Ok(())
}
