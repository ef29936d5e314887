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
use ctxseal_store::{Location, Notice, Store};

use crate::{
    Error,
    chores::{CHORES, TICK},
    error::describe,
    intake::Refusal,
    pace::Pace,
    parked::Parked,
    queue::{Jobs, Outcome, Whole, Work},
    service::Shared,
    waiting::Waiting,
    waiting_file::WaitingFile,
};

/// Health comes back by itself, or a balancer would never send the request that shows it has.
const UNHEALTHY_FOR: Duration = Duration::from_secs(10);

pub(crate) struct Writer {
    pub live: Live,
    waiting: Box<dyn Waiting>,
    pub retention: ctxseal_store::Retention,
    pub shared: Arc<Shared>,
    /// Held so that no second receiver takes up the conversations of a store in a folder.
    lock: Option<File>,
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

/// The parts of calls in one commit, by the call's id, each with the latest request that had one.
type Parts = BTreeMap<String, (usize, Call)>;

fn add_part(parts: &mut Parts, request: usize, mut part: Call) {
    parts.remove(part.id()).into_iter().for_each(|(_, known)| part.absorb(known));
    parts.insert(part.id().into(), (request, part));
}

fn lock(folder: &Path) -> Result<File, Error> {
    let lock = File::create(folder.join("serve.lock"))
        .map_err(|error| Error::Io("write serve.lock", error))?;
    lock.try_lock().map(|()| lock).map_err(|error| match error {
        TryLockError::WouldBlock => Error::AlreadyServed,
        TryLockError::Error(error) => Error::Io("lock serve.lock", error),
    })
}

impl Writer {
    pub(crate) fn open(location: &Location, shared: Arc<Shared>) -> Result<Self, Error> {
        let mut store = Store::open(location)?;
        store.on_notice(pass_on);
        let lock = location.folder().map(lock).transpose()?;
        let (config, mut options) = (&shared.config, LiveOptions::default());
        (options.idle, options.posture) = (config.idle, config.posture);
        options.max_conversations = config.max_conversations;
        let waiting: Box<dyn Waiting> = match location.folder().map(WaitingFile::open) {
            Some(file) => {
                Box::new(file.map_err(|error| Error::Io("take up waiting.jsonl", error))?)
            }
            None => Box::new(Parked::default()),
        };
        let live = Live::open(store, options)?;
        Ok(Self { live, waiting, retention: Default::default(), shared, lock })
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
            let take = || jobs.take(TICK);
            // Only in a folder do other writers wait for this one.
            let taken = if self.lock.is_some() { pace.rest(take) } else { take() };
            let Some((work, replies)) = taken else { break };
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
        let (mut group, mut joined) = (Group::default(), Parts::new());
        for (request, work) in requests.into_iter().enumerate() {
            match work {
                Work::Events(delivery) => {
                    group.deliveries.push(delivery);
                    group.senders.push(Sender { request, call: None });
                }
                Work::Calls { whole, parts } => {
                    whole.into_iter().for_each(|call| group.add_call(request, call));
                    parts.into_iter().for_each(|part| add_part(&mut joined, request, part));
                }
            }
        }
        let whole = self.join(joined)?;
        whole.iter().for_each(|(request, call)| group.add_call(*request, call.into()));
        self.commit(group, &mut outcomes)?;
        if self.waiting.is_full() {
            self.record_overdue()
                .unwrap_or_else(|error| self.report("record the calls that waited", &error));
        }
        Ok(outcomes)
    }

    /// Joins the parts to what has waited, and gives the calls that are then whole, earliest first.
    fn join(&mut self, parts: Parts) -> Result<Vec<(usize, Call)>, Error> {
        let is_whole = |(_, call): &(usize, Call)| call.awaits().is_none();
        let (mut calls, partial): (Vec<_>, Vec<_>) = parts.into_values().partition(is_whole);
        calls.extend(self.unrecorded(partial, |(_, call)| call)?);
        if !calls.is_empty() {
            let mut parts = Vec::from_iter(calls.iter_mut().map(|(_, call)| call));
            self.waiting.join(self.live.store_mut(), &mut parts, self.shared.config.idle)?;
        }
        calls.retain(is_whole);
        calls.sort_by_key(|(_, call)| call.started());
        Ok(calls)
    }

    /// Leaves out the late or repeated parts of calls that are on record.
    fn unrecorded<T>(&mut self, calls: Vec<T>, call: fn(&T) -> &Call) -> Result<Vec<T>, Error> {
        if calls.is_empty() {
            return Ok(calls);
        }
        let recorded =
            self.live.recorded(&Vec::from_iter(calls.iter().map(|own| call(own).id())))?;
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
            receipt.warnings.iter().for_each(|warning| notes.warn_of_call(warning));
        }
    }

    pub(crate) fn record_overdue(&mut self) -> Result<(), Error> {
        let overdue = self.waiting.overdue(self.live.store_mut(), self.shared.config.idle)?;
        self.give_up_on(overdue)
    }

    /// Records waiting calls as they are, with gaps for what has not come.
    fn give_up_on(&mut self, calls: Vec<Call>) -> Result<(), Error> {
        let (ids, mut group) =
            (Vec::from_iter(calls.iter().map(|call| call.id().to_owned())), Group::default());
        self.unrecorded(calls, |call| call)?.iter().for_each(|call| group.add_call(0, call.into()));
        let mut outcomes = [Ok(Outcome::default())];
        self.commit(group, &mut outcomes)?;
        if let [Ok(outcome)] = outcomes {
            ids.iter().for_each(|id| self.waiting.remove(id));
            outcome.rejected.report(&self.shared);
        }
        self.waiting.tidy(self.live.store_mut())
    }
}
