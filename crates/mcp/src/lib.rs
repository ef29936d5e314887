#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod audience;
mod capture;
mod config;
mod http;
mod jsonrpc;
mod server;
mod sources;
mod state;
mod stdio;
mod tools;

pub use attested_context;
pub use capture::Capture;
pub use config::Config;
pub use server::Server;

/// What went wrong, and with what. It never holds a token or a value from a source.
#[derive(Debug, thiserror::Error)]
#[error("{subject}: {cause}")]
pub struct Error {
    subject: String,
    cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Error {
    fn new(
        subject: impl ToString,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self { subject: subject.to_string(), cause: cause.into() }
    }

    /// Whether a rule of Attested Context said no, as opposed to something being unreadable.
    pub fn is_refusal(&self) -> bool {
        self.cause.downcast_ref() == Some(&attested_context::Error::TestKey)
    }
}

/// Names the subject of any error.
trait About<T> {
    fn about(self, subject: impl ToString) -> Result<T, Error>;
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> About<T> for Result<T, E> {
    fn about(self, subject: impl ToString) -> Result<T, Error> {
        self.map_err(|cause| Error::new(subject, cause))
    }
}
