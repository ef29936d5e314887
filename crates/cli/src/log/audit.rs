//! `log verify`.

use std::path::PathBuf;

use ctxseal_store::{Period, read_log_file};
use ctxseal_verifier::{LeafCounts, LogAudit, LogVerdict, verify_log};

use crate::{
    app::App,
    error::{About, Result, Status},
    input::Input,
    output::Report,
    output_file::Output,
    progress,
    trusted::{self, TimeRootFiles},
    verify,
};

/// Audit an exported log, offline and with no store, and count what was sealed and erased on each day
///
/// A seal's day is that of the first time stamp, or quorum of the log's witnesses, that covers it.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ctxseal log verify log --policy policy.txt --from 2026-01-01 --until 2026-03-31
  ctxseal log verify log --policy policy.txt --since q1.checkpoint --ids")]
pub(crate) struct Audit {
    /// The folder that `log export` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The log's key and the log's witnesses that you trust, as a tlog-policy
    #[arg(long, value_name = "FILE")]
    policy: Input,
    /// A file, not a date: a checkpoint that you kept. The log must extend it, and only what is new is counted
    #[arg(long, value_name = "CHECKPOINT")]
    since: Option<Input>,
    /// Count only what is dated at or after this time. A date alone is a whole UTC day
    #[arg(long, value_name = "TIME")]
    from: Option<Period>,
    /// Count only what is dated at or before this time or day
    #[arg(long, value_name = "TIME")]
    until: Option<Period>,
    /// List each id too, as --json does
    #[arg(long)]
    ids: bool,
    #[command(flatten)]
    time_roots: TimeRootFiles,
}

impl Audit {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        let policy = trusted::policy(&self.policy)?;
        let kept = self.since.as_ref().map(trusted::checkpoint).transpose()?;
        let time_roots = self.time_roots.read()?;
        let mut audit = LogAudit::new(&policy);
        audit.time_roots = &time_roots;
        audit.kept = kept.as_ref();
        audit.from = self.from.map(Period::first);
        audit.until = self.until.map(Period::last);
        if audit.until.is_some() && audit.from > audit.until {
            return Err("--from is later than --until".into());
        }

        let verify = || verify_log(|path: &str| read_log_file(&self.folder, path), &audit);
        let verdict = progress::during("verifying", verify).about(self.folder.display())?;
        app.report(&verdict, |report| self.describe(&verdict, report))?;
        if self.ids && !app.json {
            list_ids(&verdict)?;
        }
        Ok(Status::refused_if(!verdict.ok))
    }

    fn describe(&self, verdict: &LogVerdict, report: &mut Report) {
        let outcome = if verdict.ok { "verified" } else { "FAILED" };
        report.line(format_args!("{}: {outcome}", self.folder.display()));
        for (label, findings) in [
            ("  FAILED", &verdict.failures),
            ("  checked", &verdict.checks),
            ("  not checked", &verdict.not_checked),
        ] {
            for finding in findings {
                report.field(label, &finding.message);
            }
        }
        verify::list_keys(&verdict.vouchers, report);
        let Some(size) = verdict.size.filter(|_| verdict.ok) else { return };
        let mut summary =
            format!("{size}: {} sealed and {} erased", verdict.sealed.len(), verdict.erased.len());
        if let Some(since) = verdict.since {
            summary += &format!(" since leaf {since}");
        }
        if let Some(from) = self.from {
            summary += &format!(" from {from}");
        }
        if let Some(until) = self.until {
            summary += &format!(" until {until}");
        }
        report.field("  leaves", summary);
        describe_days(verdict, report);
    }
}

fn describe_days(verdict: &LogVerdict, report: &mut Report) {
    let has_undated = verdict.undated != LeafCounts::default();
    let mut days = Vec::from_iter(verdict.days.iter().map(|(day, counts)| (day.as_str(), counts)));
    if has_undated {
        days.push(("no date", &verdict.undated));
    }
    if !days.is_empty() {
        report.line("");
        report.heading(&["DAY (UTC)", "SEALED", "ERASED", "FORGOTTEN"]);
    }
    for (day, counts) in days {
        report.row(&[&day, &counts.sealed, &counts.erased, &counts.forgotten]);
    }
    if has_undated {
        report.line("No trusted stamp or witness covers those with no date, so they lie in no span of dates.");
    }
}

/// These can run to millions, so they are not held to be aligned.
fn list_ids(verdict: &LogVerdict) -> Result<()> {
    Output::default().write(false, |out| {
        writeln!(out)?;
        let kinds = [
            ("sealed", &verdict.sealed),
            ("erased", &verdict.erased),
            ("forgotten", &verdict.forgotten),
        ];
        for (label, leaves) in kinds {
            for leaf in leaves {
                let erased_id = leaf.erased_id.map(|id| format!("  {id}")).unwrap_or_default();
                writeln!(out, "{label:9}  {}{erased_id}", leaf.episode_id)?;
            }
        }
        Ok(())
    })
}
