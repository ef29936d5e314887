use std::{io, net::SocketAddr};

/// Why the service could not start, or could not do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It was to listen off loopback with no token.
    #[error(
        "{0} is not a loopback address, so anyone who reaches it could write to the store; \
         give bearer tokens with --token-file or CTXSEAL_SERVE_TOKEN"
    )]
    TokenRequired(SocketAddr),
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {0}; choose another address with --listen")]
    Listen(SocketAddr, #[source] io::Error),
    /// Another receiver has the store.
    #[error("another `ctxseal serve` is running on this store; stop it, or use another --store")]
    AlreadyServed,
    /// The operating system refused what is named.
    #[error("cannot {0}")]
    Io(&'static str, #[source] io::Error),
    /// The store could not be opened or written.
    #[error(transparent)]
    Store(#[from] ctxseal_store::Error),
    /// A conversation could not be recorded or sealed.
    #[error(transparent)]
    Ingest(#[from] ctxseal_ingest::Error),
    /// The thread that writes has panicked.
    #[error("the writer stopped unexpectedly; all that was acknowledged is stored, so start again")]
    WriterStopped,
}

/// An error with its causes, on one line.
pub(crate) fn describe(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}
