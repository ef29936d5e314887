//! Storing the work of many callers in one commit, and telling the operator what came of it.

use std::{sync::Arc, time::Duration};

use super::{
    clock::now,
    events::Events,
    monitor::Monitor,
    options::WriterOptions,
    queue::{Done, Work},
    telemetry::{Item, ItemSource},
    transaction::{Transaction, transact},
    waiting,
};
use crate::{
    error::{Error, Result},
    logs::otel::Records,
    store::{Intake, IntakeOptions, Recorded, Store, astp_context::Report},
};

/// The writer's connection to the store.
pub(super) struct Committer {
    pub store: Store,
    pub options: WriterOptions,
    pub monitor: Arc<Monitor>,
    intake: Intake,
}

/// The work of one commit. A number is the index of the caller whose work it is.
#[derive(Default)]
struct Group {
    reports: Vec<Report>,
    sources: Vec<(usize, ItemSource)>,
    parts: Vec<Records>,
    callers_of_parts: Vec<usize>,
    events: Vec<(usize, Events)>,
}

impl Group {
    fn new(all: Vec<Work>) -> Self {
        let mut group = Self::default();
        for (caller, work) in all.into_iter().enumerate() {
            for item in work.items {
                group.reports.push(item.report);
                group.sources.push((caller, item.source));
            }
            for part in work.parts {
                group.parts.push(part);
                group.callers_of_parts.push(caller);
            }
            if let Some(events) = work.events {
                group.events.push((caller, events));
            }
        }
        group
    }
}

impl Committer {
    pub(super) fn new(store: Store, options: WriterOptions, monitor: Arc<Monitor>) -> Self {
        let labels = options.labels.clone();
        let intake =
            Intake::new(IntakeOptions { labels, is_live: true, ..IntakeOptions::default() });
        Self { store, options, monitor, intake }
    }

    /// What became of each caller's work. After an error, nothing is known to be stored.
    pub(super) fn commit(&mut self, all: Vec<Work>) -> Result<Vec<Done>> {
        let mut done = Vec::from_iter(all.iter().map(|_| Done::default()));
        let group = Group::new(all);
        let idle = self.options.idle;
        let (joined, recorded, appended) =
            transact(&mut self.store, &mut self.intake, |transaction| {
                let (indices, calls): (Vec<_>, Vec<_>) =
                    waiting::join(transaction.batch, &group.parts, idle)?.into_iter().unzip();
                let recorded = transaction.record(&group.reports)?;
                let joined = indices.into_iter().zip(record_joined(transaction, &calls)?);
                let mut appended = Vec::new();
                for (_, events) in &group.events {
                    appended.push(transaction.part(|batch, intake| events.append(batch, intake))?);
                }
                Ok((joined, recorded, appended))
            })?;
        self.monitor.metrics.commits.inc();

        for ((caller, source), result) in group.sources.into_iter().zip(recorded) {
            self.note(&source, &result);
            done[caller].recorded.push((source.records, result));
        }
        for (index, (source, result)) in joined {
            self.note(&source, &result);
            done[group.callers_of_parts[index]].recorded.push((source.records, result));
        }
        for ((caller, events), result) in group.events.into_iter().zip(appended) {
            match &result {
                Ok(appended) if !appended.is_retry => events.count(&self.monitor.metrics),
                Err(error) if !error.is_input() => self.monitor.failed("store events", error),
                _ => {}
            }
            done[caller].appended = Some(result);
        }
        Ok(done)
    }

    /// Records some of the waiting calls that are due `within` this time as they are, with gaps for what has
    /// not come. Says whether there were any.
    pub(super) fn record_due(&mut self, within: Duration) -> Result<bool> {
        let waiting = self.store.waiting_totals()?;
        self.monitor.metrics.waiting.set(waiting.calls as i64);
        let horizon = now()?.saturating_add(within);
        if waiting.first_due.is_none_or(|due| due > horizon) {
            return Ok(false);
        }
        let recorded = transact(&mut self.store, &mut self.intake, |transaction| {
            let calls = waiting::take_due(transaction.batch, horizon)?;
            record_joined(transaction, &calls)
        })?;
        for (source, result) in &recorded {
            self.note(source, result);
        }
        Ok(!recorded.is_empty())
    }

    fn note(&self, source: &ItemSource, result: &Result<Recorded>) {
        let monitor = &self.monitor;
        let recorded = match result {
            Ok(recorded) => recorded,
            Err(error) if error.is_input() => return monitor.refused(source.records, error),
            Err(error) => return monitor.failed("store a call", error),
        };
        let metrics = &monitor.metrics;
        metrics.calls.inc_by(source.is_call.into());
        metrics.repeated.inc_by((source.is_call && recorded.is_repeat).into());
        metrics.entries.inc_by(recorded.entries.values().sum());
        metrics.messages.inc_by(recorded.messages + recorded.signals);
        metrics.gaps.inc_by(recorded.gaps.values().sum());
        // What a repeat lacks is no loss.
        if !recorded.is_repeat {
            for warning in &source.warnings {
                monitor.warn(warning.cause.as_str(), &warning.text);
            }
        }
        for warning in &recorded.warnings {
            monitor.warn(warning.cause(), &warning.to_string());
        }
    }
}

/// Records calls that are no longer waiting. Their senders will not send them again, so if the store is at
/// fault the transaction ends, and they go on waiting.
fn record_joined(
    transaction: &mut Transaction,
    calls: &[Records],
) -> Result<Vec<(ItemSource, Result<Recorded, Error>)>> {
    let (reports, sources): (Vec<_>, Vec<_>) =
        calls.iter().map(Item::from).map(|item| (item.report, item.source)).unzip();
    let mut all = Vec::new();
    for (source, result) in sources.into_iter().zip(transaction.record(&reports)?) {
        match result {
            Err(error) if !error.is_input() => return Err(error),
            result => all.push((source, result)),
        }
    }
    Ok(all)
}
