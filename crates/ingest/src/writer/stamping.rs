//! Having the log stamped, on a thread and a connection of its own, so that no sender waits for an authority.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use super::monitor::Monitor;
use crate::{
    error::with_causes,
    store::{self, Location, Post, Store},
};

/// How often the log is looked at, and the first pause after a failure.
const PAUSE: Duration = Duration::from_secs(5);
const AUTHORITY_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the thread, which ends once the value returned is dropped. Nothing waits for it: a stamp that is
/// lost is asked for again.
pub(super) fn start(location: Location, monitor: Arc<Monitor>) -> mpsc::Sender<()> {
    let (running, stopped) = mpsc::channel();
    thread::spawn(move || {
        let mut attempts = Attempts { next: Instant::now(), pause_after_failure: PAUSE };
        while stopped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
            if let Err(error) = round(&location, &mut attempts, &monitor) {
                warn(&monitor, &error);
            }
        }
    });
    running
}

/// Stamps what a writer sealed last, if an authority is set. A failure is only a warning.
pub(super) fn stamp_last_seals(store: &mut Store, monitor: &Monitor) {
    let has_authority =
        store.settings().is_ok_and(|settings| settings.timestamp_authority.is_some());
    if has_authority && let Err(error) = store.stamp(post()) {
        let cause = with_causes(&error);
        monitor.warn("stamping", &format!("{cause}; run `ctxseal log stamp` within a day"));
    }
}

/// When the authority may be asked again.
struct Attempts {
    next: Instant,
    /// It doubles with each failure, up to the time between two stamps.
    pause_after_failure: Duration,
}

fn round(
    location: &Location,
    attempts: &mut Attempts,
    monitor: &Monitor,
) -> Result<(), store::Error> {
    let mut store = Store::open_existing(location)?;
    if attempts.next <= Instant::now() {
        match store.stamp_if_due(post()) {
            Ok(None) => {}
            Ok(Some(_)) => {
                attempts.next = Instant::now() + Store::STAMP_INTERVAL;
                attempts.pause_after_failure = PAUSE;
            }
            Err(error) => {
                warn(monitor, &error);
                attempts.next = Instant::now() + attempts.pause_after_failure;
                attempts.pause_after_failure =
                    Store::STAMP_INTERVAL.min(attempts.pause_after_failure * 2);
            }
        }
    }
    let age = store.oldest_unstamped_seal()?.and_then(|sealed| {
        SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_millis(sealed.millis())).ok()
    });
    monitor.metrics.oldest_unstamped_seal.set(age.map_or(0, |age| age.as_secs() as i64));
    Ok(())
}

fn post() -> impl Post {
    |url: &str, headers: &[(&str, &str)], body: &[u8]| {
        ctxseal_http::post_bytes(&ctxseal_http::client(AUTHORITY_TIMEOUT), url, headers, body)
    }
}

fn warn(monitor: &Monitor, error: &store::Error) {
    monitor.warn("stamping", &format!("new seals have no time stamp yet: {}", with_causes(error)));
}
