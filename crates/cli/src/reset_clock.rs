//! `reset-clock`.

use anyhow::Result;
use serde_json::json;

use crate::{app::App, link::Actor};

/// Set the store's clock back to this machine's, after a write was dated to the future
///
/// No record changes. Each audit chain that is ahead gains a record of the reset.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal reset-clock --by ops")]
pub(crate) struct ResetClock {
    #[command(flatten)]
    actor: Actor,
}

impl ResetClock {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let from = app.store()?.reset_clock(&self.actor.by)?;
        app.report(&json!({"reset_from": from}), |report| match from {
            Some(from) => report.line(format_args!("The store's clock was set back from {from}.")),
            None => report.line("The store's clock is not ahead; nothing was changed."),
        })
    }
}
