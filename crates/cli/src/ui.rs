//! `ui`.

use std::{net::SocketAddr, path::PathBuf};

use clap::builder::NonEmptyStringValueParser;
use ctxseal_ui::{Config, Server};
use serde_json::json;

use crate::{
    app::App,
    error::{About, Result},
    options::TlsOptions,
    output,
};

/// Read, hand over, hold and erase conversations in a browser
///
/// It prints a link that signs you in. For a team, give each person a token.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal ui")]
pub(crate) struct Ui {
    /// Listen here; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value_t = Config::default().listen)]
    listen: SocketAddr,
    /// Who may sign in: each line is TOKEN NAME ROLE, where the role is read or erase
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// With no token file: the name under which what you do is audited
    #[arg(long, value_name = "WHO", default_value_t = Config::default().owner)]
    #[arg(conflicts_with = "token_file", value_parser = NonEmptyStringValueParser::new())]
    by: String,
    /// Also answer to this host name; repeat it for several
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    #[command(flatten)]
    tls: TlsOptions,
}

impl Ui {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut config = Config::default();
        config.listen = self.listen;
        config.owner = self.by;
        config.hosts = self.hosts;
        config.tls = self.tls.read()?;
        if let Some(path) = &self.token_file {
            config.tokens.add_file(path).about(path.display())?;
        }
        let is_exposed = config.tls.is_none() && !self.listen.ip().to_canonical().is_loopback();
        let server = Server::start(&app.store, config)?;
        if is_exposed {
            output::note(
                "warning: tokens and content travel unencrypted; give --tls-cert and --tls-key",
            );
        }
        let link = server.link();
        app.report(&json!({"link": link}), |report| report.line(format_args!("Open {link}")))?;
        server.run_until(std::future::pending());
        Ok(())
    }
}
