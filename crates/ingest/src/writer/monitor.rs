//! What the operator sees: warnings and metrics. Neither holds content or a label.

use std::{
    collections::{HashMap, HashSet},
    sync::{Mutex, PoisonError},
};

use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::error::with_causes;

/// A warning's text can vary without end, so only this many are said for each cause.
const TEXTS_PER_CAUSE: usize = 20;

pub(super) struct Monitor {
    pub metrics: Metrics,
    say: Box<dyn Fn(&str) + Send + Sync>,
    /// The texts that have been said, by cause.
    said: Mutex<HashMap<String, HashSet<String>>>,
}

impl Monitor {
    pub(super) fn new(say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { metrics: Metrics::default(), say: Box::new(say), said: Mutex::default() }
    }

    /// Counts a warning, and says it the first time.
    pub(super) fn warn(&self, cause: &str, text: &str) {
        self.metrics.warnings.get_or_create(&[("cause", cause.into())]).inc();
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        let texts = said.entry(cause.into()).or_default();
        if texts.len() < TEXTS_PER_CAUSE && texts.insert(text.into()) {
            (self.say)(text);
        }
    }

    /// `task` follows "could not".
    pub(super) fn failed(&self, task: &str, error: &dyn std::error::Error) {
        self.metrics.failures.inc();
        self.warn("store_failure", &format!("could not {task}: {}", with_causes(error)));
    }

    pub(super) fn refused(&self, records: u64, error: &dyn std::error::Error) {
        self.metrics.rejected.inc_by(records);
        self.warn("refused_record", &format!("a record was refused: {}", with_causes(error)));
    }
}

#[derive(Default)]
pub(super) struct Metrics {
    warnings: Family<[(&'static str, String); 1], Counter>,
    pub calls: Counter,
    pub repeated: Counter,
    pub dropped: Counter,
    rejected: Counter,
    pub entries: Counter,
    pub messages: Counter,
    pub gaps: Counter,
    pub sealed: Counter,
    pub expired: Counter,
    pub expired_but_held: Counter,
    pub commits: Counter,
    failures: Counter,
    pub open: Gauge,
    pub waiting: Gauge,
    pub failing: Gauge,
    pub cosigning_failing: Gauge,
    pub oldest_unstamped_seal: Gauge,
}

impl Metrics {
    pub(super) fn register(&self, registry: &mut Registry) {
        registry.register(
            "warnings",
            "Warnings by cause, whether or not they were printed",
            self.warnings.clone(),
        );
        for (name, counter, help) in [
            ("calls", &self.calls, "Model calls taken, repeats included"),
            ("repeated_calls", &self.repeated, "Model calls that had been recorded before"),
            ("dropped_records", &self.dropped, "Spans and log records that were no model call"),
            ("rejected_records", &self.rejected, "Spans and log records that were refused"),
            ("entries", &self.entries, "Entries recorded"),
            ("messages", &self.messages, "Messages recorded"),
            ("gaps", &self.gaps, "Gaps declared"),
            ("idle_seals", &self.sealed, "Episodes sealed because they were idle"),
            ("expired_episodes", &self.expired, "Episodes that retention erased"),
            (
                "expired_but_held",
                &self.expired_but_held,
                "Times that retention spared a held episode",
            ),
            ("commits", &self.commits, "Groups of requests committed"),
            ("failures", &self.failures, "Commits and periodic jobs that failed"),
        ] {
            registry.register(name, help, counter.clone());
        }
        for (name, gauge, help) in [
            ("open_conversations", &self.open, "Conversations that are not yet sealed"),
            ("waiting_calls", &self.waiting, "Model calls that wait for their other records"),
            (
                "oldest_unstamped_seal_seconds",
                &self.oldest_unstamped_seal,
                "The age of the oldest seal with no time stamp, or 0",
            ),
            ("failing", &self.failing, "1 if the last commit failed, in the last 10 seconds"),
            (
                "cosigning_failing",
                &self.cosigning_failing,
                "1 if the last cosigning of the log failed",
            ),
        ] {
            registry.register(name, help, gauge.clone());
        }
    }
}
