//! Having the store's log cosigned, on a thread and a connection of its own, so that no sender waits.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use ctxseal_store::{Location, Store};

use crate::service::Shared;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const WITNESS_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the thread, which ends once the value returned is dropped. Nothing waits for it: a
/// cosignature that is lost is asked for again.
pub(crate) fn start(location: Location, shared: Arc<Shared>) -> mpsc::Sender<()> {
    let (running, stopped) = mpsc::channel();
    thread::spawn(move || {
        let client = ctxseal_http::client(WITNESS_TIMEOUT);
        let round = || {
            let mut store = Store::open_existing(&location)?;
            let cosign = |store: &mut Store| {
                store.cosign(|url, body| ctxseal_http::post(&client, url, body))
            };
            store.needs_cosigning()?.then(|| cosign(&mut store)).transpose()
        };
        let pause = shared.config.cosign_every.max(SHORTEST_PAUSE);
        while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let warn = |cause: String| {
                shared.notes.warn_once(&format!("could not have the log cosigned: {cause}"))
            };
            let is_ok = match round() {
                Ok(None) => true,
                Ok(Some(done)) => {
                    for answer in &done.answers {
                        answer
                            .failure
                            .iter()
                            .for_each(|why| warn(format!("{}: {why}", answer.key.name())));
                    }
                    done.is_ok()
                }
                Err(error) => {
                    warn(error.to_string());
                    false
                }
            };
            shared.metrics.cosigning_failing.set(usize::from(!is_ok));
        }
    });
    running
}
