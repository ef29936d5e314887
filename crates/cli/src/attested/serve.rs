//! `attested serve`.

use std::{net::SocketAddr, path::PathBuf};

use ctxseal_mcp::{Config, Server};

use crate::{error::Result, output};

/// Serve JSON sources as attested context, over Streamable HTTP or stdio
///
/// It speaks no TLS: to reach it from elsewhere, put a reverse proxy in front.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  CTXSEAL_ADMIN_TOKEN=$(openssl rand -hex 16) ctxseal attested serve server.toml"
)]
pub(crate) struct Serve {
    /// A TOML file naming the key, the sources and the audiences
    config: PathBuf,
    /// Listen here, whatever the file says; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
    /// Serve one audience on standard input and output
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// That audience [default: the anonymous one]
    #[arg(long, value_name = "NAME", requires = "stdio")]
    audience: Option<String>,
}

impl Serve {
    pub(super) fn run(self) -> Result<()> {
        let mut config = Config::read(&self.config)?;
        config.listen = self.listen.unwrap_or(config.listen);
        let exposed = !config.listen.ip().is_loopback();
        let server = Server::new(config)?;
        if self.stdio {
            return Ok(server.serve_stdio(self.audience.as_deref())?);
        }
        Ok(server.serve_http(|url| {
            output::note(format_args!("listening at {url}"));
            if exposed {
                output::note("warning: this address is not loopback, and tokens and context cross it unencrypted");
            }
        })?)
    }
}
