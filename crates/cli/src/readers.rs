//! `readers`.

use serde_json::json;

use crate::{app::App, error::Result, output::count, selectors::Selectors};

/// List who opened, searched or exported which episode in the web interface
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal readers --label ticket=4711")]
pub(crate) struct Readers {
    /// Only what was read under this name
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    #[command(flatten)]
    selectors: Selectors,
}

impl Readers {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let store = app.store()?;
        let accesses = store.accesses(&self.selectors.in_store(&store)?, self.by.as_deref())?;
        app.report(&json!({"accesses": accesses}), |report| {
            if !accesses.is_empty() {
                report.heading(&["TIME", "BY", "ACTION", "EPISODE"]);
            }
            for access in &accesses {
                report.row(&[&access.at, &access.by, &access.action, &access.episode_id]);
            }
            report.line(count(accesses.len(), "access", "accesses"));
        })
    }
}
