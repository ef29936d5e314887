//! `POST /v1/traces` and `/v1/logs`, as the OTLP/HTTP specification has them.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::Request,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use ctxseal_ingest::{
    Error, Handle, Refused, Telemetry,
    logs::otel::{Export, Signal},
};
use prost::Message;
use serde_json::{Value, json};

use crate::{intake::Intake, refusal::Refusal};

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
    partial_success: Option<PartialSuccess>,
}

#[derive(Message)]
struct PartialSuccess {
    #[prost(uint64, tag = "1")]
    rejected: u64,
    #[prost(string, tag = "2")]
    error_message: String,
}

/// A response is encoded as its request was.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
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
    let encoding = Encoding::of(request.headers());
    let format = encoding.unwrap_or_default();
    match record(&intake, signal, encoding, request).await {
        Ok(Refused { count: 0, .. }) => {
            format.answer(StatusCode::OK, &json!({}), &ExportResponse::default())
        }
        Ok(Refused { count, reason, .. }) => {
            let member =
                if signal == Signal::Traces { "rejectedSpans" } else { "rejectedLogRecords" };
            let json =
                json!({"partialSuccess": {member: count.to_string(), "errorMessage": reason}});
            let partial_success = Some(PartialSuccess { rejected: count, error_message: reason });
            format.answer(StatusCode::OK, &json, &ExportResponse { partial_success })
        }
        Err(refusal) => {
            // Some exporters log only the status.
            let Refusal { status, message } = &refusal;
            intake
                .writer
                .warn("refused_request", &format!("an export was answered {status}: {message}"));
            format.refuse(&refusal)
        }
    }
}

async fn record(
    intake: &Intake,
    signal: Signal,
    encoding: Option<Encoding>,
    request: Request,
) -> Result<Refused, Refusal> {
    let Some(encoding) = encoding else {
        let advice =
            format!("set Content-Type to {PROTOBUF} or {JSON}; OTLP over gRPC is not served");
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, advice));
    };
    let writer = intake.writer.clone();
    let decode = move |body| Ok(decode(body, encoding, signal, &writer)?);
    intake
        .take(request, decode, |writer, telemetry| async move { writer.export(telemetry).await })
        .await
}

fn decode(
    body: Bytes,
    encoding: Encoding,
    signal: Signal,
    writer: &Handle,
) -> Result<Telemetry, Error> {
    let export = match encoding {
        Encoding::Json => Export::from_json(&body, signal)?,
        Encoding::Protobuf => Export::from_protobuf(body, signal)?,
    };
    // OTLP has a server ignore the members that it does not know, so this cannot be refused.
    if !export.has_resources && encoding == Encoding::Json {
        let member = if signal == Signal::Traces { "resourceSpans" } else { "resourceLogs" };
        let warning = format!(
            "an export in JSON held no `{member}`, so nothing was recorded; is it OTLP/JSON?"
        );
        writer.warn("no_resources", &warning);
    }
    Ok(Telemetry::new(export, signal))
}
