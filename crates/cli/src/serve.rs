//! `serve`.

use std::{net::SocketAddr, time::Duration};

use astp_context::Posture;
use ctxseal_proxy::Proxy;
use ctxseal_receiver::{Config, Receiver};
use zeroize::Zeroizing;

use crate::{
    app::App,
    error::{About, Result},
    input::Input,
    options::{TlsOptions, Upstreams},
    output,
};

const TOKEN_VARIABLE: &str = "CTXSEAL_SERVE_TOKEN";

/// Record running agents, through a proxy, over OpenTelemetry or as events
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
    #[arg(long, value_name = "P", default_value_t = Config::default().writer.posture)]
    posture: Posture,
    /// How often the log's witnesses, if the log_policy setting names any, are asked to cosign
    #[arg(long, value_name = "AGE", default_value = "10s", value_parser = humantime::parse_duration)]
    cosign_every: Duration,
    /// Require one of these bearer tokens, one a line, or one of those in $CTXSEAL_SERVE_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<Input>,
    /// The longest body, both as sent and once decompressed
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().max_body_bytes)]
    max_body: usize,
    /// How many conversations may be open; one more seals the longest idle
    #[arg(long, value_name = "COUNT", default_value_t = Config::default().writer.max_conversations)]
    max_conversations: usize,
    #[command(flatten)]
    upstreams: Upstreams,
    #[command(flatten)]
    tls: TlsOptions,
}

impl Serve {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut config = Config::default();
        config.listen = self.listen;
        config.max_body_bytes = self.max_body;
        config.writer.idle = self.idle;
        config.writer.posture = self.posture;
        config.writer.max_conversations = self.max_conversations;
        config.writer.cosign_every = self.cosign_every;
        if let Some(file) = &self.token_file {
            file.named(|file| match file.path() {
                Some(path) => Ok(config.tokens.add_file(path)?),
                None => Ok(config.tokens.add_lines(&Zeroizing::new(file.text()?))?),
            })?;
        }
        if let Ok(text) = std::env::var(TOKEN_VARIABLE).map(Zeroizing::new) {
            config.tokens.add_lines(&text).about(TOKEN_VARIABLE)?;
        }
        let mut proxy_config = ctxseal_proxy::Config::default();
        proxy_config.upstreams.extend(self.upstreams.read()?);
        proxy_config.address = self.listen.ip();
        proxy_config.tokens = config.tokens.clone();
        proxy_config.max_body_bytes = self.max_body;
        config.limits = proxy_config.make_room();
        config.tls = self.tls.read()?;
        let scheme = if config.tls.is_some() { "https" } else { "http" };

        let mut receiver = Receiver::start(&app.store, config, |warning| {
            output::note(format_args!("warning: {warning}"))
        })?;
        let proxy = Proxy::new(proxy_config, receiver.handle());
        proxy.register(receiver.registry());
        receiver.mount(proxy.router(), async move { proxy.finished().await });
        output::note(format_args!("listening on {scheme}://{}", receiver.address()));
        Ok(receiver.run()?)
    }
}
