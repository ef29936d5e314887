//! Recording conversations while they go on. All of their state is in the store, so any number of writers
//! may share one.

mod chores;
mod clock;
mod commit;
mod events;
mod handle;
mod monitor;
mod options;
mod queue;
mod seal;
mod stamping;
mod telemetry;
mod transaction;
mod vouching;
mod waiting;
mod waiting_file;
mod worker;

use std::{
    fmt,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

pub use events::{Appended, Events};
pub use handle::Handle;
pub use options::WriterOptions;
pub use telemetry::{Refused, Telemetry};
use tokio::sync::watch;
pub use waiting_file::adopt_waiting_file;

use self::{commit::Committer, monitor::Monitor, queue::Message, worker::Worker};
use crate::{
    error::{Error, Result},
    store::{self, EpisodeSummary, Location, Notice, Selector, Store},
};

/// How long the writer waits for a lock, or for the database to answer.
const STORE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long it has to finish, once it is told to stop.
const STOP_TIMEOUT: Duration = Duration::from_secs(20);
/// How long the last seals wait. No sender does, so they can afford more.
const SEAL_TIMEOUT: Duration = Duration::from_secs(60);

/// A thread that stores what its [`Handle`]s give it.
pub struct Writer {
    handle: Handle,
    /// The thread sends its connection back when it ends.
    ended: mpsc::Receiver<Committer>,
    _vouching: mpsc::Sender<()>,
    _stamping: mpsc::Sender<()>,
}

impl Writer {
    /// Opens or creates the store at `location`, and starts writing. `say` is given each warning, once.
    pub fn start(
        location: impl Into<Location>,
        options: WriterOptions,
        say: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self> {
        let location = location.into();
        let monitor = Arc::new(Monitor::new(say));
        let mut store = Store::open(&location)?;
        if let Err(error) = adopt_waiting_file(&mut store, &location) {
            monitor.warn("store_notice", &crate::with_causes(&error));
        }
        store.set_timeout(STORE_TIMEOUT)?;
        // A busy store will come free, but one that is read-only will not.
        if let Err(error) = store.probe()
            && (matches!(error, store::Error::ReadOnly) || !error.is_unavailable())
        {
            return Err(error.into());
        }
        let hearer = monitor.clone();
        store.on_notice(move |notice| {
            if notice != Notice::Waiting {
                hearer.warn("store_notice", &notice.to_string());
            }
        });

        let stamping = stamping::start(location.clone(), monitor.clone());
        let vouching = vouching::start(location, options.cosign_every, monitor.clone());
        let worker = Worker::new(Committer::new(store, options, monitor.clone()));
        let (queue, queued) = mpsc::channel();
        let (end, ended) = mpsc::channel();
        let (alive, running) = watch::channel(());
        thread::spawn(move || {
            let _alive = alive;
            let _nobody_waits = end.send(worker.run(&queued));
        });
        Ok(Self {
            handle: Handle { queue, monitor, running },
            ended,
            _vouching: vouching,
            _stamping: stamping,
        })
    }

    /// A way to give it work.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Stores what is queued, has the last seals stamped, and stops. Open episodes stay open.
    pub fn stop(self) -> Result<()> {
        let Committer { mut store, monitor, .. } = self.finish()?;
        stamping::stamp_last_seals(&mut store, &monitor);
        Ok(())
    }

    /// Stops, seals the open episodes that have all of [`WriterOptions::labels`], and returns every episode
    /// that has them. With no labels it seals none.
    pub fn seal_and_stop(self) -> Result<Vec<EpisodeSummary>> {
        let Committer { mut store, options, monitor, .. } = self.finish()?;
        if options.labels.is_empty() {
            return Ok(Vec::new());
        }
        let mut selector = Selector::default();
        selector.labels = options.labels;
        let episodes = store.select(&selector).collect::<Result<Vec<_>, _>>()?;
        store.set_timeout(SEAL_TIMEOUT)?;
        let episode_ids = Vec::from_iter(episodes.iter().map(|episode| episode.episode_id));
        store.batch_retrying(|batch| seal::seal_open(batch, &episode_ids, options.posture))?;
        store.number_leaves()?;
        stamping::stamp_last_seals(&mut store, &monitor);
        Ok(store.select(&selector).collect::<Result<_, _>>()?)
    }

    fn finish(self) -> Result<Committer> {
        let _has_panicked = self.handle.queue.send(Message::Stop);
        self.ended.recv_timeout(STOP_TIMEOUT).map_err(|error| match error {
            RecvTimeoutError::Timeout => Error::Unavailable,
            RecvTimeoutError::Disconnected => Error::WriterStopped,
        })
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}
