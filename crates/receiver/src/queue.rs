//! What passes between the routes and the writer.

use std::{
    sync::mpsc::{self, RecvTimeoutError, SyncSender, TrySendError},
    time::Duration,
};

use axum::http::StatusCode;
use ctxseal_agent_logs::{Options, otel::Call};
use ctxseal_ingest::{Delivery, Receipt};
use tokio::sync::oneshot;

use crate::{
    intake::{Refusal, Share},
    otlp::Rejected,
};

/// What one request asks to have stored.
pub(crate) enum Work {
    Calls {
        whole: Vec<Whole>,
        /// Calls of which other requests may hold more.
        parts: Vec<Call>,
    },
    Events(Delivery),
}

/// A call that is ready to be recorded.
pub(crate) struct Whole {
    pub id: String,
    pub records: u64,
    pub delivery: Delivery,
}

impl From<&Call> for Whole {
    fn from(call: &Call) -> Self {
        let delivery = Delivery::calls(call.steps(&Options::default()));
        Self { id: call.id().into(), records: call.record_count() as u64, delivery }
    }
}

/// What became of work that is stored.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Of calls.
    pub rejected: Rejected,
    /// Of events.
    pub receipt: Receipt,
}

/// The way back to a request. Dropping it answers 503.
pub(crate) struct Reply {
    to: oneshot::Sender<Result<Outcome, Refusal>>,
    _share: Share,
}

impl Reply {
    pub(crate) fn send(self, outcome: Result<Outcome, Refusal>) {
        let _client_has_gone = self.to.send(outcome);
    }
}

/// The routes' end.
pub(crate) struct Queue(SyncSender<(Work, Reply)>);

/// The writer's end.
pub(crate) struct Jobs {
    queued: mpsc::Receiver<(Work, Reply)>,
    length: usize,
}

pub(crate) fn queue(length: usize) -> (Queue, Jobs) {
    let (sender, queued) = mpsc::sync_channel(length);
    (Queue(sender), Jobs { queued, length })
}

impl Queue {
    /// Waits until `work` is stored, or refuses it at once if the queue is full.
    pub(crate) async fn submit(&self, work: Work, share: Share) -> Result<Outcome, Refusal> {
        let (to, outcome) = oneshot::channel();
        match self.0.try_send((work, Reply { to, _share: share })) {
            Err(TrySendError::Full(_)) => Err(StatusCode::TOO_MANY_REQUESTS.into()),
            _ => outcome.await.unwrap_or_else(|_| Err(Refusal::unavailable())),
        }
    }
}

impl Jobs {
    /// All that is queued, after waiting up to `patience` for something. `None` once no more can come.
    pub(crate) fn take(&self, patience: Duration) -> Option<(Vec<Work>, Vec<Reply>)> {
        let first = match self.queued.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) => return None,
            first => first.ok(),
        };
        Some(first.into_iter().chain(self.queued.try_iter().take(self.length)).unzip())
    }
}
