//! `ctxseal serve` under 16 senders on loopback, against `record` of the same spans and against 0.1.0.

use std::fs;

use anyhow::{Context, Result, ensure};
use benches::{
    Target::{Faster, Within},
    compare_memory,
    listening::Server,
    median,
    process::Lab,
    row, wanted,
};
use ctxseal_store::{Location, Store};

use crate::spans::{self, CONVERSATIONS, SPANS};

/// Starts a server that holds one round's conversations open, on the store that the `store` flags name.
pub(crate) fn start(lab: &Lab, store: &str) -> Result<Server> {
    let serve = format!("{store} serve --listen 127.0.0.1:0 --max-conversations {CONVERSATIONS}");
    Server::start(&mut lab.command(&serve))
}

pub(crate) fn require_replies(location: impl Into<Location>, expected: usize) -> Result<()> {
    let replies: u64 =
        Store::open_existing(location)?.episodes()?.iter().map(|episode| episode.messages).sum();
    ensure!(replies == expected as u64, "{replies} replies are on record, and not {expected}");
    Ok(())
}

/// What one round cost a server on a new store.
#[derive(Default)]
struct Rounds {
    seconds: Vec<f64>,
    cpu: Vec<f64>,
    waits: Vec<f64>,
}

impl Rounds {
    fn add(&mut self, lab: &Lab, requests: &[String]) -> Result<()> {
        let server = start(lab, "--store .ctxseal")?;
        let (seconds, waits) = spans::send(&server.url, requests)?;
        self.seconds.push(seconds);
        self.cpu.push(server.cpu()?);
        self.waits.extend(waits);
        drop(server);
        require_replies(lab.path(".ctxseal"), SPANS)?;
        Ok(fs::remove_dir_all(lab.path(".ctxseal"))?)
    }

    /// The median seconds, and how a row shows them.
    fn summary(mut self) -> Result<(f64, String)> {
        self.waits.sort_by(f64::total_cmp);
        let (seconds, cpu) = median(self.seconds).zip(median(self.cpu)).context("no samples")?;
        let wait = self.waits[self.waits.len() * 99 / 100] * 1000.0;
        let rate = SPANS as f64 / seconds;
        let each = cpu * 1e6 / SPANS as f64;
        Ok((
            seconds,
            format!("{rate:.0} spans/s ({each:.0} µs CPU each); 99% wait under {wait:.0} ms"),
        ))
    }
}

fn speed(lab: &Lab) -> Result<()> {
    const WORK: &str = "`serve` on SQLite, 16 senders on the same cores, 10,000 conversations open";
    if !wanted(WORK) {
        return Ok(());
    }
    let requests = spans::round(0);
    lab.write("spans.jsonl", requests.iter().cloned())?;
    let released = Lab::of_baseline()?;
    let mut from_file = Vec::new();
    let mut ours = Rounds::default();
    let mut theirs = Rounds::default();
    for _ in 0..3 {
        from_file.push(lab.ctxseal("record spans.jsonl")?.seconds);
        fs::remove_dir_all(lab.path(".ctxseal"))?;
        ours.add(lab, &requests)?;
        if let Some(released) = &released {
            theirs.add(released, &requests)?;
        }
    }
    let (seconds, shown) = ours.summary()?;
    let from_file = median(from_file).context("no samples")?;
    let against = format!("`record` of the same spans: {:.0}/s", SPANS as f64 / from_file);
    row(WORK, &shown, &against, seconds / from_file, Within(2.0));
    if released.is_some() {
        let (before, shown_before) = theirs.summary()?;
        row(WORK, &shown, &format!("0.1.0: {shown_before}"), seconds / before, Faster(1.5));
    }
    Ok(())
}

fn memory(lab: &Lab) -> Result<()> {
    const WORK: &str = "Peak memory of `serve` after 300,000 spans";
    if !wanted(WORK) {
        return Ok(());
    }
    let server = start(lab, "--store .ctxseal")?;
    let round = |number| {
        spans::send(&server.url, &spans::round(number)).and_then(|_| server.peak_mebibytes())
    };
    let peaks = (0..10).map(round).collect::<Result<Vec<_>>>()?;
    require_replies(lab.path(".ctxseal"), 10 * SPANS)?;
    compare_memory(WORK, peaks[9], "after 30,000", peaks[0], Within(1.25));
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let Some(lab) = Lab::from_env()? else { return Ok(()) };
    speed(&lab)?;
    memory(&lab)
}
