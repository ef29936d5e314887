//! `check`.

use anyhow::Result;
use serde_json::json;

use crate::{
    app::{App, Status},
    input::Input,
    progress, trusted,
};

/// Verify the whole store again: seals, content, audit chains, erasures and the log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal check")]
pub(crate) struct Check {
    /// A checkpoint that was kept outside the store, which the log must still extend
    #[arg(long = "checkpoint", alias = "since", value_name = "FILE")]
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
            report.row(&[
                &"  episodes",
                &format_args!("{}, of which {} sealed", found.episodes, found.sealed),
            ]);
            if found.sealed < found.episodes {
                report.row(&[
                    &"  not checked",
                    &"the fields of open episodes' entries, which only a seal binds",
                ]);
            }
            report.row(&[
                &"  entries",
                &format_args!(
                    "{}, of which {} hashed again from content",
                    found.entries, found.contents_rehashed
                ),
            ]);
            let messages = format!(
                "{}, of which {} hashed again from their text",
                found.messages, found.messages_rehashed
            );
            report.row(&[&"  messages", &messages]);
            report.row(&[&"  links", &found.links]);
            report.row(&[&"  memberships", &found.memberships]);
            report.row(&[&"  declarations", &found.declarations]);
            report.row(&[&"  audit records", &found.audit_records]);
            report.row(&[&"  ledger entries", &found.ledger_entries]);
            report.row(&[&"  log leaves", &found.log_leaves]);
            if since.is_none() {
                let unchecked =
                    "whether the log itself was rewritten or cut short; give --checkpoint";
                report.row(&[&"  not checked", &unchecked]);
            }
            report.row(&[&"  consistency window", &"zero: every write is synchronous"]);
            for episode_id in &found.lost_episodes {
                report.row(&[&"  lost in a restore", &format_args!("episode {episode_id}")]);
            }
            for failure in &found.failures {
                report.row(&[&"  FAILED", &failure.message]);
            }
        })?;
        Ok(Status::refused_if(!ok))
    }
}
