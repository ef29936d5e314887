use std::io;

/// Why a proxy or a command under it could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An upstream is not well formed. The URL is not quoted, since it may hold a key.
    #[error("{0}")]
    Upstream(&'static str),
    /// The base URL in the setting that is named cannot be an upstream.
    #[error("cannot pass calls on to {0}")]
    BaseUrl(&'static str, #[source] Box<Error>),
    /// The label `run` was given.
    #[error("the label `run` is set by the run itself; choose another key")]
    RunLabel,
    /// The command could not be started.
    #[error("cannot start {0}")]
    Start(String, #[source] io::Error),
    /// The operating system refused what is named.
    #[error("cannot {0}")]
    Io(&'static str, #[source] io::Error),
    /// A label is not well formed.
    #[error(transparent)]
    Store(#[from] ctxseal_store::Error),
    /// The store could not be opened, or a conversation could not be sealed.
    #[error(transparent)]
    Ingest(#[from] ctxseal_ingest::Error),
}

/// An error with its causes, on one line.
pub(crate) fn describe(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let mut causes: Vec<_> = causes.map(ToString::to_string).collect();
    causes.dedup_by(|source, message| message.ends_with(&*source));
    causes.join(": ")
}
