//! `check`.

use serde_json::json;

use crate::{
    app::App,
    error::{Result, Status},
    input::Input,
    progress, trusted,
};

/// Verify the whole store again: seals, content, audit chains, erasures and the log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal check")]
pub(crate) struct Check {
    /// A file, not a date: a checkpoint that was kept outside the store, which the log must still extend
    #[arg(long, value_name = "CHECKPOINT")]
    since: Option<Input>,
}

impl Check {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let store = app.store()?;
        let since = self.since.as_ref().map(trusted::checkpoint).transpose()?;
        let found = progress::during("checking", || match &since {
            Some(kept) => store.check_since(kept),
            None => store.check(),
        })?;
        let ok = found.failures.is_empty();
        let mut json = json!(found);
        json["ok"] = ok.into();
        // Queues and indexes are written in the same transaction as their records (ASTP §20 →11.5.2).
        json["consistency_window_seconds"] = 0.into();
        app.report(&json, |report| {
            report.line(if ok { "The store is intact." } else { "The store FAILED its check." });
            report.field(
                "  episodes",
                format!("{}, of which {} sealed", found.episodes, found.sealed),
            );
            if found.sealed < found.episodes {
                let unchecked = "the fields of open episodes' entries, which only a seal binds";
                report.field("  not checked", unchecked);
            }
            for (name, all, rehashed, from) in [
                ("  entries", found.entries, found.contents_rehashed, "content"),
                ("  messages", found.messages, found.messages_rehashed, "their text"),
            ] {
                report.field(name, format!("{all}, of which {rehashed} hashed again from {from}"));
            }
            report.field("  links", found.links);
            report.field("  memberships", found.memberships);
            report.field("  declarations", found.declarations);
            report.field("  audit records", found.audit_records);
            report.field("  ledger entries", found.ledger_entries);
            report.field("  log leaves", found.log_leaves);
            if since.is_none() {
                let unchecked =
                    "whether the log itself was rewritten or cut short; give --since CHECKPOINT";
                report.field("  not checked", unchecked);
            }
            report.field("  consistency window", "zero: every write is synchronous");
            for episode_id in &found.lost_episodes {
                report.field("  lost in a restore", format_args!("episode {episode_id}"));
            }
            for failure in &found.failures {
                report.field("  FAILED", &failure.message);
            }
        })?;
        Ok(Status::refused_if(!ok))
    }
}
