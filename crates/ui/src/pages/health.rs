//! Whether the store is recording what it should.

use askama::Template;
use axum::response::Response;
use ctxseal_store::{GapCause, Health, Stamped, astp_context::Role};

use super::words::{Name, count, minute, number};
use crate::{
    failure::Result,
    visit::{Visit, now, page},
};

#[derive(Template)]
#[template(path = "health.html")]
struct HealthPage<'a> {
    visit: &'a Visit<'a>,
    health: Health,
    last_stamp: Option<Stamped>,
    pending_erasures: u64,
}

impl HealthPage<'_> {
    fn total(&self) -> u64 {
        self.health.days.iter().map(|day| day.1).sum()
    }

    fn busiest(&self) -> u64 {
        self.health.days.iter().map(|day| day.1).max().unwrap_or(0)
    }

    /// Each day's date and count, and the height of its bar out of 100.
    fn bars(&self) -> Vec<(String, u64, u64)> {
        let height = |count: u64| (count * 100).div_ceil(self.busiest().max(1));
        self.health
            .days
            .iter()
            .map(|&(day, count)| (format!("{day:.10}"), count, height(count)))
            .collect()
    }
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let mut shown =
        HealthPage { visit, health: Health::default(), last_stamp: None, pending_erasures: 0 };
    if let Some(store) = visit.store_if_any()? {
        shown.health = store.health(now()?)?;
        shown.last_stamp = store.last_stamp()?;
        shown.pending_erasures =
            store.erasure_requests(None)?.iter().map(|request| request.pending).sum();
    }
    page(&shown)
}

fn remedy(cause: &GapCause) -> &'static str {
    let known = cause.title.as_deref().and_then(ctxseal_agent_logs::remedy);
    known.unwrap_or(match cause.role {
        Some(Role::ErasedHistory) => "Nothing to do: it was erased, and is kept out.",
        Some(Role::HeldHistory) => "Record from the first call, or have the agent send its history.",
        Some(Role::MissingReply) => "The reply was never reported. Look for crashes and restarts.",
        _ => "The source did not hold it. Have the agent log it, or record through the proxy, which sees all.",
    })
}
