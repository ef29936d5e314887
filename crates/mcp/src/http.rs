//! Streamable HTTP: authorization, limits and shutdown.

use std::{io, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{self, Request},
    http::{HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use tokio::net::TcpListener;

use crate::{About, Error, audience::Tokens, server::State, tools::Handler};

/// How long a request may take, and how long those under way may go on after a signal.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) async fn serve(state: Arc<State>, ready: impl FnOnce(&str)) -> Result<(), Error> {
    let (address, router) = (state.config.listen, router(state)?);
    let listener = TcpListener::bind(address).await.about(address)?;
    let (stop, stopped) = (
        stop_signal().about("listening for signals")?,
        stop_signal().about("listening for signals")?,
    );
    ready(&format!("http://{}/mcp", listener.local_addr().about(address)?));
    tokio::select! {
        served = axum::serve(listener, router).with_graceful_shutdown(stop) => served.about(address),
        () = async { stopped.await; tokio::time::sleep(PATIENCE).await } => Ok(()),
    }
}

fn router(state: Arc<State>) -> Result<Router, Error> {
    let (config, tokens) = (&state.config, Arc::new(Tokens::read(&state.config)?));
    let mut transport = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(config.max_body_bytes)
        .with_allowed_origins(&config.allowed_origins)
        .enforce_origin_validation();
    transport
        .allowed_hosts
        .extend(config.allowed_hosts.iter().cloned().chain([config.listen.ip().to_string()]));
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
        .route_layer(middleware::from_fn_with_state(tokens, authorize))
        .route("/issuer-key.json", get(jwk)))
}

async fn authorize(
    extract::State(tokens): extract::State<Arc<Tokens>>,
    mut request: Request,
    next: Next,
) -> Response {
    let credentials: Vec<_> = request
        .headers()
        .get_all(header::AUTHORIZATION)
        .iter()
        .map(HeaderValue::as_bytes)
        .collect();
    let Some(audience) = tokens.audience(&credentials) else {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")]).into_response();
    };
    // The token goes no further, so nothing behind this can log it or pass it on (AC-5).
    request.headers_mut().remove(header::AUTHORIZATION);
    request.extensions_mut().insert(audience);
    let response = tokio::time::timeout(PATIENCE, next.run(request)).await;
    ([(header::CACHE_CONTROL, "no-store")], response.map_err(|_| StatusCode::REQUEST_TIMEOUT))
        .into_response()
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
