use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use ctxseal_http::{Limits, Tokens};

use crate::upstream::Upstream;

/// How a [`Proxy`](crate::Proxy) runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// Where calls go: `openai`, `anthropic` and `gemini`. Of two with one name, the later holds.
    pub upstreams: Vec<Upstream>,
    /// The address that its server listens on: `127.0.0.1`.
    pub address: IpAddr,
    /// With any, each caller must show one in `Ctxseal-Token`. They are required off loopback.
    pub tokens: Tokens,
    /// The longest request or reply, both as sent and once decompressed: 64 MiB. The requests of all open
    /// calls may take eight times this.
    pub max_body_bytes: usize,
    /// How many calls may be under way: 2,000.
    pub max_open_calls: u32,
    /// How long an upstream may send nothing: 30 minutes.
    pub silence: Duration,
    /// The upstreams that take no calls, each with the reason.
    pub(crate) closed: BTreeMap<String, String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            upstreams: Upstream::built_in(),
            address: Ipv4Addr::LOCALHOST.into(),
            tokens: Tokens::default(),
            max_body_bytes: 64 << 20,
            max_open_calls: 2000,
            silence: Duration::from_secs(30 * 60),
            closed: BTreeMap::new(),
        }
    }
}

impl Config {
    /// Limits for a server that leave room for every call. This also raises the process's limit on open files.
    pub fn make_room(&self) -> Limits {
        let mut limits = Limits::default();
        limits.connections += self.max_open_calls as usize;
        // Each call has a second connection, to its upstream.
        let _calls_past_the_limit_are_refused =
            rlimit::increase_nofile_limit(2 * limits.connections as u64);
        limits
    }
}
