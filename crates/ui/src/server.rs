//! Starting and stopping.

use std::{fmt, io, net::SocketAddr, pin::Pin, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use ctxseal_http::{Holder, Limits, Listener, Role, read_body, stop_signal};
use ctxseal_store::{Location, Store};
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
};

use crate::{
    Config, guards, routes,
    sessions::{Sessions, random_id},
    site::Site,
};

/// Each request under way has a connection to the store.
const REQUESTS_AT_ONCE: usize = 16;
const MAX_FORM_BYTES: usize = 256 << 10;
const FORM_TIMEOUT: Duration = Duration::from_secs(30);

/// Why the server did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Others can reach this address, and no tokens say who they are.
    #[error("{0} is not a loopback address, so give each user a token with --token-file")]
    TokensRequired(SocketAddr),
    /// This address is in use, or not ours.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The store cannot be opened.
    #[error(transparent)]
    Store(#[from] ctxseal_store::Error),
    /// The operating system gave no threads, signals or random bytes.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A web interface that has its address, and is ready to run.
pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
    signal: Pin<Box<dyn Future<Output = ()> + Send>>,
    runtime: Runtime,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.site.config.listen).finish_non_exhaustive()
    }
}

impl Server {
    /// Listens for the store at `location`, which need not exist yet. From here on, SIGINT and SIGTERM are caught.
    pub fn start(location: impl Into<Location>, mut config: Config) -> Result<Self, Error> {
        let location = location.into();
        let mut link_token = None;
        if config.tokens.is_empty() {
            if !config.listen.ip().to_canonical().is_loopback() {
                return Err(Error::TokensRequired(config.listen));
            }
            let token = link_token.insert(random_id()?);
            config.tokens.add(token, Holder { name: config.owner.clone(), role: Role::Erase });
        }
        match Store::open_existing(&location) {
            Ok(_) | Err(ctxseal_store::Error::NoStore(_)) => {}
            Err(error) => return Err(error.into()),
        }
        let runtime = Builder::new_multi_thread()
            .max_blocking_threads(REQUESTS_AT_ONCE)
            .enable_all()
            .build()?;
        let bound = runtime.block_on(TcpListener::bind(config.listen));
        let listener = bound.map_err(|error| Error::Listen(config.listen, error))?;
        config.listen = listener.local_addr()?;
        let signal = Box::pin(runtime.block_on(async { stop_signal() })?);
        let site = Arc::new(Site { location, config, link_token, sessions: Sessions::default() });
        Ok(Self { listener, site, signal, runtime })
    }

    /// The address to open in a browser. If no tokens were given, it signs its user in, and so is a secret.
    pub fn link(&self) -> String {
        let config = &self.site.config;
        let scheme = if config.tls.is_some() { "https" } else { "http" };
        match &self.site.link_token {
            Some(token) => format!("{scheme}://{}/sign-in?token={token}", config.listen),
            None => format!("{scheme}://{}/", config.listen),
        }
    }

    /// Serves until SIGINT, SIGTERM or the end of `stop`, and then finishes the requests under way.
    pub fn run_until(self, stop: impl Future<Output = ()>) {
        let Self { listener, site, signal, runtime } = self;
        let listener = Listener::new(listener, site.config.tls.clone());
        let router = Router::new().fallback(answer).with_state(site);
        let stop = async move {
            tokio::select! { () = stop => {}, () = signal => {} }
        };
        runtime.block_on(ctxseal_http::serve(listener, router, Limits::default(), stop));
    }
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let response = match read_body(body, MAX_FORM_BYTES, FORM_TIMEOUT, |_| Ok(())).await {
        Ok(body) => {
            let answered =
                tokio::task::spawn_blocking(move || routes::answer(&site, &head, &body)).await;
            answered.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
        }
        Err(status) => status.into_response(),
    };
    guards::with_safe_headers(response)
}
