//! Runs the benchmarks, and gathers their rows into the table of `docs/performance.md`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{tools, web};

const ALL: &[&str] = &[
    "verify",
    "episode",
    "stores",
    "values",
    "record",
    "ledger",
    "merge",
    "trees",
    "canonical",
    "snapshot",
    "links",
    "labels",
    "log",
    "privacy",
    "server",
    "receiver",
    "pages",
];

pub(crate) fn run(shell: &Shell, chosen: &[String]) -> Result<()> {
    let (python, ctxseal) = (tools::python(shell)?, tools::ctxseal(shell, "release")?);
    let names =
        if chosen.is_empty() { ALL.to_vec() } else { chosen.iter().map(String::as_str).collect() };
    println!("| Work | ctxseal | Against | Ratio | Target |\n|---|---|---|---|---|");
    for name in names {
        let bench = cmd!(shell, "cargo bench --quiet --package benches --bench {name}");
        let bench = bench.envs(
            (name == "pages")
                .then(|| web::build(shell))
                .transpose()?
                .map(|page| ("CTXSEAL_WEB", page)),
        );
        let output = bench.env("CTXSEAL", &ctxseal).env("CTXSEAL_PYTHON", &python).read()?;
        output.lines().filter(|line| line.starts_with('|')).for_each(|row| println!("{row}"));
    }
    Ok(())
}
