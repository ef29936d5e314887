//! Starting and stopping.

use std::{net::SocketAddr, pin::Pin, sync::Arc, thread};

use ctxseal_http::{Limits, stop_signal};
use ctxseal_store::Location;
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
    sync::oneshot,
};

use crate::{
    Config, Error, cosigner,
    intake::{Intake, decoders},
    metrics::Metrics,
    notes::Notes,
    queue::queue,
    routes,
    writer::Writer,
};

/// What the routes and the writer both see.
pub(crate) struct Shared {
    pub config: Config,
    pub metrics: Metrics,
    pub notes: Notes,
}

/// A service that has its address and its store, and is ready to run.
pub struct Receiver {
    listener: TcpListener,
    address: SocketAddr,
    location: Location,
    signal: Pin<Box<dyn Future<Output = ()> + Send>>,
    writer: Writer,
    shared: Arc<Shared>,
    runtime: Runtime,
}

impl std::fmt::Debug for Receiver {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Receiver").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Receiver {
    /// Listens, and opens the store at `location` or creates it with the recommended settings.
    ///
    /// `say` is given each warning, once. From here on, SIGINT and SIGTERM are caught.
    pub fn start(
        location: impl Into<Location>,
        config: Config,
        say: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let (location, wanted) = (location.into(), config.listen);
        if !config.is_loopback() && config.tokens.is_empty() {
            return Err(Error::TokenRequired(wanted));
        }
        // The allocator keeps memory for each thread that has ever decoded, so there are no spare ones.
        let runtime =
            Builder::new_multi_thread().max_blocking_threads(decoders()).enable_all().build();
        let runtime = runtime.map_err(|error| Error::Io("start the runtime", error))?;
        let listener = runtime
            .block_on(TcpListener::bind(wanted))
            .map_err(|error| Error::Listen(wanted, error))?;
        let address = listener.local_addr().map_err(|error| Error::Listen(wanted, error))?;
        let shared =
            Arc::new(Shared { config, metrics: Metrics::default(), notes: Notes::new(say) });
        let writer = Writer::open(&location, shared.clone())?;
        let signal = runtime
            .block_on(async { stop_signal() })
            .map_err(|error| Error::Io("catch signals", error))?;
        Ok(Self { listener, address, location, signal: Box::pin(signal), writer, shared, runtime })
    }

    /// The address that it listens on, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until SIGINT or SIGTERM, and then finishes the requests under way.
    pub fn run(self) -> Result<(), Error> {
        self.run_until(std::future::pending())
    }

    /// As [`Self::run`], but also stops when `stop` completes.
    pub fn run_until(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let Self { listener, location, signal, writer, shared, runtime, .. } = self;
        if !shared.config.is_loopback() {
            shared.notes.warn_once(
                "tokens and content reach this address unencrypted; put a proxy with TLS in front",
            );
        }
        let ((queue, jobs), (alive, died)) =
            (queue(shared.config.max_queued), oneshot::channel::<()>());
        let writer = thread::spawn(move || {
            let _alive = alive;
            writer.run(jobs)
        });
        let _cosigning = cosigner::start(location, shared.clone());
        let router = routes::router(Intake::new(shared, queue));
        let stop = async move {
            tokio::select! { () = stop => {}, () = signal => {}, _ = died => {} }
        };
        runtime.block_on(ctxseal_http::serve(listener, router, Limits::default(), stop));
        // This drops the last sender, so the writer ends once its queue is empty.
        drop(runtime);
        writer.join().or(Err(Error::WriterStopped))?
    }
}
