//! The files that say whom a verifier trusts: policies, checkpoints, exported logs and authorities' roots.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ctxseal_store::{Period, read_log_file};
use ctxseal_verifier::{ExportedLog, Policy, TimeRoots, tlog::Checkpoint};

use crate::{input::Input, output, progress};

#[derive(clap::Args)]
pub(crate) struct TimeRootFiles {
    /// The root certificate of a time-stamping authority that you trust, besides DigiCert, Sigstore and FreeTSA
    #[arg(long = "time-root", value_name = "FILE")]
    time_roots: Vec<Input>,
}

impl TimeRootFiles {
    /// The pinned roots, and these.
    pub(crate) fn read(&self) -> Result<TimeRoots> {
        let mut roots = TimeRoots::pinned().clone();
        for file in &self.time_roots {
            file.named(|file| Ok(roots.add(&file.source()?.into_bytes()?)?))?;
        }
        Ok(roots)
    }
}

pub(crate) fn policy(file: &Input) -> Result<Policy> {
    file.named(|file| Ok(file.text()?.parse()?))
}

pub(crate) fn checkpoint(file: &Input) -> Result<Checkpoint> {
    file.named(|file| {
        ensure!(
            file.length().is_some() || file.to_string().parse::<Period>().is_err(),
            "expected a file that `log checkpoint` wrote, not a date; `log verify --from` takes a date"
        );
        Ok(Checkpoint::from_saved(&file.text()?)?)
    })
}

pub(crate) fn exported(folder: &Path) -> Result<ExportedLog> {
    output::protect(folder);
    let read = || ExportedLog::read(|path: &str| read_log_file(folder, path));
    progress::during("reading the log", read).with_context(|| folder.display().to_string())
}
