use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use ctxseal_agent_logs::astp_context::Posture;
use ctxseal_http::Tokens;
use ctxseal_ingest::LiveOptions;

/// How a [`Receiver`](crate::Receiver) runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The address to listen on: `127.0.0.1:4318`, where OpenTelemetry's SDKs export by default.
    pub listen: SocketAddr,
    /// With any, each sender must show one. They are required off loopback.
    pub tokens: Tokens,
    /// How long a conversation is silent before it is sealed: 30 minutes.
    pub idle: Duration,
    /// What its seal then claims: `declared_only`.
    pub posture: Posture,
    /// The longest body, both as sent and once decompressed: 64 MiB. Four times this may be in hand at once.
    pub max_body_bytes: usize,
    /// How many requests may wait for the writer: 256.
    pub max_queued: usize,
    /// How many conversations may be open: 20,000. One more seals the longest idle.
    pub max_conversations: usize,
    /// How long after one round of cosigning the log the next is due: 10 seconds, and at least 0.1.
    pub cosign_every: Duration,
}

impl Default for Config {
    fn default() -> Self {
        let live = LiveOptions::default();
        Self {
            listen: (Ipv4Addr::LOCALHOST, 4318).into(),
            tokens: Tokens::default(),
            idle: live.idle,
            posture: live.posture,
            max_body_bytes: 64 << 20,
            max_queued: 256,
            max_conversations: live.max_conversations,
            cosign_every: Duration::from_secs(10),
        }
    }
}

impl Config {
    pub(crate) fn is_loopback(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }
}
