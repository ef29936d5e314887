//! The one thread that writes. Whatever is queued when it looks goes into one commit.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use super::{
    chores::Chores,
    commit::Committer,
    queue::{Done, Job, Message},
    transaction::is_unavailable,
    waiting::WAIT_FOR_CONTENT,
};

/// A full disk passes the probe, so a failed commit counts against health. It does so only for a while, or a
/// balancer would never send the request that shows the store to be well again.
const UNHEALTHY_FOR: Duration = Duration::from_secs(10);
/// The most jobs in one commit.
const GROUP: usize = 1024;

pub(super) struct Worker {
    committer: Committer,
    /// When the last commit failed, if it did.
    failed_at: Option<Instant>,
    /// Whether that was for a cause that the probe would find too.
    was_unavailable: bool,
}

impl Worker {
    pub(super) fn new(committer: Committer) -> Self {
        Self { committer, failed_at: None, was_unavailable: false }
    }

    /// Writes until it is told to stop.
    pub(super) fn run(mut self, queue: &Receiver<Message>) -> Committer {
        let mut chores = self.committer.options.tends_store.then(Chores::new);
        let mut wait = Duration::ZERO;
        loop {
            let (jobs, is_last) = take(queue, wait);
            self.answer(jobs);
            if is_last {
                break;
            }
            self.committer.monitor.metrics.failing.set(self.has_failed_lately().into());
            wait =
                chores.as_mut().map_or(UNHEALTHY_FOR, |chores| chores.run_one(&mut self.committer));
        }
        // In a shared store other hosts go on, and may yet receive the content.
        if chores.is_some() && !self.committer.store.is_shared() {
            self.record_ended();
        }
        self.committer
    }

    fn answer(&mut self, jobs: Vec<Job>) {
        let (probes, jobs): (Vec<_>, Vec<_>) =
            jobs.into_iter().partition(|job| job.work.is_empty());
        let is_healthy =
            if jobs.is_empty() { !probes.is_empty() && self.probe() } else { self.commit(jobs) };
        if is_healthy {
            for probe in probes {
                let _caller_has_gone = probe.answer.send(Done::default());
            }
        }
    }

    /// Whether it succeeded.
    fn commit(&mut self, jobs: Vec<Job>) -> bool {
        let (work, answers): (Vec<_>, Vec<_>) =
            jobs.into_iter().map(|job| (job.work, job.answer)).unzip();
        match self.committer.commit(work) {
            Ok(done) => {
                self.failed_at = None;
                for (answer, done) in answers.into_iter().zip(done) {
                    let _caller_has_gone = answer.send(done);
                }
                true
            }
            Err(error) => {
                self.committer.monitor.failed("store requests", &error);
                self.failed_at = Some(Instant::now());
                self.was_unavailable = is_unavailable(&error);
                false
            }
        }
    }

    fn probe(&mut self) -> bool {
        if self.has_failed_lately() && !self.was_unavailable {
            return false;
        }
        let probed = self.committer.store.probe();
        probed
            .inspect_err(|error| self.committer.monitor.failed("write to the store", error))
            .is_ok()
    }

    fn has_failed_lately(&self) -> bool {
        self.failed_at.is_some_and(|time| time.elapsed() < UNHEALTHY_FOR)
    }

    /// Records the calls that have ended, and wait for content that may now never come.
    fn record_ended(&mut self) {
        let committer = &mut self.committer;
        loop {
            match committer.record_due(WAIT_FOR_CONTENT) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    break committer.monitor.failed("record the calls that waited", &error);
                }
            }
        }
    }
}

/// The jobs that are queued, after waiting up to `wait` for one, and whether they are the last.
fn take(queue: &Receiver<Message>, wait: Duration) -> (Vec<Job>, bool) {
    let first = match queue.recv_timeout(wait) {
        Ok(message) => message,
        Err(error) => return (Vec::new(), error == RecvTimeoutError::Disconnected),
    };
    let mut jobs = Vec::new();
    for message in [first].into_iter().chain(queue.try_iter()).take(GROUP) {
        let Message::Job(job) = message else { return (jobs, true) };
        if job.claim.take() {
            jobs.push(*job);
        }
    }
    (jobs, false)
}
