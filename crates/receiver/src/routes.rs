//! The routes, and who may use them. None gives content back.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use ctxseal_http::{Role, Sites, bearer};
use ctxseal_ingest::{Handle, logs::otel::Signal};
use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};

use crate::{events, intake::Intake, otlp, refusal::Refusal};

const TRACES: &str = "/v1/traces";
const LOGS: &str = "/v1/logs";
const EVENTS: &str = "/v1/events";
const HEALTH: &str = "/healthz";
const METRICS: &str = "/metrics";

/// Counts by route and status.
type Requests = Family<[(&'static str, String); 2], Counter>;

pub(crate) fn router(intake: Intake, mut registry: Registry) -> Router {
    let requests = Requests::default();
    registry.register("requests", "Requests answered, by route and status", requests.clone());
    registry.register(
        "bytes_in_hand",
        "Bytes of bodies that are not yet written",
        intake.bytes_in_hand.clone(),
    );
    intake.writer.register_metrics(&mut registry);
    let registry = Arc::new(registry);
    let intake = Arc::new(intake);
    let export = |signal| post(move |State(intake), request| otlp::export(intake, signal, request));
    Router::new()
        .route(TRACES, export(Signal::Traces))
        .route(LOGS, export(Signal::Logs))
        .route(EVENTS, post(events::append))
        .route(HEALTH, get(health))
        .route(METRICS, get(async move || metrics(&registry)))
        .method_not_allowed_fallback(async |headers: HeaderMap| {
            let advice = format!("use GET for {HEALTH} and {METRICS}, and otherwise POST");
            refuse(&headers, &Refusal::new(StatusCode::METHOD_NOT_ALLOWED, advice))
        })
        .fallback(no_route)
        .layer(middleware::from_fn_with_state((intake.clone(), requests), admit))
        .with_state(intake)
}

/// Tells the operator of a client that speaks gRPC, and cannot be told so itself.
pub(crate) fn warn_of_grpc(writer: &Handle) {
    let warning = "a client spoke gRPC or HTTP/2, which is not served, so nothing of it was recorded; \
                   use its OTLP/HTTP exporter, or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf";
    writer.warn("grpc", warning);
}

fn refuse(headers: &HeaderMap, refusal: &Refusal) -> Response {
    otlp::Encoding::of(headers).unwrap_or_default().refuse(refusal)
}

async fn admit(
    State((intake, requests)): State<(Arc<Intake>, Requests)>,
    request: Request,
    next: Next,
) -> Response {
    let path = request.uri().path();
    let route = [TRACES, LOGS, EVENTS, HEALTH, METRICS]
        .into_iter()
        .find(|route| *route == path)
        .unwrap_or("other");
    let mut response = match check(&intake, route, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => {
            let Refusal { status, message } = &refusal;
            intake.writer.warn("access", &format!("a request was answered {status}: {message}"));
            refuse(request.headers(), &refusal)
        }
    };
    let status = response.status();
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
    response
}

fn check(intake: &Intake, route: &str, headers: &HeaderMap) -> Result<(), Refusal> {
    let config = &intake.config;
    // Off loopback its names are not known, and a web page has no token.
    if config.is_loopback() {
        let sites = Sites::new(config.listen.ip());
        sites.check(headers).map_err(|reason| Refusal::new(StatusCode::FORBIDDEN, reason))?;
    }
    if route == HEALTH || config.tokens.is_empty() {
        return Ok(());
    }
    let role = if route == METRICS { Role::Metrics } else { Role::Record };
    match config.tokens.authorize(bearer(headers), role) {
        Ok(_) => Ok(()),
        Err(denied) => Err(Refusal::new(denied.status(), denied.to_string())),
    }
}

/// The path itself stays out of the warning, as it may hold anything.
async fn no_route(State(intake): State<Arc<Intake>>, request: Request) -> Response {
    let path = request.uri().path();
    if path.starts_with("/opentelemetry.proto.") {
        warn_of_grpc(&intake.writer);
    } else if path == "/v1/metrics" {
        let warning =
            "a client sent metrics, which are not taken; set OTEL_METRICS_EXPORTER=none in it";
        intake.writer.warn("wrong_path", warning);
    } else if request.method() == Method::POST {
        let warning = format!(
            "a client posted to a wrong path, so nothing of it was recorded; OTEL_EXPORTER_OTLP_ENDPOINT takes \
             no path, while OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, or an endpoint set in code, must end in {TRACES}"
        );
        intake.writer.warn("wrong_path", &warning);
    }
    let advice = format!("no such route; post to {TRACES}, {LOGS} or {EVENTS}");
    refuse(request.headers(), &Refusal::new(StatusCode::NOT_FOUND, advice))
}

async fn health(State(intake): State<Arc<Intake>>) -> impl IntoResponse {
    if intake.writer.is_healthy().await {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the store cannot be written\n")
    }
}

fn metrics(registry: &Registry) -> Response {
    let mut body = String::new();
    if text::encode(&mut body, registry).is_err() {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    }
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body)
        .into_response()
}
