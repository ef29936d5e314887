//! The routes: from a request to its exchange, within fixed limits.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Request,
    response::Response,
    routing::any,
};
use ctxseal_agent_logs::wire::Protocol;
use ctxseal_http::read_body;
use ctxseal_ingest::Handle;
use hyper::{HeaderMap, StatusCode, header, http::request::Parts};
use prometheus_client::{metrics::gauge::Gauge, registry::Registry};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    access,
    coding::BodyCopy,
    config::Config,
    connect::{Connections, Outgoing},
    downstream,
    draft::Draft,
    endpoint::Endpoint,
    exchange::{Exchange, on_body},
    headers,
    identity::Identity,
    keys::Keys,
    metrics::Metrics,
    refusal::Refusal,
    relay::Relay,
    route::{self, Route},
};

/// How long a request's body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(300);
/// How many requests of the greatest length may be held at once.
const BODIES_HELD: usize = 8;

/// Forwards calls to models, and records each. Its clones share their limits and connections.
#[derive(Clone)]
pub struct Proxy(Arc<Shared>);

struct Shared {
    config: Config,
    upstreams: BTreeMap<String, Arc<Connections>>,
    writer: Handle,
    metrics: Arc<Metrics>,
    calls: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
}

impl std::fmt::Debug for Proxy {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Proxy").field("config", &self.0.config).finish_non_exhaustive()
    }
}

impl Proxy {
    /// A proxy that records through `writer`.
    pub fn new(config: Config, writer: Handle) -> Self {
        let mut upstreams = BTreeMap::new();
        for upstream in &config.upstreams {
            upstreams.insert(upstream.name().into(), Connections::new(upstream.clone()).into());
        }
        let bytes = config.max_body_bytes.saturating_mul(BODIES_HELD).min(Semaphore::MAX_PERMITS);
        Self(Arc::new(Shared {
            upstreams,
            writer,
            metrics: Metrics::new().into(),
            calls: Semaphore::new(config.max_open_calls as usize).into(),
            bytes: Semaphore::new(bytes).into(),
            config,
        }))
    }

    /// `/proxy/NAME/…` and `/session/ID/proxy/NAME/…`, which check their callers themselves.
    pub fn router(&self) -> Router {
        let mut router = Router::new();
        for pattern in route::PATTERNS {
            let shared = self.0.clone();
            router = router
                .route(pattern, any(async move |request: Request| shared.answer(request).await));
        }
        router
    }

    /// Adds its metrics, under `proxy_`.
    pub fn register(&self, registry: &mut Registry) {
        self.0.metrics.register(registry);
    }

    /// Completes once no call is under way. Await it after the server has stopped and before the writer does,
    /// so that the calls that the server cut off are recorded with what had arrived.
    pub async fn finished(&self) {
        let _all_are_free = self.0.calls.acquire_many(self.0.config.max_open_calls).await;
    }
}

impl Shared {
    async fn answer(&self, request: Request) -> Response {
        let (head, body) = request.into_parts();
        self.pass(&head, body).await.unwrap_or_else(|refusal| {
            self.metrics.refusals.get_or_create(&[("status", refusal.status.as_u16())]).inc();
            // A failed upstream has its warning already, and Codex asks for a WebSocket as a matter of course.
            if !matches!(refusal.status.as_u16(), 426 | 502 | 504) {
                let text = format!("the proxy refused a request: {}", refusal.message);
                self.writer.warn("proxy_refusal", &text);
            }
            refusal.into_response(error_format(&head))
        })
    }

