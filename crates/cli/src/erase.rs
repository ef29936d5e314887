//! `erase`.

use std::collections::BTreeSet;

use anyhow::Result;
use ctxseal_store::{Erasure, Kind};

use crate::{app::App, output::count, progress};

/// Destroy the content and salts of entries and messages, leaving tombstones and every root as it was
///
/// The authority, request and name go on the tombstones for good, so keep personal data out of
/// them. Backups and proofs already handed out are beyond reach.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal erase 9c41 --authority GDPR-Art17 --request dsr-7 --by privacy-desk"
)]
pub(crate) struct Erase {
    /// The entries and messages; all or none are erased
    #[arg(required = true, value_name = "ID")]
    entries: Vec<String>,
    /// The obligation invoked, such as GDPR-Art17
    #[arg(long)]
    authority: String,
    /// The request's identifier
    #[arg(long)]
    request: String,
    /// Who erases
    #[arg(long, value_name = "WHO")]
    by: String,
    /// Destroy each entry's source_ref too, which may itself be personal
    #[arg(long)]
    forget_source: bool,
}

impl Erase {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let entries: BTreeSet<_> = self
            .entries
            .iter()
            .map(|entry| store.resolve(Kind::Turn, entry))
            .collect::<Result<_, _>>()?;
        let entries = Vec::from_iter(entries);
        let erasure = Erasure::under(&self.authority)
            .request(&self.request)
            .by(&self.by)
            .forget_source(self.forget_source);
        let done = progress::during("erasing", || store.erase(&entries, &erasure))?;
        app.report(&done, |report| {
            report.row(&[&"erased", &count(done.erased.len(), "entry", "entries")]);
            if !done.messages.is_empty() {
                report.row(&[&"and", &count(done.messages.len(), "message", "messages")]);
            }
            let erased = done.erased.len() + done.messages.len();
            if erased < entries.len() {
                report.row(&[&"had no content left", &(entries.len() - erased)]);
            }
            if self.forget_source {
                report.row(&[&"sources forgotten", &done.sources_forgotten.len()]);
            }
        })
    }
}
