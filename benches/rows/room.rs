//! The size of a store beside the log that it holds: real agent runs, from `--shared`.

use std::{env, fs, path::PathBuf};

use anyhow::Result;
use benches::{Target::Within, process::Lab, row};

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    let Some(shared) = env::var_os("CTXSEAL_SHARED").map(PathBuf::from) else {
        eprintln!("skipped: `room` needs --shared");
        return Ok(());
    };
    let log = fs::read(shared.join("data/agent-runs/airline.jsonl"))?.repeat(10);
    fs::write(lab.path("log.jsonl"), &log)?;
    lab.ctxseal("record log.jsonl --seal all_external")?;
    let store = lab.path(".ctxseal/ctxseal.db").metadata()?.len() as f64 / 1e6;
    let log = log.len() as f64 / 1e6;
    let work = "Room for 1,000 sealed conversations of an airline's agent";
    row(
        work,
        &format!("{store:.1} MB"),
        &format!("their log: {log:.1} MB"),
        store / log,
        Within(1.0),
    );
    Ok(())
}
