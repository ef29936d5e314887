//! `log`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use ctxseal_store::{NotCosigned, Store, read_log_file};
use ctxseal_verifier::{ExportedLog, LogVerdict, Policy, tlog::Checkpoint, verify_log};
use serde_json::json;

use crate::{
    app::{App, Status},
    input::Input,
    keys,
    output::{self, Report, count},
    progress, verify,
};

/// Publish, cosign and audit the store's transparency log of seals and erasures
#[derive(clap::Subcommand)]
pub(crate) enum Log {
    /// Print the key that verifies the log, for a policy's `log` line and for witnesses
    #[command(
        after_help = "Example:\n  printf 'log %s\\nquorum none\\n' \"$(ctxseal log key)\" > policy.txt"
    )]
    Key,
    /// Print a signed checkpoint, which vouches for every seal and erasure so far
    #[command(after_help = "Example:\n  ctxseal log checkpoint > q1.checkpoint")]
    Checkpoint(Extent),
    /// Write the log as static tiles, which any web server can publish
    ///
    /// It holds only ids and hashes. Run it again to add what is new.
    #[command(after_help = "Example:\n  ctxseal log export /var/www/log")]
    Export {
        /// The folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        extent: Extent,
    },
    /// Have the witnesses of the log_policy setting cosign the log
    #[command(
        after_help = "Example:\n  ctxseal config log_policy policy.txt\n  ctxseal log cosign"
    )]
    Cosign {
        /// How long to wait for each answer
        #[arg(long, value_name = "AGE", default_value = "10s", value_parser = humantime::parse_duration)]
        timeout: Duration,
    },
    /// Audit an exported log, offline and with no store, and list what was sealed and erased
    #[command(
        after_help = "Example:\n  ctxseal log verify log --policy policy.txt --since q1.checkpoint"
    )]
    Verify {
        /// The folder that `log export` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The log's key and the witnesses that you trust, as a tlog-policy
        #[arg(long, value_name = "FILE")]
        policy: Input,
        /// A checkpoint that you kept, which the log must extend; only what came after it is listed
        #[arg(long, value_name = "CHECKPOINT")]
        since: Option<Input>,
    },
}

/// How much of the log.
#[derive(clap::Args)]
pub(crate) struct Extent {
    /// Stop at the newest checkpoint that a quorum of witnesses cosigned
    #[arg(long)]
    cosigned: bool,
}

impl Extent {
    fn checkpoint(&self, store: &mut Store) -> Result<Checkpoint> {
        let cosigned = store.cosigned_checkpoint();
        if self.cosigned {
            return cosigned?.context(
                "no checkpoint has a quorum of cosignatures yet; run `ctxseal log cosign`",
            );
        }
        let checkpoint = store.log_checkpoint()?;
        // Signing needs no policy, so one that cannot be read only shows no quorum.
        let has_quorum = cosigned.is_ok_and(|cosigned| cosigned.as_ref() == Some(&checkpoint));
        if store.settings()?.log_policy.is_some() && !has_quorum {
            output::note(
                "note: this checkpoint has no quorum; run `ctxseal log cosign`, or add --cosigned",
            );
        }
        Ok(checkpoint)
    }
}

pub(crate) fn policy(file: &Input) -> Result<Policy> {
    file.named(|file| Ok(file.text()?.parse()?))
}

pub(crate) fn checkpoint(file: &Input) -> Result<Checkpoint> {
    file.named(|file| Ok(Checkpoint::from_saved(&file.text()?)?))
}

pub(crate) fn exported(folder: &Path) -> Result<ExportedLog> {
    output::protect(folder);
    let read = || ExportedLog::read(|path: &str| read_log_file(folder, path));
    progress::during("reading the log", read).with_context(|| folder.display().to_string())
}

