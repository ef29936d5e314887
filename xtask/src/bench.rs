//! Runs the benchmarks, and gathers their rows into the tables of `docs/performance.md`.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{tools, web};

pub(crate) fn run(shell: &Shell, chosen: &[String]) -> Result<()> {
    // One package alone would resolve other features than the command did, and build all again.
    let mut bench: Command =
        cmd!(shell, "cargo bench --quiet --workspace --bench rows -- {chosen...}").into();
    bench.env("CTXSEAL", tools::ctxseal(shell, "release")?);
    bench.env("CTXSEAL_PYTHON", tools::python(shell)?);
    if chosen.is_empty() || chosen.iter().any(|name| name == "pages") {
        bench.env("CTXSEAL_WEB", web::build(shell)?);
    }
    let (mut bench, mut missed) = (bench.stdout(Stdio::piped()).spawn()?, 0);
    println!("| Work | ctxseal | Against | Ratio | Target |\n|---|---|---|---|---|");
    for line in BufReader::new(bench.stdout.take().context("no output")?).lines() {
        let line = line?;
        if line.starts_with('|') {
            missed += usize::from(line.contains("**missed**"));
            println!("{line}");
        }
    }
    ensure!(bench.wait()?.success(), "a benchmark failed");
    eprintln!("targets missed: {missed}");
    Ok(())
}
