//! Runs the store's tests on a real PostgreSQL, and then the tests that only it needs.

use anyhow::Result;
use scratch_postgres::{Server, UNDER_TEST};
use xshell::{Shell, cmd};

pub(crate) fn run(shell: &Shell) -> Result<()> {
    let server = Server::new(&["fsync = off"])?;
    // With `--workspace`, these are the programs that `cargo test --workspace` has built.
    cmd!(shell, "cargo test --workspace --test store --test ui")
        .env(UNDER_TEST, server.admin_url())
        .run()?;
    drop(server);
    Ok(cmd!(shell, "cargo test --workspace --test cli -- --ignored postgres::").run()?)
}
