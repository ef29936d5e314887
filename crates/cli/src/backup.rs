//! `backup` and `restore`.

use std::path::PathBuf;

use ctxseal_store::{Restored, RestoredLog, Store};

use crate::{
    app::App,
    erase::totals,
    error::Result,
    output::{self, Report, count},
    progress,
};

/// Copy the store, even while it is in use
///
/// The copy is itself a store's folder. No later erasure reaches it, so bring it back with `restore`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal backup /backups/2026-03-01")]
pub(crate) struct Backup {
    /// A folder that holds no store, outside the store's own
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Backup {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let backup = progress::during("copying", || store.backup(&self.folder))?;
        let key_file = store.log_key_file()?;
        app.report(&backup, |report| {
            let episodes = count(backup.episodes, "episode", "episodes");
            report.field("backed up", format_args!("{episodes}, to {}", self.folder.display()));
            let key = if backup.log_key_included {
                "included: whoever holds this backup can sign as the log".into()
            } else {
                format!("not included; keep a copy of {} yourself", key_file.display())
            };
            report.field("log key", key);
        })
    }
}

/// Fill an empty --store from a backup, erasing again what was erased since
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal restore /backups/2026-03-01 --log /srv/www/log")]
#[command(group = clap::ArgGroup::new("which_log").required(true).args(["log", "new_log"]))]
pub(crate) struct Restore {
    /// The folder that `backup` wrote
    backup: PathBuf,
    /// The folder of the latest `log export`, to catch up with and carry on
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Start a new log instead. What was erased after the backup comes back
    #[arg(long)]
    new_log: bool,
}

impl Restore {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let log = self.log.as_deref().map_or(RestoredLog::New, RestoredLog::Exported);
        let restored =
            progress::during("restoring", || Store::restore(&self.backup, &app.store, log))?;
        if self.new_log {
            output::note(
                "warning: content that was erased after this backup may be back; erase it again. \
                 The log has a new origin and key: give `log key` to its witnesses and auditors",
            );
        }
        if !restored.can_sign {
            output::note("warning: the log's private key is absent, so this store cannot sign yet");
        }
        app.report(&restored, |report| describe(&restored, report))
    }
}

fn describe(restored: &Restored, report: &mut Report) {
    report.field("restored", count(restored.episodes, "episode", "episodes"));
    if restored.leaves_caught_up > 0 {
        report.field("caught up", count(restored.leaves_caught_up, "leaf", "leaves"));
        report.field("erased again", totals(&restored.redone));
    }
    for name in &restored.holds_released {
        report.field("hold released", name);
    }
    for id in &restored.lost_episodes {
        report.field("lost episode", id);
    }
    let retention = restored.retention.map_or_else(|| "''".into(), |age| format!("'{age}'"));
    report.line("Erasure by age is off, because holds placed since the backup are lost.");
    report.line(format_args!("Place them again, then run: ctxseal config retention {retention}"));
}
