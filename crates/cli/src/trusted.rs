//! The files that say whom a verifier trusts: policies, checkpoints, exported logs and authorities' roots.

use std::path::Path;

use ctxseal_store::{Period, read_log_file};
use ctxseal_verifier::{ExportedLog, Policy, TimeRoots, tlog::Checkpoint};

use crate::{
    error::{About, Result},
    input::Input,
    output_file, progress,
};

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
            file.named(|file| {
                let bytes = file.source()?.into_bytes()?;
                Ok(roots.add(&bytes).map_err(|error| error.to_string())?)
            })?;
        }
        Ok(roots)
    }
}

pub(crate) fn policy(file: &Input) -> Result<Policy> {
    file.named(|file| Ok(file.text()?.parse()?))
}

pub(crate) fn checkpoint(file: &Input) -> Result<Checkpoint> {
    if file.length().is_none() && file.to_string().parse::<Period>().is_ok() {
        let advice = "here --since takes a checkpoint's file; `log verify --from` takes a date";
        return Err(advice).about(file);
    }
    file.named(|file| Ok(Checkpoint::from_saved(&file.text()?)?))
}

pub(crate) fn exported(folder: &Path) -> Result<ExportedLog> {
    output_file::protect(folder);
    let read = || ExportedLog::read(|path: &str| read_log_file(folder, path));
    progress::during("reading the log", read).about(folder.display())
}
