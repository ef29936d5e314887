//! A store in PostgreSQL. Each test starts a server of its own, so `cargo xtask postgres` runs them.

mod commands;
mod connecting;
mod erasure;
mod hosts;
mod libpq;
mod outages;

use ctxseal_store::{Location, Store};
use scratch_postgres::{Database, Server};

use crate::sandbox::Sandbox;

/// A sandbox whose store is a database, with its keys in the folder `keys`.
struct Site {
    sandbox: Sandbox,
    database: Database,
    server: Server,
}

impl Site {
    fn new(settings: &[&str]) -> Self {
        // A killed server loses nothing that the kernel has.
        let server = Server::new(&[&["fsync = off"], settings].concat()).unwrap();
        let database = Database::on(&server.admin_url()).unwrap();
        let sandbox =
            Sandbox::new().with("CTXSEAL_STORE", &database.url()).with("CTXSEAL_KEYS", "keys");
        Self { sandbox, database, server }
    }

    fn store(&self) -> Store {
        let location = Location::from(self.database.url()).with_keys(self.sandbox.path("keys"));
        Store::open(location).unwrap()
    }
}

/// Exports the log and verifies it as an auditor would. Gives its size.
fn verified_log_size(sandbox: &Sandbox) -> u64 {
    sandbox.write("policy.txt", format!("log {}\nquorum none\n", sandbox.ok("log key").trim()));
    sandbox.ok("log export log");
    sandbox.ok("log verify log --policy policy.txt");
    sandbox.read("log/checkpoint").lines().nth(1).unwrap().parse().unwrap()
}
