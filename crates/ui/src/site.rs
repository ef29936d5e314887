//! What all requests share.

use std::net::{Ipv4Addr, SocketAddr};

use ctxseal_http::{Tls, Tokens};
use ctxseal_store::Location;

use crate::sessions::Sessions;

/// How a [`Server`](crate::Server) runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The address to listen on: `127.0.0.1:4319`.
    pub listen: SocketAddr,
    /// Who may sign in. With none, the server makes one token, and gives it in its link.
    pub tokens: Tokens,
    /// The name under which the user of that link is audited: `owner`.
    pub owner: String,
    /// The names that it answers to, beside `localhost` and its address.
    pub hosts: Vec<String>,
    /// With a certificate, it speaks HTTPS.
    pub tls: Option<Tls>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 4319).into(),
            tokens: Tokens::default(),
            owner: "owner".into(),
            hosts: Vec::new(),
            tls: None,
        }
    }
}

pub(crate) struct Site {
    pub location: Location,
    /// Its `listen` has the real port.
    pub config: Config,
    /// The token in the printed link. No other is taken from a URL.
    pub link_token: Option<String>,
    pub sessions: Sessions,
}
