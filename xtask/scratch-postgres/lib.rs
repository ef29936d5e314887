//! PostgreSQL servers and databases that last as long as a test or a benchmark.
#![cfg(unix)]
#![forbid(unsafe_code)]

mod relay;

use std::{
    env, fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{self, Command},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub use self::relay::Relay;

/// The variable that names a [`Server::admin_url`], to have the store's tests run there.
pub const UNDER_TEST: &str = "CTXSEAL_TEST_POSTGRES";
/// The password of the role `agent`, which owns each [`Database`] and has no other right.
pub const PASSWORD: &str = "password-of-the-test-role";
/// PostgreSQL refuses to run as root, which has it run as `nobody`.
const NOBODY: u32 = 65534;

/// A server on loopback, with its files in a temporary folder.
pub struct Server {
    folder: TempDir,
    port: u16,
    runs_as: Option<u32>,
}

impl Server {
    /// Makes and starts one, with these lines added to `postgresql.conf`.
    pub fn new(settings: &[&str]) -> Result<Self> {
        let folder = TempDir::new()?;
        let runs_as = (folder.path().metadata()?.uid() == 0).then_some(NOBODY);
        chown(&folder, runs_as, runs_as)?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let server = Self { folder, port, runs_as };
        server.run("initdb", &["--no-sync", "--no-locale", "-E", "UTF8", "-U", "admin"])?;
        let access = "host all admin 127.0.0.1/32 trust
            host replication admin 127.0.0.1/32 trust
            host all agent 127.0.0.1/32 scram-sha-256";
        server.write("pg_hba.conf", access.as_bytes())?;
        let address =
            format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''");
        server.write("postgresql.conf", [&[&*address], settings].concat().join("\n").as_bytes())?;
        server.start()?;
        psql(&server.admin_url(), &format!("CREATE ROLE agent LOGIN PASSWORD '{PASSWORD}'"))?;
        Ok(server)
    }

    /// The folder of all its files, those of its logs too.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Where a superuser connects.
    pub fn admin_url(&self) -> String {
        format!("postgres://admin@127.0.0.1:{}/postgres", self.port)
    }

    /// Puts a file that only the server can read in its data folder.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder().join("data").join(name);
        fs::write(&path, bytes)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
        Ok(chown(path, self.runs_as, self.runs_as)?)
    }

    /// Starts it again, and waits until it takes connections.
    pub fn start(&self) -> Result<()> {
        self.run("pg_ctl", &["start", "--log", "server.log"])
    }

    /// Ends every process at once with no checkpoint, so that the next start is a crash recovery.
    pub fn kill(&self) -> Result<()> {
        self.run("pg_ctl", &["stop", "--mode", "immediate"])
    }

    /// Has it read its settings again.
    pub fn reload(&self) -> Result<()> {
        self.run("pg_ctl", &["reload"])
    }

    /// Takes a base backup, which [`Self::go_back`] returns to.
    pub fn back_up(&self) -> Result<()> {
        let url = self.admin_url();
        self.run(
            "pg_basebackup",
            &["--no-sync", "--checkpoint", "fast", "-D", "backup", "-d", &url],
        )
    }

    /// Restarts it from the base backup.
    pub fn go_back(&self) -> Result<()> {
        self.kill()?;
        fs::remove_dir_all(self.folder().join("data"))?;
        fs::rename(self.folder().join("backup"), self.folder().join("data"))?;
        self.start()
    }

    fn run(&self, name: &str, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(program(name));
        command.args(arguments).current_dir(&self.folder).env("PGDATA", self.folder().join("data"));
        if let Some(user) = self.runs_as {
            command.uid(user).gid(user);
        }
        output(&mut command).map(drop)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _already_stopped = self.kill();
    }
}

/// An empty database, which is dropped with this.
pub struct Database {
    admin_url: String,
    name: String,
}

impl Database {
    /// Makes one on the server that has this [`Server::admin_url`].
    pub fn on(admin_url: &str) -> Result<Self> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("store_{}_{}", process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        psql(admin_url, &format!("CREATE DATABASE {name} OWNER agent"))?;
        Ok(Self { admin_url: admin_url.into(), name })
    }

    /// Where its owner connects, with the password.
    pub fn url(&self) -> String {
        let server =
            self.admin_url.trim_start_matches("postgres://admin@").trim_end_matches("postgres");
        format!("postgres://agent:{PASSWORD}@{server}{}", self.name)
    }

    /// Runs `sql` as its owner, and gives the rows as lines.
    pub fn sql(&self, sql: &str) -> Result<String> {
        psql(&self.url(), sql)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _server_is_gone =
            psql(&self.admin_url, &format!("DROP DATABASE {} (FORCE)", self.name));
    }
}

fn psql(url: &str, sql: &str) -> Result<String> {
    output(Command::new(program("psql")).args(["-XqAt", "-d", url, "-c", sql]))
}

/// Debian keeps the server's programs off the path, in a folder for each version.
fn program(name: &str) -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(debian.map(|version| version.path().join("bin")));
    // All must be of one version, and a link on the path may lead to only some.
    let initdb = folders.flat_map(|folder| folder.join("initdb").canonicalize()).next();
    initdb.unwrap_or_default().with_file_name(name)
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.output().with_context(|| format!("cannot run {name}; install PostgreSQL"))?;
    ensure!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
