//! `POST /v1/traces` and `/v1/logs`, as the OTLP/HTTP specification has them.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use ctxseal_agent_logs::otel::{Export, Signal};
use prost::Message;
use serde_json::{Value, json};

use crate::{
    error::describe,
    intake::{Intake, Refusal, text},
    queue::{Whole, Work},
    service::Shared,
};

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/x-protobuf";

/// `google.rpc.Status`, whose code OTLP does not use.
#[derive(Message)]
struct Status {
    #[prost(string, tag = "2")]
    message: String,
}

/// `ExportTraceServiceResponse` and `ExportLogsServiceResponse`.
#[derive(Message)]
struct ExportResponse {
    #[prost(message, tag = "1")]
    partial_success: Option<Rejected>,
}

/// The records of a request that are refused for good, while the rest is stored.
#[derive(Message)]
pub(crate) struct Rejected {
    #[prost(uint64, tag = "1")]
    count: u64,
    /// Why the first was.
    #[prost(string, tag = "2")]
    reason: String,
}

impl Rejected {
    pub(crate) fn add(&mut self, count: u64, reason: String) {
        if self.count == 0 {
            self.reason = reason;
        }
        self.count += count;
    }

    /// Tells the operator. The reason stays out, as it may quote a member's name.
    pub(crate) fn report(&self, shared: &Shared) {
        shared.metrics.rejected.add(self.count);
        if self.count > 0 {
            shared.notes.warn_once(
                "some records of a model call were refused; the exporter's log says why",
            );
        }
    }
}

/// A response is encoded as its request was.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Encoding {
    #[default]
    Json,
    Protobuf,
}

impl Encoding {
    pub(crate) fn of(headers: &HeaderMap) -> Option<Self> {
        let media_type = headers.get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').next()?;
        match media_type.trim().to_ascii_lowercase().as_str() {
            JSON => Some(Self::Json),
            PROTOBUF => Some(Self::Protobuf),
            _ => None,
        }
    }

    pub(crate) fn refuse(self, Refusal { status, message }: &Refusal) -> Response {
        self.answer(*status, &json!({"message": message}), &Status { message: message.clone() })
    }

    fn answer(self, status: StatusCode, json: &Value, protobuf: &impl Message) -> Response {
        let (media_type, body) = match self {
            Self::Json => (JSON, json.to_string().into_bytes()),
            Self::Protobuf => (PROTOBUF, protobuf.encode_to_vec()),
        };
        (status, [(header::CONTENT_TYPE, media_type)], body).into_response()
    }
}

pub(crate) async fn export(intake: Arc<Intake>, signal: Signal, request: Request) -> Response {
    let Some(encoding) = Encoding::of(request.headers()) else {
        let advice =
            format!("set Content-Type to {PROTOBUF} or {JSON}; OTLP over gRPC is not served");
        return Encoding::Json.refuse(&Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice));
    };
    let (outcome, (mut rejected, dropped)) =
        match intake.take(request, move |body| decode(body, encoding, signal)).await {
            Ok(taken) => taken,
            Err(refusal) => return encoding.refuse(&refusal),
        };
    rejected.add(outcome.rejected.count, outcome.rejected.reason);
    rejected.report(&intake.shared);
    intake.shared.metrics.dropped.add(dropped);
    if rejected.count == 0 {
        return encoding.answer(StatusCode::OK, &json!({}), &ExportResponse::default());
    }
    let member = if signal == Signal::Traces { "rejectedSpans" } else { "rejectedLogRecords" };
    let partial = json!({member: rejected.count.to_string(), "errorMessage": rejected.reason});
    let json = json!({"partialSuccess": partial});
    encoding.answer(StatusCode::OK, &json, &ExportResponse { partial_success: Some(rejected) })
}

/// The work in a body, with what was rejected and how many records were dropped.
fn decode(
    body: Bytes,
    encoding: Encoding,
    signal: Signal,
) -> Result<(Work, (Rejected, u64)), Refusal> {
    let export = match encoding {
        Encoding::Json => Export::from_json(&text(&body)?, signal),
        Encoding::Protobuf => Export::from_protobuf(body, signal),
    };
    let export = export.map_err(Refusal::malformed)?;
    let reason = export.rejection.as_ref().map(|error| describe(error)).unwrap_or_default();
    let rejected = Rejected { count: export.rejected, reason };
    // Log records are joined to their span, if that came first.
    let (parts, whole): (Vec<_>, Vec<_>) = export
        .calls
        .into_iter()
        .partition(|call| signal == Signal::Logs || call.awaits().is_some());
    let whole = whole.into_iter().map(|call| Whole::from(&call)).collect();
    Ok((Work::Calls { whole, parts }, (rejected, export.dropped)))
}