impl Log {
    pub(crate) fn run(self, app: &App) -> Result<Status> {
        match self {
            Self::Key => {
                let key = app.store()?.log_key()?;
                let fingerprint = keys::fingerprint(key.public());
                let json = json!({"key": key, "origin": key.name(), "fingerprint": fingerprint});
                app.report(&json, |report| report.line(&key))?;
            }
            Self::Checkpoint(extent) => {
                let checkpoint = extent.checkpoint(&mut app.store()?)?;
                app.report(&described(&checkpoint), |report| {
                    checkpoint.to_string().lines().for_each(|line| report.line(line));
                })?;
            }
            Self::Export { folder, extent } => {
                let mut store = app.store()?;
                let checkpoint = extent.checkpoint(&mut store)?;
                let done = progress::during("exporting", || store.export_log(&checkpoint, &folder))
                    .with_context(|| folder.display().to_string())?;
                let (leaves, new) =
                    (count(done.size, "leaf", "leaves"), done.size - done.previous_size);
                app.report(&done, |report| {
                    report.line(format_args!("{} holds {leaves}, {new} new", folder.display()))
                })?;
            }
            Self::Cosign { timeout } => return cosign(app, timeout),
            Self::Verify { folder, policy: policy_file, since } => {
                let (policy, since) =
                    (policy(&policy_file)?, since.as_ref().map(checkpoint).transpose()?);
                let verify = || {
                    verify_log(|path: &str| read_log_file(&folder, path), &policy, since.as_ref())
                };
                let verdict = progress::during("verifying", verify)
                    .with_context(|| folder.display().to_string())?;
                return show(app, &folder, &verdict);
            }
        }
        Ok(Status::Done)
    }
}

fn described(checkpoint: &Checkpoint) -> serde_json::Value {
    let head = checkpoint.head();
    json!({"checkpoint": checkpoint, "origin": checkpoint.origin(), "size": head.size, "root": head.root})
}

fn cosign(app: &App, timeout: Duration) -> Result<Status> {
    let (mut store, client) = (app.store()?, ctxseal_http::client(timeout));
    let done = progress::during("cosigning", || {
        store.cosign(|url, body| ctxseal_http::post(&client, url, body))
    })?;
    let failures = || done.answers.iter().map(|answer| answer.failure.as_ref());
    let status = if done.is_ok() {
        Status::Done
    } else if failures().all(|failure| matches!(failure, Some(NotCosigned::Unreachable(_)))) {
        Status::CouldNotRun
    } else {
        Status::Refused
    };
    let mut json = described(&done.checkpoint);
    (json["ok"], json["has_quorum"]) = (done.is_ok().into(), done.has_quorum.into());
    json["witnesses"] = (done.answers.iter().zip(failures()))
        .map(|(answer, failure)| {
            let error = failure.map(ToString::to_string);
            json!({"name": answer.key.name(), "key": answer.key, "cosigned": error.is_none(), "error": error})
        })
        .collect();
    app.report(&json, |report| {
        let quorum = if done.has_quorum { "has a quorum" } else { "has NO quorum" };
        let leaves = count(done.checkpoint.head().size, "leaf", "leaves");
        report.line(format_args!("The checkpoint of {leaves} {quorum}."));
        for answer in &done.answers {
            match &answer.failure {
                None => report.row(&[&"  cosigned", &answer.key.name()]),
                Some(failure) => {
                    report.row(&[&"  FAILED", &format_args!("{}: {failure}", answer.key.name())])
                }
            }
        }
    })?;
    Ok(status)
}

fn show(app: &App, folder: &Path, verdict: &LogVerdict) -> Result<Status> {
    app.report(verdict, |report| describe(folder, verdict, report))?;
    if !app.json {
        // These can run to millions, so they are not held to be aligned.
        output::Output::default().write(false, |out| {
            for leaf in &verdict.sealed {
                writeln!(out, "sealed     {}", leaf.episode_id)?;
            }
            for (label, leaves) in
                [("erased   ", &verdict.erased), ("forgotten", &verdict.forgotten)]
            {
                for leaf in leaves {
                    writeln!(out, "{label}  {}  {}", leaf.episode_id, leaf.erased_id)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(Status::refused_if(!verdict.ok))
}

fn describe(folder: &Path, verdict: &LogVerdict, report: &mut Report) {
    report.line(format_args!(
        "{}: {}",
        folder.display(),
        if verdict.ok { "verified" } else { "FAILED" }
    ));
    for (label, findings) in [
        ("  FAILED", &verdict.failures),
        ("  checked", &verdict.checks),
        ("  not checked", &verdict.not_checked),
    ] {
        findings.iter().for_each(|finding| report.row(&[&label, &finding.message]));
    }
    verify::list_keys(&verdict.vouchers, report);
    if let (true, Some(size)) = (verdict.ok, verdict.size) {
        let (sealed, erased) = (verdict.sealed.len(), verdict.erased.len());
        let since = verdict.since.map_or_else(String::new, |since| format!(" since leaf {since}"));
        report.row(&[
            &"  leaves",
            &format_args!("{size}: {sealed} sealed and {erased} erased{since}"),
        ]);
    }
}
