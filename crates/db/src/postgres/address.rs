//! Connecting to the first of a store's servers that will do, as libpq does.

use std::{
    env, io,
    net::IpAddr,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::{net::lookup_host, time::timeout};
use tokio_postgres::{
    Client, Config,
    config::{LoadBalanceHosts, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{
    options::{Options, refuse},
    password_file,
    tls::Tls,
};
use crate::{Error, Location, Result, random};

const DEFAULT_HOST: &str = "/var/run/postgresql";
const DEFAULT_PORT: u16 = 5432;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    servers: Vec<Server>,
    /// What holds for every server.
    config: Config,
    tls: Tls,
    password_file: Option<PathBuf>,
    /// How long one server may take to let us in.
    timeout: Duration,
}

struct Server {
    /// A name, or the folder of a Unix socket.
    host: String,
    /// Where to go, in place of looking the name up.
    address: Option<IpAddr>,
    port: u16,
}

impl Address {
    pub(super) fn of(location: &Location) -> Result<Self> {
        let mut options = Options::of(location)?;
        let servers = servers(&mut options)?;
        let tls = Tls::of(&mut options)?;
        let password_file = options.take("passfile").map(PathBuf::from);
        let password_file = password_file.or_else(|| Some(env::home_dir()?.join(".pgpass")));
        let timeout = match options.take("connect_timeout").map(|text| text.trim().parse::<i64>()) {
            None => DEFAULT_TIMEOUT,
            Some(Ok(..=0)) => Duration::MAX,
            Some(Ok(seconds)) => Duration::from_secs(seconds.unsigned_abs()),
            Some(Err(_)) => return Err(refuse("connect_timeout", "is a number of seconds")),
        };

        let mut config = options.into_config()?;
        if config.get_user().is_none() {
            config.user(whoami::username().map_err(io::Error::from)?);
        }
        if config.get_application_name().is_none() {
            config.application_name("ctxseal");
        }
        // A server that vanishes is noticed within a minute.
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(Duration::from_secs(60));
            config.keepalives_idle(Duration::from_secs(20));
            config.keepalives_interval(Duration::from_secs(10));
        }
        Ok(Self { servers, config, tls, password_file, timeout })
    }

    /// Connects, and leaves the connection running as a task. Certificates and passwords are read
    /// each time, since they may have been renewed.
    pub(super) async fn connect(&self) -> Result<Client> {
        let mut servers = Vec::from_iter(&self.servers);
        if self.config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            let first = usize::from_le_bytes(random::bytes()?) % servers.len();
            servers.rotate_left(first);
        }
        let connector = self.tls.connector()?;
        let mut failures = Vec::new();
        for server in servers {
            if let Some(client) = self.try_server(server, &connector, &mut failures).await {
                return Ok(client);
            }
        }
        failures.dedup();
        Err(Error::Unreachable(failures.join("; ")))
    }

    /// Tries each of a server's addresses, and adds to `failures` why they would not do.
    async fn try_server(
        &self,
        server: &Server,
        connector: &MakeRustlsConnect,
        failures: &mut Vec<String>,
    ) -> Option<Client> {
        let mut fail =
            |why: String| failures.push(format!("{}:{}: {why}", server.host, server.port));
        let mut config = self.config.clone();
        config.host(&server.host).port(server.port);
        if let (None, Some(path)) = (config.get_password(), &self.password_file)
            && let Err(error) = add_password(&mut config, server, path)
        {
            fail(format!("{}: {error}", path.display()));
        }
        let routes = match self.routes(server, config).await {
            Ok(routes) => routes,
            Err(error) => {
                fail(error.to_string());
                return None;
            }
        };
        let modes = if server.is_socket() { &[SslMode::Disable] } else { self.tls.attempts() };
        for mut config in routes {
            for &mode in modes {
                match timeout(self.timeout, config.ssl_mode(mode).connect(connector.clone())).await
                {
                    Ok(Ok((client, connection))) => {
                        tokio::spawn(connection);
                        return Some(client);
                    }
                    Ok(Err(error)) => fail(describe(&error)),
                    Err(_) => {
                        let seconds = self.timeout.as_secs();
                        fail(format!("no answer within {seconds} s (connect_timeout)"));
                        break;
                    }
                }
            }
        }
        None
    }

    /// `config` for each address of the server, so that a silent one does not hide the next.
    async fn routes(&self, server: &Server, config: Config) -> io::Result<Vec<Config>> {
        let addresses = match server.address {
            Some(address) => vec![address],
            None if server.is_socket() => return Ok(vec![config]),
            None => {
                let found =
                    timeout(self.timeout, lookup_host((&*server.host, server.port))).await??;
                found.map(|socket| socket.ip()).collect()
            }
        };
        Ok(addresses.into_iter().map(|address| config.clone().hostaddr(address).clone()).collect())
    }
}

impl Server {
    fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }
}

fn servers(options: &mut Options) -> Result<Vec<Server>> {
    let hosts = options.take_list("host");
    let addresses = options.take_list("hostaddr");
    let ports = options.take_list("port");
    let count = hosts.len().max(addresses.len()).max(1);
    if !hosts.is_empty() && !addresses.is_empty() && hosts.len() != addresses.len() {
        return Err(refuse("hostaddr", "needs one address for each host"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(refuse("port", "needs one number, or one for each host"));
    }
    let item =
        |list: &[String], index: usize| list.get(index).filter(|item| !item.is_empty()).cloned();
    let mut servers = Vec::new();
    for index in 0..count {
        let address = item(&addresses, index);
        let host = item(&hosts, index).or(address.clone()).unwrap_or_else(|| DEFAULT_HOST.into());
        let address = address.map(|text| text.parse()).transpose();
        let port = item(&ports, if ports.len() == 1 { 0 } else { index });
        let port = port.map_or(Ok(DEFAULT_PORT), |text| text.parse());
        servers.push(Server {
            host,
            address: address.map_err(|_| refuse("hostaddr", "is an IP address"))?,
            port: port.map_err(|_| refuse("port", "is a number up to 65535"))?,
        });
    }
    Ok(servers)
}

fn add_password(config: &mut Config, server: &Server, file: &Path) -> io::Result<()> {
    let host = if server.host == DEFAULT_HOST { "localhost" } else { &server.host };
    let user = config.get_user().unwrap_or_default();
    let wanted = [host, &server.port.to_string(), config.get_dbname().unwrap_or(user), user];
    if let Some(password) = password_file::look_up(file, wanted)? {
        config.password(&*password);
    }
    Ok(())
}

/// What the server said, or else each cause in turn. The server's detail may quote a row, so it is left out.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    if let Some(refusal) = error.as_db_error() {
        return refusal.message().into();
    }
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |cause| cause.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}
