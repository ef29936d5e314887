//! Streamable HTTP: who may call, and how much they may send.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    body::{Bytes, to_bytes},
    extract::{self, Request},
    http::{StatusCode, header, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use ctxseal_http::{Limits, Sites, read_body, stop_signal};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{About, Error, audience::Credentials, jsonrpc, state::State, tools::Handler};

/// How long a request's body may take to arrive.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

struct Guard {
    credentials: Credentials,
    sites: Sites,
    max_body_bytes: usize,
}

pub(crate) async fn serve(state: Arc<State>, ready: impl FnOnce(&str)) -> Result<(), Error> {
    let address = state.config.listen;
    let router = router(state)?;
    let listener = TcpListener::bind(address).await.about(address)?;
    let stop = stop_signal().about("listening for signals")?;
    ready(&format!("http://{}/mcp", listener.local_addr().about(address)?));
    ctxseal_http::serve(listener, router, Limits::default(), stop).await;
    Ok(())
}

fn router(state: Arc<State>) -> Result<Router, Error> {
    let config = &state.config;
    let guard = Guard {
        credentials: Credentials::read(config)?,
        sites: Sites::new(config.listen.ip())
            .hosts(&config.allowed_hosts)
            .origins(&config.allowed_origins),
        max_body_bytes: config.max_body_bytes,
    };
    // `admit` has checked `Host` and `Origin` by the time the SDK sees a request.
    let transport = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(config.max_body_bytes)
        .disable_allowed_hosts();
    let jwk = (
        [(header::CONTENT_TYPE, "application/jwk+json")],
        state.issuer.public_key().to_jwk().to_string(),
    );
    let handler = Handler { state, fixed: None };
    let mcp = StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        transport,
    );
    Ok(Router::new()
        .route_service("/mcp", mcp)
        .route_layer(middleware::from_fn_with_state(Arc::new(guard), admit))
        .route("/issuer-key.json", get(jwk)))
}

async fn admit(
    extract::State(guard): extract::State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut head, body) = request.into_parts();
    let Some(audience) = guard.credentials.audience(&head.headers) else {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")]).into_response();
    };
    if let Err(reason) = guard.sites.check(&head.headers) {
        return (StatusCode::FORBIDDEN, reason).into_response();
    }
    // The token goes no further, so nothing behind this can log it or pass it on (AC-5).
    head.headers.remove(header::AUTHORIZATION);
    head.extensions.insert(audience);
    let response = match read_body(body, guard.max_body_bytes, BODY_TIMEOUT, |_| Ok(())).await {
        Ok(body) => answer(head, body, next).await,
        Err(status) => status.into_response(),
    };
    ([(header::CACHE_CONTROL, "no-store")], response).into_response()
}

/// Passes a message to the SDK, or each of a batch in turn.
async fn answer(head: Parts, body: Bytes, next: Next) -> Response {
    let forward = |body: String| next.clone().run(Request::from_parts(head.clone(), body.into()));
    if body.is_empty() {
        return forward(String::new()).await;
    }
    // The header came after the version that has batches, so its absence means that version.
    let may_batch =
        head.headers.get("mcp-protocol-version").is_none_or(|version| version == jsonrpc::BATCHING);
    let messages = match jsonrpc::read(&body, may_batch) {
        Ok(jsonrpc::Received::One(message)) => return forward(message.to_string()).await,
        Ok(jsonrpc::Received::Batch(messages)) => messages,
        Err(refusal) => return json(StatusCode::BAD_REQUEST, &refusal),
    };
    let mut replies = Vec::new();
    for message in messages {
        let response = forward(message.to_string()).await;
        if response.status() != StatusCode::ACCEPTED {
            let reply = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
            replies.push(
                serde_json::from_slice(&reply).unwrap_or_else(|_| jsonrpc::invalid(&message)),
            );
        }
    }
    if replies.is_empty() {
        StatusCode::ACCEPTED.into_response()
    } else {
        json(StatusCode::OK, &replies.into())
    }
}

fn json(status: StatusCode, value: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
