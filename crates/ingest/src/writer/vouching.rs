//! Having others vouch for the store's log, on a thread and a connection of its own, so that no sender waits.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use super::monitor::Monitor;
use crate::{
    error::{Result, with_causes},
    store::{Location, Store},
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const WITNESS_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the thread, which ends once the value returned is dropped. Nothing waits for it: a cosignature
/// that is lost is asked for again.
pub(super) fn start(
    location: Location,
    every: Duration,
    monitor: Arc<Monitor>,
) -> mpsc::Sender<()> {
    let (running, stopped) = mpsc::channel();
    thread::spawn(move || {
        while stopped.recv_timeout(every.max(SHORTEST_PAUSE)) == Err(RecvTimeoutError::Timeout) {
            let is_ok = cosign(&location, &monitor).unwrap_or_else(|error| {
                warn(&monitor, &with_causes(&error));
                false
            });
            monitor.metrics.cosigning_failing.set((!is_ok).into());
        }
    });
    running
}

/// Whether the log now has the cosignatures that it needs.
fn cosign(location: &Location, monitor: &Monitor) -> Result<bool> {
    let mut store = Store::open_existing(location)?;
    if !store.needs_cosigning()? {
        return Ok(true);
    }
    let client = ctxseal_http::client(WITNESS_TIMEOUT);
    let round = store.cosign(|url, body| ctxseal_http::post(&client, url, body))?;
    for answer in &round.answers {
        if let Some(failure) = &answer.failure {
            warn(monitor, &format!("{}: {failure}", answer.key.name()));
        }
    }
    Ok(round.is_ok())
}

fn warn(monitor: &Monitor, cause: &str) {
    monitor.warn("cosigning", &format!("could not have the log cosigned: {cause}"));
}
