//! Connections to one upstream: pooled, with TLS, and through `HTTPS_PROXY`.

use std::{sync::OnceLock, time::Duration};

use axum::body::Bytes;
use http_body_util::Full;
use hyper::{Request, Uri};
use hyper_rustls::HttpsConnector;
use hyper_util::{
    client::{
        legacy::{
            Client, ResponseFuture,
            connect::{HttpConnector, proxy::Tunnel},
        },
        proxy::matcher::Matcher,
    },
    rt::{TokioExecutor, TokioTimer},
};

use crate::upstream::Upstream;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps routers from forgetting a connection while a model thinks.
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const BUFFER_BYTES: usize = 64 << 10;

pub(crate) type Outgoing = Request<Full<Bytes>>;

pub(crate) struct Connections {
    pub upstream: Upstream,
    /// Made for the first call, since reading the system's roots takes time.
    pool: OnceLock<Result<Pool, String>>,
}

enum Pool {
    Plain(Client<HttpConnector, Full<Bytes>>),
    Secure(Client<HttpsConnector<HttpConnector>, Full<Bytes>>),
    Tunnelled(Client<HttpsConnector<Tunnel<HttpsConnector<HttpConnector>>>, Full<Bytes>>),
}

impl Connections {
    pub(crate) fn new(upstream: Upstream) -> Self {
        Self { upstream, pool: OnceLock::new() }
    }

    /// Dropping the response, or its body, closes the connection.
    pub(crate) fn send(&self, request: Outgoing) -> Result<ResponseFuture, String> {
        match self.pool.get_or_init(|| Pool::to(request.uri())) {
            Ok(Pool::Plain(client)) => Ok(client.request(request)),
            Ok(Pool::Secure(client)) => Ok(client.request(request)),
            Ok(Pool::Tunnelled(client)) => Ok(client.request(request)),
            Err(cause) => Err(cause.clone()),
        }
    }
}

impl Pool {
    fn to(target: &Uri) -> Result<Self, String> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.set_keepalive(Some(KEEP_ALIVE));
        let mut client = Client::builder(TokioExecutor::new());
        client.pool_timer(TokioTimer::new()).http1_max_buf_size(BUFFER_BYTES);
        if target.scheme_str() == Some("http") {
            return Ok(Self::Plain(client.build(tcp)));
        }
        let tls = ctxseal_http::client_tls().map_err(|error| error.to_string())?;
        let direct = HttpsConnector::from((tcp, tls.clone()));
        let Some(proxy) = Matcher::from_env().intercept(target) else {
            return Ok(Self::Secure(client.build(direct)));
        };
        if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
            return Err("HTTPS_PROXY must be an http:// or https:// proxy".into());
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
        if let Some(password) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(password.clone());
        }
        Ok(Self::Tunnelled(client.build(HttpsConnector::from((tunnel, tls)))))
    }
}
