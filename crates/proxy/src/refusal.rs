//! Our errors, in the provider's format, so that its clients show them and know whether to try again.

use axum::response::{IntoResponse, Response};
use ctxseal_agent_logs::wire::Protocol;
use hyper::{
    StatusCode,
    header::{self, HeaderValue},
};
use serde_json::json;

/// Why a request got no answer from its upstream. It quotes nothing of the request.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(crate) fn into_response(self, protocol: Protocol) -> Response {
        let message = format!("ctxseal: {}", self.message);
        let (kind, google_status) = match self.status.as_u16() {
            401 => ("authentication_error", "UNAUTHENTICATED"),
            403 => ("permission_error", "PERMISSION_DENIED"),
            404 => ("not_found_error", "NOT_FOUND"),
            413 => ("request_too_large", "INVALID_ARGUMENT"),
            ..500 => ("invalid_request_error", "INVALID_ARGUMENT"),
            504 => ("timeout_error", "DEADLINE_EXCEEDED"),
            _ => ("api_error", "UNAVAILABLE"),
        };
        let body = match protocol {
            Protocol::Anthropic => {
                json!({"type": "error", "error": {"type": kind, "message": message}})
            }
            Protocol::Gemini => {
                json!({"error": {"code": self.status.as_u16(), "message": message, "status": google_status}})
            }
            _ => json!({"error": {"message": message, "type": kind, "param": null, "code": null}}),
        };
        let mut response =
            (self.status, [(header::CONTENT_TYPE, "application/json")], body.to_string())
                .into_response();
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}

/// The statuses with which reading a body ends.
impl From<StatusCode> for Refusal {
    fn from(status: StatusCode) -> Self {
        let message = match status {
            StatusCode::PAYLOAD_TOO_LARGE => "the request is longer than --max-body",
            StatusCode::SERVICE_UNAVAILABLE => "too many calls are under way; send it again",
            _ => "the request did not arrive whole and in time; send it again",
        };
        Self::new(status, message)
    }
}
