//! Reading a `postgres://` URL, and the variables that fill it in.

use std::{env, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::{
    Error, Location, Result,
    location::{POSTGRES, Url},
};

pub(super) struct Address {
    config: Config,
    tls: MakeRustlsConnect,
}

/// The parser's own message could quote a part of the password.
const UNREADABLE: Error = Error::BadValue(
    "the database's URL cannot be read; write postgres://USER@HOST:PORT/DATABASE?OPTION=VALUE with \
     known options, any @, & or % in a value as %40, %26 or %25, and the password in PGPASSWORD",
);

impl Address {
    pub(super) fn of(location: &Location) -> Result<Self> {
        // The server would quote a name with `=`, and so the password that was meant to follow a `?`.
        let is_sound =
            |url: &Url| url.scheme == POSTGRES && !url.has_stray_at() && !url.server.contains('=');
        let url = location.url().filter(is_sound).ok_or(UNREADABLE)?;
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let (mut mode, mut roots) = (variable("PGSSLMODE"), variable("PGSSLROOTCERT"));
        let mut options = Vec::new();
        let decoded = |value| Some(percent_decode_str(value).decode_utf8_lossy().into_owned());
        for option in url.query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = decoded(value),
                Some(("sslrootcert", value)) => roots = decoded(value),
                _ => options.push(option),
            }
        }
        let credentials = match url.credentials {
            "" => String::new(),
            given => given.replace('@', "%40") + "@",
        };
        let rest = format!("postgres://{credentials}{}?{}", url.server, options.join("&"));
        let mut config: Config = rest.parse().or(Err(UNREADABLE))?;

        if let (None, Some(user)) = (config.get_user(), variable("PGUSER")) {
            config.user(&user);
        }
        if let (None, Some(password)) = (config.get_password(), variable("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("ctxseal");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        // A server that vanishes is noticed within a minute.
        if config.get_tcp_user_timeout().is_none() {
            config
                .tcp_user_timeout(Duration::from_secs(60))
                .keepalives_idle(Duration::from_secs(20));
            config.keepalives_interval(Duration::from_secs(10));
        }
        let (ssl_mode, tls) = tls::connector(mode.as_deref(), roots.as_deref())?;
        config.ssl_mode(ssl_mode);
        Ok(Self { config, tls })
    }

    /// Connects, and leaves the connection to the runtime.
    pub(super) async fn connect(&self) -> Result<Client> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        tokio::spawn(connection);
        Ok(client)
    }
}
