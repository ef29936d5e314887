//! The routes, and who may use them. None gives content back.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use ctxseal_agent_logs::otel::Signal;
use ctxseal_http::{Role, Sites, bearer};

use crate::{
    events,
    intake::{Intake, Refusal},
    otlp,
};

const TRACES: &str = "/v1/traces";
const LOGS: &str = "/v1/logs";
const EVENTS: &str = "/v1/events";
const HEALTH: &str = "/healthz";
const METRICS: &str = "/metrics";

pub(crate) fn router(intake: Intake) -> Router {
    let intake = Arc::new(intake);
    let export = |signal| post(move |State(intake), request| otlp::export(intake, signal, request));
    Router::new()
        .route(TRACES, export(Signal::Traces))
        .route(LOGS, export(Signal::Logs))
        .route(EVENTS, post(events::append))
        .route(HEALTH, get(health))
        .route(METRICS, get(metrics))
        .method_not_allowed_fallback(async |headers: HeaderMap| {
            let advice = format!("use GET for {HEALTH} and {METRICS}, and otherwise POST");
            refuse(&headers, &Refusal::new(StatusCode::METHOD_NOT_ALLOWED, advice))
        })
        .fallback(async |headers: HeaderMap| {
            let advice = format!("no such route; post to {TRACES}, {LOGS} or {EVENTS}");
            refuse(&headers, &Refusal::new(StatusCode::NOT_FOUND, advice))
        })
        .layer(middleware::from_fn_with_state(intake.clone(), admit))
        .with_state(intake)
}

fn refuse(headers: &HeaderMap, refusal: &Refusal) -> Response {
    otlp::Encoding::of(headers).unwrap_or_default().refuse(refusal)
}

async fn admit(State(intake): State<Arc<Intake>>, request: Request, next: Next) -> Response {
    let known = [TRACES, LOGS, EVENTS, HEALTH, METRICS]
        .into_iter()
        .find(|route| *route == request.uri().path());
    let route = known.unwrap_or("other");
    let mut response = match check(&intake, route, &request) {
        Ok(()) => next.run(request).await,
        Err(refusal) if route == EVENTS => events::refuse(&refusal),
        Err(refusal) => refuse(request.headers(), &refusal),
    };
    let status = response.status();
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
            Some((header::RETRY_AFTER, "1"))
        }
        _ => None,
    };
    response
        .headers_mut()
        .extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
    intake.shared.metrics.answered(route, status);
    if known.is_some() && !status.is_success() {
        intake
            .shared
            .notes
            .warn_once(&format!("{route} answered {status}; {METRICS} counts how often"));
    }
    response
}

fn check(intake: &Intake, route: &str, request: &Request) -> Result<(), Refusal> {
    let (config, headers) = (&intake.shared.config, request.headers());
    // Off loopback its names are not known, and a web page has no token.
    if config.is_loopback() {
        let sites = Sites::new(config.listen.ip());
        sites.check(headers).map_err(|reason| Refusal::new(StatusCode::FORBIDDEN, reason))?;
    }
    if route == HEALTH || config.tokens.is_empty() {
        return Ok(());
    }
    let needed = if route == METRICS { Role::Metrics } else { Role::Record };
    match config.tokens.authorize(bearer(headers), needed) {
        Ok(_) => Ok(()),
        Err(denied) => Err(Refusal::new(denied.status(), denied.to_string())),
    }
}

async fn health(State(intake): State<Arc<Intake>>) -> impl IntoResponse {
    match intake.shared.metrics.failing.get() {
        0 => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the store cannot be written\n"),
    }
}

async fn metrics(State(intake): State<Arc<Intake>>) -> impl IntoResponse {
    let metrics = &intake.shared.metrics;
    metrics.in_hand.set(intake.bytes_in_hand());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], metrics.to_text())
}
