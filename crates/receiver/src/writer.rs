//! The one thread that writes. Whatever is waiting when it looks goes into one commit.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::{File, TryLockError},
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use ctxseal_agent_logs::otel::Call;
use ctxseal_ingest::{Delivery, Live, LiveOptions, Receipt};
use ctxseal_store::{Notice, Store};

use crate::{
    Error,
    chores::{CHORES, TICK},
    error::describe,
    intake::Refusal,
    pace::Pace,
    queue::{Jobs, Outcome, Whole, Work},
    service::Shared,
    waiting::Waiting,
};

/// Health comes back by itself, or a balancer would never send the request that shows it has.
const UNHEALTHY_FOR: Duration = Duration::from_secs(10);

pub(crate) struct Writer {
    pub live: Live,
    pub waiting: Waiting,
    pub retention: ctxseal_store::Retention,
    pub shared: Arc<Shared>,
    /// Held so that no second receiver takes up the same conversations.
    _lock: File,
}

thread_local! {
    /// A store gives its notices to a plain function, which finds here whom its thread should tell.
    static HEARER: RefCell<Option<Arc<Shared>>> = const { RefCell::new(None) };
}

fn pass_on(notice: Notice) {
    HEARER.with_borrow(|hearer| {
        hearer.iter().for_each(|shared| shared.notes.warn_once(&notice.to_string()))
    });
}

/// The deliveries of one commit.
#[derive(Default)]
struct Group {
    deliveries: Vec<Delivery>,
    senders: Vec<Sender>,
}

/// The request that a delivery came from.
struct Sender {
    request: usize,
    /// The call's id and how many records it has, unless the delivery is of events.
    call: Option<(String, u64)>,
}

impl Group {
    fn add_call(&mut self, request: usize, Whole { id, records, delivery }: Whole) {
        self.deliveries.push(delivery);
        self.senders.push(Sender { request, call: Some((id, records)) });
    }
}

impl Writer {
    pub(crate) fn open(folder: &Path, shared: Arc<Shared>) -> Result<Self, Error> {
        let mut store = Store::open_or_init(folder)?;
        let lock = File::create(folder.join("serve.lock"))
            .map_err(|error| Error::Io("write serve.lock", error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::AlreadyServed,
            TryLockError::Error(error) => Error::Io("lock serve.lock", error),
        })?;
        store.on_notice(pass_on);
        let (config, mut options) = (&shared.config, LiveOptions::default());
        (options.idle, options.posture) = (config.idle, config.posture);
        options.max_conversations = config.max_conversations;
        let waiting =
            Waiting::open(folder).map_err(|error| Error::Io("take up waiting.jsonl", error))?;
        Ok(Self {
            live: Live::open(store, options)?,
            waiting,
            retention: Default::default(),
            shared,
            _lock: lock,
        })
    }

    /// Writes until the queue is closed and empty.
    pub(crate) fn run(mut self, jobs: Jobs) -> Result<(), Error> {
        HEARER.set(Some(self.shared.clone()));
        let (mut due, mut pace) = (vec![Instant::now(); CHORES.len()], Pace::new());
        let mut failed_at = None::<Instant>;
        loop {
            for (chore, due) in
                CHORES.iter().zip(&mut due).filter(|(_, due)| **due <= Instant::now())
            {
                if let Err(error) = (chore.run)(&mut self) {
                    self.report(chore.name, &error);
                }
                *due = Instant::now() + chore.every;
            }
            self.shared.metrics.open.set(self.live.open_conversations());
            self.shared.metrics.waiting.set(self.waiting.len());
            let is_failing = failed_at.is_some_and(|time| time.elapsed() < UNHEALTHY_FOR);
            self.shared.metrics.failing.set(is_failing.into());
            let Some((work, replies)) = pace.rest(|| jobs.take(TICK)) else { break };
            if work.is_empty() {
                continue;
            }
            let stored = self.store(work).inspect_err(|error| self.report("store requests", error));
            failed_at = if stored.is_err() { Some(Instant::now()) } else { failed_at };
            replies
                .into_iter()
                .zip(stored.unwrap_or_default())
                .for_each(|(reply, outcome)| reply.send(outcome));
        }
        self.give_up_on(self.waiting.ended())
    }

    fn report(&self, doing: &str, error: &dyn std::error::Error) {
        self.shared.metrics.failures.add(1);
        self.shared.notes.warn_once(&format!("could not {doing}: {}", describe(error)));
    }

