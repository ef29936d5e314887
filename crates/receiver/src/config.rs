use std::net::{Ipv4Addr, SocketAddr};

use ctxseal_http::{Limits, Tls, Tokens};
use ctxseal_ingest::WriterOptions;

/// How a [`Receiver`](crate::Receiver) runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The address to listen on: `127.0.0.1:4318`, where OpenTelemetry's SDKs export by default.
    pub listen: SocketAddr,
    /// With any, each sender must show one. They are required off loopback.
    pub tokens: Tokens,
    /// With this, it speaks only HTTPS.
    pub tls: Option<Tls>,
    /// What it allows its connections.
    pub limits: Limits,
    /// The longest body, both as sent and once decompressed: 64 MiB. Four times this may be in hand at once.
    pub max_body_bytes: usize,
    /// How many requests may wait for the writer: 256.
    pub max_queued: usize,
    /// When and how conversations are sealed. Here the writer tends the store by default.
    pub writer: WriterOptions,
}

impl Default for Config {
    fn default() -> Self {
        let mut writer = WriterOptions::default();
        writer.tends_store = true;
        Self {
            listen: (Ipv4Addr::LOCALHOST, 4318).into(),
            tokens: Tokens::default(),
            tls: None,
            limits: Limits::default(),
            max_body_bytes: 64 << 20,
            max_queued: 256,
            writer,
        }
    }
}

impl Config {
    pub(crate) fn is_loopback(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }
}
