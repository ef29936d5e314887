//! Runs the benchmarks that are named, or all. They are one program, so that it is linked only once.

mod calls;
mod canonical;
mod episode;
mod hosts;
mod labels;
mod links;
mod log;
mod migration;
mod pages;
mod postgres;
mod privacy;
mod proxy;
mod receiver;
mod record;
mod room;
mod server;
mod snapshot;
mod spans;
mod stores;
mod trees;
mod ui;
mod values;
mod verify;

use anyhow::{Context, Result};

type Benchmark = (&'static str, fn() -> Result<()>);

const ALL: &[Benchmark] = &[
    ("verify", verify::run),
    ("episode", episode::run),
    ("stores", stores::run),
    ("values", values::run),
    ("record", record::run),
    ("room", room::run),
    ("calls", calls::run),
    ("migration", migration::run),
    ("trees", trees::run),
    ("canonical", canonical::run),
    ("snapshot", snapshot::run),
    ("links", links::run),
    ("labels", labels::run),
    ("log", log::run),
    ("privacy", privacy::run),
    ("server", server::run),
    ("receiver", receiver::run),
    ("proxy", proxy::run),
    ("postgres", postgres::run),
    ("hosts", hosts::run),
    ("pages", pages::run),
    ("ui", ui::run),
];

fn main() -> Result<()> {
    // `cargo bench` adds this flag, and `cargo test --benches` does not.
    let mut names = Vec::from_iter(std::env::args().skip(1));
    if names.pop_if(|last| last == "--bench").is_none() {
        return Ok(());
    }
    let all = Vec::from_iter(ALL.iter().map(|(name, _)| *name));
    let named = |wanted: &String| {
        let found = ALL.iter().find(|(name, _)| name == wanted).copied();
        found.with_context(|| format!("no benchmark {wanted}; choose among {}", all.join(", ")))
    };
    let chosen: Vec<_> = names.iter().map(named).collect::<Result<_>>()?;
    let chosen = if chosen.is_empty() { ALL } else { &chosen };
    chosen.iter().try_for_each(|(name, run)| run().context(*name))
}
