use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use astp_context::Posture;
use ctxseal_receiver::{Config, Receiver};
use zeroize::Zeroizing;

use crate::{app::App, input::Input, output};

const TOKEN_VARIABLE: &str = "CTXSEAL_SERVE_TOKEN";

/// Record running agents, over OpenTelemetry or as events
///
/// Each conversation becomes an episode, and is sealed once it is idle. No route gives content back.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal serve &\n  \
    OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 python agent.py")]
pub(crate) struct Serve {
    /// Listen here; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value_t = Config::default().listen)]
    listen: SocketAddr,
    /// Seal a conversation that has been silent this long
    #[arg(long, value_name = "AGE", default_value = "30m", value_parser = humantime::parse_duration)]
    idle: Duration,
    /// What those seals claim
    #[arg(long, value_name = "P", default_value_t = Config::default().posture)]
    posture: Posture,
    /// How often to have new seals and erasures cosigned, if the log_policy setting names witnesses
    #[arg(long, value_name = "AGE", default_value = "10s", value_parser = humantime::parse_duration)]
    cosign_every: Duration,
    /// Require one of these bearer tokens, one a line, or one of those in $CTXSEAL_SERVE_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<Input>,
    /// The longest body, both as sent and once decompressed
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().max_body_bytes)]
    max_body: usize,
    /// How many conversations may be open; one more seals the longest idle
    #[arg(long, value_name = "COUNT", default_value_t = Config::default().max_conversations)]
    max_conversations: usize,
}

impl Serve {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut config = Config::default();
        (config.listen, config.idle, config.posture) = (self.listen, self.idle, self.posture);
        (config.max_body_bytes, config.max_conversations) = (self.max_body, self.max_conversations);
        config.cosign_every = self.cosign_every;
        if let Some(file) = &self.token_file {
            file.named(|file| match file.path() {
                Some(path) => Ok(config.tokens.add_file(path)?),
                None => Ok(config.tokens.add_lines(&Zeroizing::new(file.text()?))?),
            })?;
        }
        if let Ok(text) = std::env::var(TOKEN_VARIABLE).map(Zeroizing::new) {
            config.tokens.add_lines(&text).context(TOKEN_VARIABLE)?;
        }
        let receiver = Receiver::start(&app.store, config, |warning| {
            output::note(format_args!("warning: {warning}"))
        })?;
        output::note(format_args!("listening on http://{}", receiver.address()));
        Ok(receiver.run()?)
    }
}
