//! Starting and stopping.

use std::{fmt, net::SocketAddr, pin::Pin};

use axum::Router;
use ctxseal_http::{Listener, stop_signal};
use ctxseal_ingest::{Handle, Writer, store::Location};
use prometheus_client::registry::Registry;
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
};

use crate::{
    config::Config,
    error::Error,
    intake::{Intake, decoders},
    routes,
};

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A service that has its address and its store, and is ready to run.
pub struct Receiver {
    config: Config,
    tcp: TcpListener,
    address: SocketAddr,
    signal: Task,
    writer: Writer,
    registry: Registry,
    mounted: Vec<(Router, Task)>,
    runtime: Runtime,
}

impl Receiver {
    /// Listens, and opens or creates the store at `location`.
    ///
    /// `say` is given each warning, once. From here on, SIGINT and SIGTERM are caught.
    pub fn start(
        location: impl Into<Location>,
        config: Config,
        say: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let wanted = config.listen;
        if !config.is_loopback() && config.tokens.is_empty() {
            return Err(Error::TokenRequired(wanted));
        }
        // The allocator keeps memory for each thread that has ever decoded, so there are few spare ones.
        let runtime =
            Builder::new_multi_thread().max_blocking_threads(decoders() + 2).enable_all().build();
        let runtime = runtime.map_err(|error| Error::Io("start the runtime", error))?;
        let tcp = runtime
            .block_on(TcpListener::bind(wanted))
            .map_err(|error| Error::Listen(wanted, error))?;
        let address = tcp.local_addr().map_err(|error| Error::Listen(wanted, error))?;
        let writer = Writer::start(location, config.writer.clone(), say)?;
        let signal = runtime
            .block_on(async { stop_signal() })
            .map_err(|error| Error::Io("catch signals", error))?;
        let registry = Registry::with_prefix("ctxseal");
        Ok(Self {
            config,
            tcp,
            address,
            signal: Box::pin(signal),
            writer,
            registry,
            mounted: Vec::new(),
            runtime,
        })
    }

    /// The address that it listens on, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A way to its writer, for mounted routes.
    pub fn handle(&self) -> Handle {
        self.writer.handle()
    }

    /// What `/metrics` shows, for mounted routes to add to.
    pub fn registry(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Also serves `routes`, which must check tokens and origins themselves. Once the server has stopped,
    /// `drained` is awaited while the writer still runs.
    pub fn mount(&mut self, routes: Router, drained: impl Future<Output = ()> + Send + 'static) {
        self.mounted.push((routes, Box::pin(drained)));
    }

    /// Serves until SIGINT or SIGTERM, and then finishes the requests under way.
    pub fn run(self) -> Result<(), Error> {
        self.run_until(std::future::pending())
    }

    /// As [`Self::run`], but also stops when `stop` completes.
    pub fn run_until(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let Self { config, tcp, signal, writer, registry, mounted, runtime, .. } = self;
        let handle = writer.handle();
        if !config.is_loopback() && config.tls.is_none() {
            let warning =
                "tokens and content reach this address unencrypted; give --tls-cert and --tls-key";
            handle.warn("no_tls", warning);
        }
        let grpc_handle = handle.clone();
        let listener = Listener::new(tcp, config.tls.clone())
            .on_http2(move || routes::warn_of_grpc(&grpc_handle));
        let limits = config.limits;
        let (others, drains): (Vec<_>, Vec<_>) = mounted.into_iter().unzip();
        let router = routes::router(Intake::new(config, handle.clone()), registry);
        let router = others.into_iter().fold(router, Router::merge);
        let stop = async {
            tokio::select! { () = stop => {}, () = signal => {}, () = handle.stopped() => {} }
        };
        runtime.block_on(async {
            ctxseal_http::serve(listener, router, limits, stop).await;
            for drained in drains {
                drained.await;
            }
        });
        drop(runtime);
        Ok(writer.stop()?)
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Receiver").field("address", &self.address).finish_non_exhaustive()
    }
}
