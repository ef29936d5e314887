//! What passes between a handle and the writer's thread.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use tokio::sync::oneshot;

use super::{
    events::{Appended, Events},
    telemetry::Item,
};
use crate::{error::Result, logs::otel::Records, store::Recorded};

/// What one caller asks to have stored. With nothing in it, it asks whether the store can be written.
#[derive(Default)]
pub(super) struct Work {
    pub items: Vec<Item>,
    pub parts: Vec<Records>,
    pub events: Option<Events>,
}

impl Work {
    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty() && self.parts.is_empty() && self.events.is_none()
    }
}

/// What became of [`Work`].
#[derive(Default)]
pub(super) struct Done {
    /// For each item, and each call that the parts made whole: its count of records, and its result.
    pub recorded: Vec<(u64, Result<Recorded>)>,
    pub appended: Option<Result<Appended>>,
}

pub(super) enum Message {
    Job(Box<Job>),
    Stop,
}

pub(super) struct Job {
    pub work: Work,
    pub claim: Claim,
    /// Dropping it says that the store is unavailable.
    pub answer: oneshot::Sender<Done>,
}

/// Goes to whoever asks first: the writer, to do the job, or its caller, to withdraw it.
#[derive(Clone, Default)]
pub(super) struct Claim(Arc<AtomicBool>);

impl Claim {
    pub(super) fn take(&self) -> bool {
        !self.0.swap(true, SeqCst)
    }
}
