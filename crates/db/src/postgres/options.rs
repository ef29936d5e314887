//! The options of a connection, under libpq's names: from a `postgres://` URL, or else from a variable.

use std::{collections::BTreeMap, env, io};

use percent_encoding::percent_decode_str;

use crate::{
    Error, Location, Result,
    location::{POSTGRES, Url},
};

/// Each option that has a variable. Some are listed only so that they are refused, and never ignored.
const VARIABLES: &[(&str, &str)] = &[
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("gssencmode", "PGGSSENCMODE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("requiressl", "PGREQUIRESSL"),
    ("service", "PGSERVICE"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("sslcert", "PGSSLCERT"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// It quotes nothing, since any part of such a URL could be the password.
const UNREADABLE: Error = Error::BadValue(
    "the database's URL cannot be read; write postgres://USER@HOST:PORT/DATABASE?OPTION=VALUE, with \
     any @, & or % in a value as %40, %26 or %25, and the password in PGPASSWORD or ~/.pgpass",
);

/// The options that nothing has taken yet.
pub(super) struct Options(BTreeMap<String, String>);

impl Options {
    pub(super) fn of(location: &Location) -> Result<Self> {
        // The server would quote a name with `=`, and so the password that was meant to follow a `?`.
        let is_sound =
            |url: &Url| url.scheme == POSTGRES && !url.has_stray_at() && !url.server.contains('=');
        let url = location.url().filter(is_sound).ok_or(UNREADABLE)?;

        let mut options = Self(BTreeMap::new());
        for (name, variable) in VARIABLES {
            options.set(name, env::var(variable).unwrap_or_default());
        }
        let (user, password) = url.credentials.split_once(':').unwrap_or((url.credentials, ""));
        let (hosts, database) = url.server.split_once('/').unwrap_or((url.server, ""));
        let (hosts, ports) = hosts_and_ports(hosts)?;
        options.set("user", decoded(user)?);
        options.set("password", decoded(password)?);
        options.set("host", decoded(&hosts)?);
        options.set("port", ports);
        options.set("dbname", decoded(database)?);

        let mut follows_password = false;
        for option in url.query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').ok_or(UNREADABLE)?;
            // It may be the rest of a password with a bare `&`, which a refusal would quote.
            if follows_password && !is_option(name) {
                return Err(UNREADABLE);
            }
            follows_password = name == "password";
            options.set(name, decoded(value)?);
        }
        Ok(options)
    }

    /// An empty value is no value.
    fn set(&mut self, name: &str, value: String) {
        if !value.is_empty() {
            self.0.insert(name.into(), value);
        }
    }

    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// A list that has one item for each host.
    pub(super) fn take_list(&mut self, name: &str) -> Vec<String> {
        let list = self.take(name);
        list.iter().flat_map(|list| list.split(',')).map(|item| item.trim().into()).collect()
    }

    /// The driver's settings, from all that is left. What it does not know is refused by name.
    pub(super) fn into_config(self) -> Result<tokio_postgres::Config> {
        let mut settings = String::new();
        for (name, value) in self.0 {
            let value = value.replace('\\', r"\\").replace('\'', r"\'");
            let setting = format!("{name}='{value}' ");
            if !is_option(&name) {
                return Err(refuse(&name, "is not supported; remove it"));
            }
            if setting.parse::<tokio_postgres::Config>().is_err() {
                return Err(refuse(&name, "is not supported, or not with that value"));
            }
            settings += &setting;
        }
        settings.parse().or(Err(UNREADABLE))
    }
}

fn is_option(name: &str) -> bool {
    VARIABLES.iter().any(|(option, _)| *option == name)
        || name.starts_with("keepalives")
        || name == "tcp_user_timeout"
}

/// The error for an option that cannot be followed. It names the variable too, and never the value.
pub(super) fn refuse(name: &str, why: &str) -> Error {
    let variable = VARIABLES.iter().find(|(option, _)| *option == name);
    let variable = variable.map_or_else(String::new, |(_, variable)| format!(" ({variable})"));
    let message = format!("the connection option {name}{variable} {why}");
    io::Error::new(io::ErrorKind::InvalidInput, message).into()
}

fn decoded(text: &str) -> Result<String> {
    percent_decode_str(text).decode_utf8().map(Into::into).or(Err(UNREADABLE))
}

/// `a:1,[::1]` gives `a,::1` and `1,`.
fn hosts_and_ports(text: &str) -> Result<(String, String)> {
    let mut hosts = Vec::new();
    let mut ports = Vec::new();
    for server in text.split(',') {
        let has_port = server.rsplit_once(':').filter(|_| !server.ends_with(']'));
        let (host, port) = has_port.unwrap_or((server, ""));
        if !port.is_empty() && port.parse::<u16>().is_err() {
            return Err(UNREADABLE);
        }
        hosts.push(host.trim_matches(['[', ']']));
        ports.push(port);
    }
    Ok((hosts.join(","), ports.join(",")))
}
