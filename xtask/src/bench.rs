//! Runs the benchmarks, and gathers their rows into one table.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{tools, web};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these files of benches/rows/, such as `verify`
    names: Vec<String>,
    /// Only the rows with this in their name, in the files that measure theirs apart
    #[arg(long, value_name = "TEXT")]
    rows: Option<String>,
    /// A release build of ctxseal 0.1.0, for the rows that compare with it or migrate its stores
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The folder of shared material, for the rows that record real logs
    #[arg(long, value_name = "DIR")]
    shared: Option<PathBuf>,
}

pub(crate) fn run(shell: &Shell, options: &Options) -> Result<()> {
    let chosen = &options.names;
    // One package alone would resolve other features than the command did, and build all again.
    let mut bench: Command =
        cmd!(shell, "cargo bench --quiet --workspace --bench rows -- {chosen...}").into();
    bench.env("CTXSEAL", tools::ctxseal(shell, "release")?);
    bench.env("CTXSEAL_PYTHON", tools::python(shell)?);
    bench.envs(options.rows.iter().map(|text| ("CTXSEAL_ROWS", text)));
    for (variable, path) in
        [("CTXSEAL_BASELINE", &options.baseline), ("CTXSEAL_SHARED", &options.shared)]
    {
        if let Some(path) = path {
            bench.env(variable, path.canonicalize()?);
        }
    }
    if chosen.is_empty() || chosen.iter().any(|name| name == "pages") {
        bench.env("CTXSEAL_WEB", web::build(shell)?);
    }
    if chosen.is_empty() || chosen.iter().any(|name| name == "proxy") {
        let folder = shell.current_dir().join("target/litellm");
        let python = tools::python_with(shell, &folder, "benches/litellm.txt")?;
        bench.env("CTXSEAL_LITELLM", python.with_file_name("litellm"));
    }
    let mut bench = bench.stdout(Stdio::piped()).spawn()?;
    let mut missed = 0;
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