    /// What became of each request. After an error, sending any of them again records nothing twice.
    fn store(&mut self, requests: Vec<Work>) -> Result<Vec<Result<Outcome, Refusal>>, Error> {
        let mut outcomes = Vec::from_iter(requests.iter().map(|_| Ok(Outcome::default())));
        let (mut group, mut joined) = (Group::default(), BTreeMap::new());
        for (request, work) in requests.into_iter().enumerate() {
            match work {
                Work::Events(delivery) => {
                    group.deliveries.push(delivery);
                    group.senders.push(Sender { request, call: None });
                }
                Work::Calls { whole, parts } => {
                    whole.into_iter().for_each(|call| group.add_call(request, call));
                    parts.into_iter().for_each(|part| self.join(&mut joined, request, part));
                }
            }
        }
        let (mut whole, partial): (Vec<_>, Vec<_>) =
            joined.into_values().partition(|(_, call)| call.awaits().is_none());
        let partial = self.unrecorded(partial.into_iter().map(|(_, call)| call).collect())?;
        self.waiting.keep(&partial).map_err(|error| Error::Io("write waiting.jsonl", error))?;
        whole.sort_by_key(|(_, call)| call.started());
        whole.iter().for_each(|(request, call)| group.add_call(*request, call.into()));
        self.commit(group, &mut outcomes)?;
        if self.waiting.is_full() {
            let overdue = self.waiting.overdue(self.shared.config.idle);
            self.give_up_on(overdue)
                .unwrap_or_else(|error| self.report("record the calls that waited", &error));
        }
        Ok(outcomes)
    }

    /// Adds `part` to what is known of its call, which then counts as the latest request's.
    fn join(&self, joined: &mut BTreeMap<String, (usize, Call)>, request: usize, mut part: Call) {
        let known =
            joined.remove(part.id()).map(|(_, call)| call).or_else(|| self.waiting.get(part.id()));
        known.into_iter().for_each(|known| part.absorb(known));
        joined.insert(part.id().into(), (request, part));
    }

    /// Leaves out the late or repeated parts of calls that are on record.
    fn unrecorded(&mut self, calls: Vec<Call>) -> Result<Vec<Call>, Error> {
        if calls.is_empty() {
            return Ok(calls);
        }
        let recorded = self.live.recorded(&Vec::from_iter(calls.iter().map(Call::id)))?;
        Ok(calls
            .into_iter()
            .zip(recorded)
            .filter_map(|(call, recorded)| (!recorded).then_some(call))
            .collect())
    }

    fn commit(
        &mut self,
        group: Group,
        outcomes: &mut [Result<Outcome, Refusal>],
    ) -> Result<(), Error> {
        if group.deliveries.is_empty() {
            return Ok(());
        }
        let receipts = self.live.commit(group.deliveries)?;
        self.shared.metrics.commits.add(1);
        for (Sender { request, call }, receipt) in group.senders.into_iter().zip(receipts) {
            if let Some((id, _)) = &call
                && receipt.as_ref().err().is_none_or(ctxseal_ingest::Error::is_input)
            {
                self.waiting.remove(id);
            }
            let receipt = receipt.inspect(|receipt| self.count(receipt, call.is_some()));
            match (receipt, call, &mut outcomes[request]) {
                (Err(error), _, outcome) if !error.is_input() => {
                    self.report("store a request", &error);
                    *outcome = Err(Refusal::unavailable());
                }
                (Err(error), None, outcome) => {
                    let status = if error.is_refusal() {
                        StatusCode::CONFLICT
                    } else {
                        StatusCode::BAD_REQUEST
                    };
                    *outcome = Err(Refusal::new(status, describe(&error)));
                }
                (Err(error), Some((_, records)), Ok(outcome)) => {
                    outcome.rejected.add(records, describe(&error))
                }
                (Ok(receipt), None, Ok(outcome)) => outcome.receipt = receipt,
                _ => {}
            }
        }
        Ok(())
    }

    fn count(&self, receipt: &Receipt, is_call: bool) {
        let Shared { metrics, notes, .. } = &*self.shared;
        metrics.entries.add(receipt.entries);
        metrics.messages.add(receipt.messages);
        metrics.gaps.add(receipt.gaps);
        if is_call {
            metrics.calls.add(1);
            metrics.repeated.add(receipt.repeated);
            receipt.warnings.iter().for_each(|warning| notes.warn_once(warning));
        }
    }

    /// Records waiting calls as they are, with gaps for what has not come.
    pub(crate) fn give_up_on(&mut self, calls: Vec<Call>) -> Result<(), Error> {
        let (ids, mut group) =
            (Vec::from_iter(calls.iter().map(|call| call.id().to_owned())), Group::default());
        self.unrecorded(calls)?.iter().for_each(|call| group.add_call(0, call.into()));
        let mut outcomes = [Ok(Outcome::default())];
        self.commit(group, &mut outcomes)?;
        if let [Ok(outcome)] = outcomes {
            ids.iter().for_each(|id| self.waiting.remove(id));
            outcome.rejected.report(&self.shared);
        }
        self.waiting.tidy().map_err(|error| Error::Io("write waiting.jsonl", error))
    }
}
