//! Calls that have arrived in part. They wait as rows of the store, since their requests were answered 200
//! and the rest may reach any host.

use std::{collections::BTreeMap, fs, io, time::Duration};

use crate::{
    error::{Error, Result},
    logs::{
        self,
        otel::{Awaited, Records},
    },
    store::{self, Batch, Label, Location, Store, WaitingCall},
};

/// Exporters send every few seconds, and a model may think for minutes.
const WAIT_FOR_CONTENT: Duration = Duration::from_secs(30);
const WAIT_FOR_REPLY: Duration = Duration::from_secs(10 * 60);
/// A longer call is recorded as it is.
const MAX_BYTES: usize = 32 << 20;

/// Adds to each part what has been waiting for it. Returns the calls to record now, each with the index of
/// its part, and leaves the others waiting for at most `idle`.
pub(super) fn join(batch: &Batch, parts: &[Records], idle: Duration) -> Result<Vec<(usize, Records)>> {
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let (mut ready, partial): (Vec<_>, Vec<_>) =
        take_with(batch, parts)?.into_iter().enumerate().partition(|(_, call)| call.awaits().is_none());

    // A late part of a call that is on record has nothing to wait for, and may bring labels.
    let options = logs::Options::default();
    let calls = Vec::from_iter(partial.iter().map(|(_, records)| records.read(&options).call));
    let mut rows = Vec::new();
    for ((index, records), is_recorded) in partial.into_iter().zip(batch.has_replies(&calls)?) {
        let line = records.to_line();
        if is_recorded || line.len() > MAX_BYTES || Records::from_line(&line).is_err() {
            ready.push((index, records));
        } else {
            rows.push(row(&records, line, idle));
        }
    }
    batch.put_waiting(&rows)?;
    ready.sort_by_key(|(_, records)| records.started());
    Ok(ready)
}

/// Each of `parts`, which are of different calls, with what has been waiting for it.
fn take_with(batch: &Batch, parts: &[Records]) -> Result<Vec<Records>> {
    let names = Vec::from_iter(parts.iter().map(name));
    let mut waiting = BTreeMap::new();
    for records in read_all(batch.take_waiting(&names)?)? {
        waiting.insert(records.id().to_owned(), records);
    }
    let mut calls = parts.to_vec();
    for call in &mut calls {
        if let Some(earlier) = waiting.remove(call.id()) {
            call.absorb(earlier);
        }
    }
    Ok(calls)
}

/// The calls in these rows, in the order of their start.
pub(super) fn read_all(lines: Vec<Vec<u8>>) -> Result<Vec<Records>> {
    let mut calls = Vec::new();
    for line in lines {
        let call = Records::from_line(&String::from_utf8_lossy(&line));
        calls.push(call.map_err(|error| Error::from(io::Error::other(error)).at("a waiting call"))?);
    }
    calls.sort_by_key(Records::started);
    Ok(calls)
}

fn name(records: &Records) -> String {
    format!("call {}", records.id())
}

fn row(records: &Records, line: String, idle: Duration) -> WaitingCall {
    let has_ended = records.awaits() != Some(Awaited::Reply);
    let named = records.labels();
    let mut labels = Vec::new();
    for (key, value) in [("session", named.session), ("subject", named.subject), ("service", named.service)] {
        // A value that cannot be a label is warned of when the call is recorded.
        if let Some(Ok(label)) = value.map(|value| Label::new(key, &value)) {
            labels.push(label);
        }
    }
    let wait = idle.min(if has_ended { WAIT_FOR_CONTENT } else { WAIT_FOR_REPLY });
    WaitingCall { name: name(records), labels, bytes: line.into_bytes(), has_ended, wait }
}

/// Moves the calls of the `waiting.jsonl` that release 0.1.0 kept in a store's folder into the store, where
/// `find` and `erase` reach them. With no such file, or a read-only store, it does nothing.
pub fn adopt_waiting_file(store: &mut Store, location: &Location) -> Result<()> {
    let Some(path) = location.folder().map(|folder| folder.join("waiting.jsonl")) else { return Ok(()) };
    let draft = path.with_extension("jsonl.new");
    if !path.exists() && !draft.exists() {
        return Ok(());
    }
    let adopted = store.batch(|batch| {
        let bytes = unless_missing(fs::read(&path))?;
        // A later line replaces an earlier one of its call. One with no end was never acknowledged.
        let mut calls = BTreeMap::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            let records = Records::from_line(&String::from_utf8_lossy(line))?;
            calls.insert(records.id().to_owned(), records);
        }
        let calls = take_with(batch, &Vec::from_iter(calls.into_values()))?;
        let rows = Vec::from_iter(calls.iter().map(|call| row(call, call.to_line(), Duration::MAX)));
        Ok(batch.put_waiting(&rows)?)
    });
    match adopted {
        Ok(()) => Ok(unless_missing(fs::remove_file(draft)).and(unless_missing(fs::remove_file(path)))?),
        Err(Error::Store(store::Error::ReadOnly)) => Ok(()),
        Err(error) => Err(error.at(path.display())),
    }
}

/// Another process may have been quicker.
fn unless_missing<T: Default>(result: io::Result<T>) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        result => result,
    }
}
