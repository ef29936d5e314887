//! The way to a writer, from any task.

use std::{
    fmt,
    sync::{Arc, mpsc::Sender},
    time::Duration,
};

use prometheus_client::registry::Registry;
use tokio::{
    sync::{oneshot, watch},
    time::timeout,
};

use super::{
    events::{Appended, Events},
    monitor::Monitor,
    queue::{Claim, Done, Job, Message, Work},
    telemetry::{Item, Refused, Telemetry},
};
use crate::{
    error::{Error, Result, with_causes},
    store::{Recorded, astp_context::Report},
};

/// How long a job may wait for the writer to take it up. From then on, the store bounds every wait.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

/// Hands work to a [`Writer`](crate::Writer). Each method's work joins the next commit, and `Ok` means that
/// it is durable. If the store is blocked or absent, the error comes within seconds.
#[derive(Clone)]
pub struct Handle {
    pub(super) queue: Sender<Message>,
    pub(super) monitor: Arc<Monitor>,
    /// Its sender lives as long as the writer's thread.
    pub(super) running: watch::Receiver<()>,
}

impl Handle {
    /// Records `reports`. They are queued at once, in the order of these calls, and dropping the future does
    /// not take them back. If one is refused, that is the error, and the others are stored.
    pub fn record(
        &self,
        reports: Vec<Report>,
    ) -> impl Future<Output = Result<Vec<Recorded>>> + Send + use<> {
        let done = self.submit(Work {
            items: reports.into_iter().map(Item::from).collect(),
            ..Work::default()
        });
        async move { done.await?.recorded.into_iter().map(|(_, result)| result).collect() }
    }

    /// Records the whole calls of an export, and keeps the others until the rest of them comes.
    pub async fn export(&self, telemetry: Telemetry) -> Result<Refused> {
        let Telemetry { whole, parts, dropped, unreadable } = telemetry;
        let work = Work { items: whole, parts, events: None };
        let done = if work.is_empty() { Done::default() } else { self.submit(work).await? };
        let mut errors = Vec::new();
        if let Some((records, error)) = unreadable {
            self.monitor.refused(records, &error);
            errors.push((records, Error::from(error)));
        }
        for (records, result) in done.recorded {
            match result {
                Ok(_) => {}
                Err(error) if error.is_input() => errors.push((records, error)),
                Err(error) => return Err(error),
            }
        }
        self.monitor.metrics.dropped.inc_by(dropped);
        let count = errors.iter().map(|(records, _)| records).sum();
        Ok(Refused {
            count,
            reason: errors.first().map(|(_, error)| with_causes(error)).unwrap_or_default(),
        })
    }

    /// Appends `events` to their conversation.
    pub async fn append(&self, events: Events) -> Result<Appended> {
        let done = self.submit(Work { events: Some(events), ..Work::default() }).await?;
        done.appended.unwrap_or(Err(Error::Unavailable))
    }

    /// Whether the store can be written now.
    pub async fn is_healthy(&self) -> bool {
        self.submit(Work::default()).await.is_ok()
    }

    /// Completes once the writer has stopped, whether it was told to or has panicked.
    pub async fn stopped(&self) {
        let _closed = self.running.clone().changed().await;
    }

    /// Counts a warning under `cause`, which is one of a few fixed words, and says `text` the first time.
    pub fn warn(&self, cause: &str, text: &str) {
        self.monitor.warn(cause, text);
    }

    /// Adds the writer's metrics to `registry`.
    pub fn register_metrics(&self, registry: &mut Registry) {
        self.monitor.metrics.register(registry);
    }

    fn submit(&self, work: Work) -> impl Future<Output = Result<Done>> + Send + use<> {
        let (answer, mut answered) = oneshot::channel();
        let claim = Claim::default();
        let _writer_has_stopped =
            self.queue.send(Message::Job(Box::new(Job { work, claim: claim.clone(), answer })));
        let monitor = self.monitor.clone();
        async move {
            let done = match timeout(QUEUE_TIMEOUT, &mut answered).await {
                Ok(done) => done,
                Err(_) if claim.take() => {
                    monitor.warn(
                        "writer_behind",
                        "a request was turned away, as the writer is behind or blocked",
                    );
                    return Err(Error::Unavailable);
                }
                Err(_) => answered.await,
            };
            done.or(Err(Error::Unavailable))
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}
