//! Counts, in Prometheus's text format.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use axum::http::StatusCode;

#[derive(Default)]
pub(crate) struct Number(AtomicU64);

impl Number {
    pub(crate) fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub(crate) fn set(&self, value: usize) {
        self.0.store(value as u64, Relaxed);
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Metrics {
    requests: Mutex<BTreeMap<(&'static str, u16), u64>>,
    pub calls: Number,
    pub repeated: Number,
    pub dropped: Number,
    pub rejected: Number,
    pub entries: Number,
    pub messages: Number,
    pub gaps: Number,
    pub sealed: Number,
    pub expired: Number,
    pub expired_but_held: Number,
    pub commits: Number,
    pub failures: Number,
    pub open: Number,
    pub waiting: Number,
    pub in_hand: Number,
    pub failing: Number,
    pub cosigning_failing: Number,
}

impl Metrics {
    pub(crate) fn answered(&self, route: &'static str, status: StatusCode) {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        *requests.entry((route, status.as_u16())).or_default() += 1;
    }

    pub(crate) fn to_text(&self) -> String {
        let mut text = heading("requests_total", "Requests answered, by route and status");
        for ((route, status), count) in
            self.requests.lock().unwrap_or_else(PoisonError::into_inner).iter()
        {
            text += &format!(
                "ctxseal_requests_total{{route=\"{route}\",status=\"{status}\"}} {count}\n"
            );
        }
        for (name, number, help) in [
            ("calls_total", &self.calls, "Model calls taken, repeats included"),
            ("repeated_calls_total", &self.repeated, "Model calls that had been recorded before"),
            (
                "dropped_records_total",
                &self.dropped,
                "Spans and log records that were no model call",
            ),
            ("rejected_records_total", &self.rejected, "Spans and log records that were refused"),
            ("entries_total", &self.entries, "Entries recorded"),
            ("messages_total", &self.messages, "Messages recorded"),
            ("gaps_total", &self.gaps, "Gaps declared"),
            ("idle_seals_total", &self.sealed, "Episodes sealed because they were idle"),
            ("expired_episodes_total", &self.expired, "Episodes that retention erased"),
            ("expired_but_held_total", &self.expired_but_held, "Times that it spared a held one"),
            ("commits_total", &self.commits, "Groups of requests committed"),
            ("failures_total", &self.failures, "Commits and periodic jobs that failed"),
            ("open_conversations", &self.open, "Conversations that are not yet sealed"),
            ("waiting_calls", &self.waiting, "Model calls that wait for their other records"),
            ("bytes_in_hand", &self.in_hand, "Bytes of bodies that are not yet written"),
            ("failing", &self.failing, "1 if a commit failed in the last 10 seconds"),
            (
                "cosigning_failing",
                &self.cosigning_failing,
                "1 if the last cosigning of the log failed",
            ),
        ] {
            text += &format!("{}ctxseal_{name} {}\n", heading(name, help), number.get());
        }
        text
    }
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP ctxseal_{name} {help}.\n# TYPE ctxseal_{name} {kind}\n")
}
