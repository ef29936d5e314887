use axum::http::StatusCode;
use ctxseal_ingest::{Error, logs, with_causes};

/// Why a request was not stored.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<StatusCode> for Refusal {
    fn from(status: StatusCode) -> Self {
        match status {
            StatusCode::PAYLOAD_TOO_LARGE => Self::new(
                status,
                "the body is over the limit; send smaller batches, or raise --max-body",
            ),
            StatusCode::TOO_MANY_REQUESTS => {
                Self::new(status, "too much is waiting to be written; send it again")
            }
            // OTLP forbids an exporter to retry after a 408 or a 400.
            _ => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the body did not arrive whole and in time; send it again",
            ),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match &error {
            // The operator has been told the cause, which is not for the sender.
            error if !error.is_input() => {
                return Self::new(StatusCode::SERVICE_UNAVAILABLE, Error::Unavailable.to_string());
            }
            Error::NothingToSeal => StatusCode::NOT_FOUND,
            Error::Log(logs::Error::TooLarge) => StatusCode::PAYLOAD_TOO_LARGE,
            // The reader's own message names an option of `record`.
            Error::Log(logs::Error::Truncated { line, .. }) => {
                return Self::malformed(format!("line {line}: the text ends early"));
            }
            Error::Log(_) => StatusCode::BAD_REQUEST,
            error if error.is_refusal() => StatusCode::CONFLICT,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, with_causes(&error))
    }
}
