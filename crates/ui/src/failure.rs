//! Why a request was not carried out.

use std::{fmt::Display, io};

use axum::http::StatusCode;
use ctxseal_store::Error;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure {
    pub status: StatusCode,
    pub message: String,
}

impl Failure {
    /// `reason` is worded as errors are, and becomes a sentence.
    pub(crate) fn new(status: StatusCode, reason: impl Display) -> Self {
        let mut message = format!("{reason}.");
        if let Some(initial) = message.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        Self { status, message }
    }

    pub(crate) fn bad_request(reason: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, reason)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NotFound(..)
            | Error::NoStore(_)
            | Error::NoHold(_)
            | Error::NothingErased
            | Error::NoMatch => StatusCode::NOT_FOUND,
            Error::BadValue(_) | Error::BadName(_) | Error::Ambiguous(..) => {
                StatusCode::BAD_REQUEST
            }
            _ if error.is_refusal() => StatusCode::CONFLICT,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        match error {
            // These name the operator's path, or a command that the reader cannot run.
            Error::NoStore(_) => Self::new(status, "nothing has been recorded yet"),
            Error::NothingErased => Self::new(status, "nothing was erased under that request"),
            _ => Self::new(status, error),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl From<askama::Error> for Failure {
    fn from(error: askama::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}