    async fn pass(&self, head: &Parts, body: Body) -> Result<Response, Refusal> {
        access::check(&self.config, &head.headers)?;
        let route = Route::parse(head.uri.path()).ok_or_else(|| self.no_such_upstream())?;
        let name = route.upstream.to_ascii_lowercase();
        if let Some(reason) = self.config.closed.get(&name) {
            return Err(Refusal::new(StatusCode::BAD_REQUEST, reason));
        }
        let connections = self.upstreams.get(&name);
        let connections = connections.ok_or_else(|| self.no_such_upstream())?.clone();
        let target = connections.upstream.target(route.path, head.uri.query());
        let (Ok(target), false) = (target, route.climbs()) else {
            let message = "the path does not stay under the upstream's URL";
            return Err(Refusal::new(StatusCode::BAD_REQUEST, message));
        };
        let identity = Identity::read(&head.headers, route.session)?;
        let keys = Keys::of(&head.headers, head.uri.query());
        let endpoint = Endpoint::of(&head.method, target.path());

        let mut share = Share::take(self)?;
        let max_body_bytes = self.config.max_body_bytes;
        let body = read_body(body, max_body_bytes, BODY_TIMEOUT, |bytes| share.grow(bytes)).await?;
        let received = Instant::now();
        let mut draft = None;
        if let Some(endpoint) = endpoint {
            let decoded = self.decompressed(&head.headers, &body, &mut share).await?;
            if endpoint.is_model_call(&decoded) {
                let length = decoded.len();
                let read = move || Draft::read(endpoint, identity, keys, decoded);
                draft = Some(on_body(length, read).await??);
            }
        }

        let mut outgoing = Outgoing::new(body.into());
        *outgoing.headers_mut() = headers::for_upstream(&head.headers);
        *outgoing.method_mut() = head.method.clone();
        *outgoing.uri_mut() = target;
        let writer = self.writer.clone();
        let metrics = self.metrics.clone();
        let exchange = Exchange { connections, writer, metrics, max_body_bytes, received };
        let (client, response) = downstream::channel();
        let relay = Relay::new(client, self.config.silence);
        tokio::spawn(async move {
            let _share = share;
            match draft {
                Some((draft, pending)) => exchange.record(outgoing, draft, pending, relay).await,
                None => exchange.forward(outgoing, relay).await,
            }
        });
        response.await
    }

    async fn decompressed(
        &self,
        headers: &HeaderMap,
        body: &Bytes,
        share: &mut Share,
    ) -> Result<Bytes, Refusal> {
        if !headers.contains_key(header::CONTENT_ENCODING) {
            return Ok(body.clone());
        }
        let mut copy = BodyCopy::new(headers, self.config.max_body_bytes);
        let body = body.clone();
        // However short it is, it may decompress to the limit.
        let decoded =
            on_body(usize::MAX, move || copy.push(&body).map(|()| copy.bytes().to_vec())).await?;
        let decoded = decoded.or(Err(StatusCode::PAYLOAD_TOO_LARGE))?;
        share.grow(decoded.len())?;
        Ok(decoded.into())
    }

    fn no_such_upstream(&self) -> Refusal {
        let names: Vec<_> = self.upstreams.keys().map(String::as_str).collect();
        let message =
            format!("no such upstream; call /proxy/NAME/ with one of {}", names.join(", "));
        Refusal::new(StatusCode::NOT_FOUND, message)
    }
}

/// The protocol whose errors the client can read.
fn error_format(head: &Parts) -> Protocol {
    match Endpoint::of(&head.method, head.uri.path()).and_then(|endpoint| endpoint.protocol) {
        Some(protocol) => protocol,
        None if head.headers.contains_key("anthropic-version") => Protocol::Anthropic,
        None if head.headers.contains_key("x-goog-api-client") => Protocol::Gemini,
        None => Protocol::OpenAiChat,
    }
}

/// A call's place among those under way, and its share of the bytes that they may hold.
struct Share {
    _place: OwnedSemaphorePermit,
    bytes: OwnedSemaphorePermit,
    open: Gauge,
}

impl Share {
    fn take(shared: &Shared) -> Result<Self, StatusCode> {
        let busy = |_| StatusCode::SERVICE_UNAVAILABLE;
        let place = shared.calls.clone().try_acquire_owned().map_err(busy)?;
        let bytes = shared.bytes.clone().try_acquire_many_owned(0).map_err(busy)?;
        shared.metrics.open.inc();
        Ok(Self { _place: place, bytes, open: shared.metrics.open.clone() })
    }

    fn grow(&mut self, bytes: usize) -> Result<(), StatusCode> {
        let bytes = u32::try_from(bytes).or(Err(StatusCode::PAYLOAD_TOO_LARGE))?;
        let more = self.bytes.semaphore().clone().try_acquire_many_owned(bytes);
        self.bytes.merge(more.or(Err(StatusCode::SERVICE_UNAVAILABLE))?);
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.open.dec();
    }
}
