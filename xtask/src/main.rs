//! The one door to the workspace's chores.
#![forbid(unsafe_code)]

mod agents;
mod bench;
mod clients;
mod compute;
mod dist;
mod fixture;
mod layers;
mod package;
#[cfg(unix)]
mod postgres;
mod readme;
mod shared;
mod tools;
mod vectors;
mod web;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

/// The workspace's chores
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Regenerate vectors/ in memory and print a diff; exit 1 on drift
    Vectors {
        /// Update the files instead
        #[arg(long)]
        write: bool,
    },
    /// Run each benchmark beside its yardstick, and print a table of the figures
    Bench(bench::Options),
    /// Run the README's commands as written
    Readme,
    /// Write a wheel, npm packages, an archive and their checksums to target/dist/
    Dist,
    /// Install those, the crates and the git URL outside the checkout, and use each
    Package,
    /// Check that each crate depends only on its own layer and those below
    Layers,
    /// Start PostgreSQL on loopback, and run the store's tests and those of several hosts on it
    #[cfg(unix)]
    Postgres,
    /// Install the Python and npm packages of `interop` ahead of time
    #[command(hide = true)]
    Prepare,
    /// Compare with independent implementations, which are installed under target/
    Interop {
        /// Also run Claude Code, Codex and Gemini CLI through the proxy
        #[arg(long)]
        commands: bool,
        /// The folder of outside material, for real agent runs
        #[arg(long)]
        shared: Option<PathBuf>,
        /// Passed on to pytest
        #[arg(allow_hyphen_values = true)]
        pytest_arguments: Vec<String>,
    },
    /// Answer the requests of xtask/interop
    #[command(hide = true)]
    Compute,
    /// Build target/web/verify.html, the verifier as one web page
    Web,
    /// Open evidence pages, reports and verify.html in Chromium, and in Firefox if it is installed
    Browser {
        /// The folder of outside material, for a real agent run
        #[arg(long)]
        shared: Option<PathBuf>,
        /// Passed on to pytest
        #[arg(allow_hyphen_values = true)]
        pytest_arguments: Vec<String>,
    },
    /// Check against the published seals, vectors and agent runs in a folder of outside material
    Shared {
        /// The folder that holds spec/ and data/
        folder: PathBuf,
        /// Only the checks with this in their name, such as `losses`
        #[arg(long, value_name = "WORD", default_value = "")]
        only: String,
    },
}

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    match Chore::parse() {
        Chore::Vectors { write } => vectors::run(&shell, write),
        Chore::Bench(options) => bench::run(&shell, &options),
        Chore::Readme => readme::run(&shell),
        Chore::Dist => dist::run(&shell).map(drop),
        Chore::Package => package::run(&shell),
        Chore::Compute => compute::run(),
        Chore::Web => web::build(&shell).map(drop),
        Chore::Browser { shared, pytest_arguments } => web::test(&shell, shared, &pytest_arguments),
        #[cfg(unix)]
        Chore::Postgres => postgres::run(&shell),
        Chore::Prepare => {
            agents::install(&shell)?;
            clients::install(&shell, false).map(drop)
        }
        Chore::Layers => layers::run(&shell),
        Chore::Shared { folder, only } => shared::run(&shell, &folder.canonicalize()?, &only),
        Chore::Interop { commands, shared, pytest_arguments } => {
            let python = tools::python(&shell)?;
            let ctxseal = tools::ctxseal(&shell, "dev")?;
            cmd!(shell, "{python} -m ruff check .").run()?;
            cmd!(shell, "{python} -m ruff format --check .").run()?;
            let pytest = cmd!(
                shell,
                "{python} -m pytest -q -p no:cacheprovider xtask/interop {pytest_arguments...}"
            );
            let pytest = pytest.arg("--ignore=xtask/interop/browser");
            let shared = shared.map(std::path::absolute).transpose()?;
            let pytest = pytest.envs(shared.map(|folder| ("CTXSEAL_SHARED", folder)));
            let pytest = pytest.env("CTXSEAL_AGENTS", agents::install(&shell)?);
            let pytest = pytest.env("CTXSEAL_CLIENTS", clients::install(&shell, commands)?);
            let pytest = pytest.env("CTXSEAL_COMMANDS", commands.to_string());
            Ok(pytest.env("CTXSEAL", ctxseal).env("XTASK", std::env::current_exe()?).run()?)
        }
    }
}
