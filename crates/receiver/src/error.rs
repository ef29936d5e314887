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
    /// The operating system refused what is named.
    #[error("cannot {0}")]
    Io(&'static str, #[source] io::Error),
    /// The writer could not start, or did not end well.
    #[error(transparent)]
    Writer(#[from] ctxseal_ingest::Error),
}
