//! The `ctxseal` command: arguments in, reports out. Every rule lives in the libraries.
#![forbid(unsafe_code)]

mod add;
mod app;
mod arp;
mod attested;
mod backup;
mod browse;
mod check;

mod context;
mod erase;
mod erasures;
mod error;
mod evidence;
mod find;
mod group;
mod help;
mod hold;
mod input;
mod keys;
mod label;
mod link;
mod list;
mod log;
mod manual;
mod master_keys;
mod options;
mod output;
mod output_file;
mod progress;
mod protocol;
mod prove;
mod read;
mod readers;
mod record;
mod report;

mod run;
mod seal;
mod selectors;
mod serve;
mod settings;

mod trusted;
mod turns;
mod ui;
mod verify;
mod witness;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use app::App;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use ctxseal_store::Location;
use error::{Result, Status};

/// Prove what an AI agent was given
#[derive(Parser)]
#[command(
    name = "ctxseal",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  ctxseal record conversation.json --seal declared_only

A file named - is standard input. A stored id may be shortened to a unique prefix.
Exit status: 0 done or verified; 1 failed verification, or refused by a protocol rule; 2 could not run."
)]
struct Cli {
    /// The store's folder or postgres:// URL, created by `init` or the first write
    #[arg(
        long,
        global = true,
        env = "CTXSEAL_STORE",
        hide_env_values = true,
        default_value = ".ctxseal",
        value_name = "DIR",
        display_order = 100
    )]
    store: PathBuf,
    /// The folder of keys, for a store in PostgreSQL
    #[arg(long = "keys", global = true, env = "CTXSEAL_KEYS", value_name = "DIR")]
    #[arg(display_order = 100)]
    key_folder: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(settings::Init),
    Config(settings::Config),
    ResetClock(settings::ResetClock),
    Run(run::Run),
    Record(record::Record),
    Serve(serve::Serve),
    Add(add::Add),
    Seal(seal::Seal),
    Label(label::Label),
    List(list::List),
    Read(read::Read),
    Context(context::Context),
    Show(browse::Show),
    Cat(browse::Cat),
    Find(find::Find),
    Ui(ui::Ui),
    Evidence(evidence::Evidence),
    Export(prove::Export),
    Prove(prove::Prove),
    Erase(erase::Erase),
    Erasures(erasures::Erasures),
    Readers(readers::Readers),
    #[command(subcommand)]
    Hold(hold::Hold),
    Backup(backup::Backup),
    Restore(backup::Restore),
    #[command(subcommand)]
    Keys(master_keys::Keys),
    Verify(verify::Verify),
    Witness(witness::Witness),
    Report(report::Report),
    Check(check::Check),
    #[command(subcommand)]
    Log(log::Log),
    #[command(subcommand)]
    Link(link::Link),
    #[command(subcommand)]
    Group(group::Group),
    #[command(subcommand)]
    Arp(arp::Arp),
    #[command(subcommand)]
    Attested(attested::Attested),
    Chain(protocol::Chain),
    Sign(protocol::Sign),
    Ledger(protocol::Ledger),
    Keygen(keys::Keygen),
    Completions(manual::Completions),
    Manual(manual::Manual),
}

impl Command {
    fn run(self, app: &App) -> Result<Status> {
        match self {
            Self::Verify(command) => return command.run(app),
            Self::Witness(command) => return command.run(app),
            Self::Report(command) => return command.run(app),
            Self::Erase(command) => return command.run(app),
            Self::Keys(command) => return command.run(app),
            Self::Check(command) => return command.run(app),
            Self::Log(command) => return command.run(app),
            Self::Arp(command) => return command.run(app),
            Self::Attested(command) => return command.run(app),
            Self::Chain(command) => command.run(app),
            Self::Sign(command) => command.run(app),
            Self::Ledger(command) => command.run(app),
            Self::Keygen(command) => command.run(app),
            Self::Completions(command) => command.run(Cli::command()),
            Self::Manual(command) => command.run(Cli::command()),
            Self::Init(command) => command.run(app),
            Self::Config(command) => command.run(app),
            Self::ResetClock(command) => command.run(app),
            Self::Label(command) => command.run(app),
            Self::Read(command) => command.run(app),
            Self::Context(command) => command.run(app),
            Self::Run(command) => command.run(app),
            Self::Record(command) => command.run(app),
            Self::Serve(command) => command.run(app),
            Self::Add(command) => command.run(app),
            Self::Seal(command) => command.run(app),
            Self::List(command) => command.run(app),
            Self::Show(command) => command.run(app),
            Self::Cat(command) => command.run(app),
            Self::Find(command) => command.run(app),
            Self::Ui(command) => command.run(app),
            Self::Evidence(command) => command.run(app),
            Self::Export(command) => command.run(app),
            Self::Prove(command) => command.run(app),
            Self::Erasures(command) => command.run(app),
            Self::Readers(command) => command.run(app),
            Self::Hold(command) => command.run(app),
            Self::Backup(command) => command.run(app),
            Self::Restore(command) => command.run(app),
            Self::Link(command) => command.run(app),
            Self::Group(command) => command.run(app),
        }
        .map(|()| Status::Done)
    }
}

/// Recording makes many small allocations, and is about a fifth faster with this than with the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let matches = help::grouped_by_job(Cli::command()).try_get_matches();
    let parsed = matches.and_then(|matches| Cli::from_arg_matches(&matches));
    let Cli { store, key_folder, json, command } = parsed.unwrap_or_else(|error| {
        // clap quotes a wrong argument as it is.
        let steers = |word: OsString| word.to_string_lossy().contains(encoding::is_steering);
        let is_unsafe = std::env::args_os().any(steers) || output::urls_given().next().is_some();
        if is_unsafe && error.use_stderr() {
            for line in error.to_string().lines() {
                output::note(line);
            }
            std::process::exit(error.exit_code());
        }
        error.exit()
    });
    let mut store = Location::from(store).with_progress(progress::migrating);
    if let Some(folder) = key_folder {
        store = store.with_keys(folder);
    }
    if let Some(folder) = store.folder() {
        output_file::protect(&folder.join("ctxseal.db"));
    }
    let status = command.run(&App { store, json }).unwrap_or_else(|error| {
        output::note(format_args!("error: {error}"));
        error.status
    });
    ExitCode::from(status as u8)
}
