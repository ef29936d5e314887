//! The one error of every command, and the exit status that it leads to.

use std::fmt::{self, Display};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Done = 0,
    Refused = 1,
    CouldNotRun = 2,
}

impl Status {
    pub(crate) fn refused_if(refused: bool) -> Self {
        if refused { Self::Refused } else { Self::Done }
    }
}

#[derive(Debug)]
pub(crate) struct Error {
    pub status: Status,
    /// The store's name for the cause, if it came from there.
    pub code: Option<&'static str>,
    message: String,
}

impl Error {
    /// The same error, with the name of what it is about in front.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    fn of(error: &dyn std::error::Error, is_refusal: bool) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        let mut causes = Vec::from_iter(causes.map(ToString::to_string));
        // The database's error is both part of the store's message and its source.
        causes.dedup_by(|source, message| message.ends_with(&*source));
        let status = if is_refusal { Status::Refused } else { Status::CouldNotRun };
        Self { status, code: None, message: causes.join(": ") }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

/// [`Error::about`], for a result.
pub(crate) trait About<T> {
    fn about(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> About<T> for Result<T, E> {
    fn about(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| error.into().about(subject))
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self { status: Status::CouldNotRun, code: None, message }
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl From<ctxseal_store::Error> for Error {
    fn from(error: ctxseal_store::Error) -> Self {
        Self { code: Some(error.code()), ..Self::of(&error, error.is_refusal()) }
    }
}

/// Lets `?` take each of these errors. One is a refusal if the test after it says so.
macro_rules! convert {
    ($($source:ty $(: $is_refusal:expr)?,)*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::of(&error, false $(|| Some(&error).is_some_and($is_refusal))?)
            }
        }
    )*};
}

convert! {
    arp::Error: |error| error.code() != "malformed",
    astp_links::Violation: |_| true,
    attested_context::Error: |error| error.code() == "test_key",
    ctxseal_ingest::Error: ctxseal_ingest::Error::is_refusal,
    ctxseal_mcp::Error: ctxseal_mcp::Error::is_refusal,
    ctxseal_verifier::LogError: ctxseal_verifier::LogError::is_refusal,
    ctxseal_verifier::WitnessError: ctxseal_verifier::WitnessError::is_refusal,
    ctxseal_http::TokensError,
    ctxseal_proxy::Error,
    ctxseal_receiver::Error,
    ctxseal_ui::Error,
    ctxseal_verifier::Error,
    ctxseal_verifier::RootError,
    ctxseal_verifier::tlog::FormatError,
    ctxseal_verifier::tlog::PolicyError,
    encoding::json::Error,
    serde_json::Error,
    std::io::Error,
}
