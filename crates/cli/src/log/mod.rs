//! `log`.

mod audit;
mod stamp;

use std::{path::PathBuf, time::Duration};

use ctxseal_store::{NotCosigned, Store};
use ctxseal_verifier::tlog::Checkpoint;
use serde_json::json;

use crate::{
    app::App,
    error::{About, Result, Status},
    keys,
    output::{self, count},
    progress,
};

/// Publish, stamp, cosign and audit the store's transparency log of seals and erasures
#[derive(clap::Subcommand)]
pub(crate) enum Log {
    /// Print the key that verifies the log, for a policy's `log` line and for the log's witnesses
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
    Stamp(stamp::Stamp),
    /// Have the log's witnesses, which the log_policy setting names, cosign the whole log
    ///
    /// These are services that watch the log. To have a person sign one episode, see `ctxseal witness`.
    #[command(
        after_help = "Example:\n  ctxseal config log_policy policy.txt\n  ctxseal log cosign"
    )]
    Cosign {
        /// How long to wait for each answer
        #[arg(long, value_name = "AGE", default_value = "10s", value_parser = humantime::parse_duration)]
        timeout: Duration,
    },
    Verify(audit::Audit),
}

/// How much of the log.
#[derive(clap::Args)]
pub(crate) struct Extent {
    /// Stop at the newest checkpoint that a quorum of the log's witnesses cosigned
    #[arg(long)]
    cosigned: bool,
}

impl Extent {
    fn checkpoint(&self, store: &mut Store) -> Result<Checkpoint> {
        let cosigned = store.cosigned_checkpoint();
        if self.cosigned {
            let advice = "no checkpoint has a quorum of cosignatures yet; run `ctxseal log cosign`";
            return Ok(cosigned?.ok_or(advice)?);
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
                    for line in checkpoint.to_string().lines() {
                        report.line(line);
                    }
                })?;
            }
            Self::Export { folder, extent } => {
                let mut store = app.store()?;
                let checkpoint = extent.checkpoint(&mut store)?;
                let done = progress::during("exporting", || store.export_log(&checkpoint, &folder))
                    .about(folder.display())?;
                let leaves = count(done.size, "leaf", "leaves");
                let new = done.size - done.previous_size;
                app.report(&done, |report| {
                    report.line(format_args!("{} holds {leaves}, {new} new", folder.display()))
                })?;
            }
            Self::Stamp(stamp) => stamp.run(app)?,
            Self::Cosign { timeout } => return cosign(app, timeout),
            Self::Verify(audit) => return audit.run(app),
        }
        Ok(Status::Done)
    }
}

fn described(checkpoint: &Checkpoint) -> serde_json::Value {
    let head = checkpoint.head();
    json!({"checkpoint": checkpoint, "origin": checkpoint.origin(), "size": head.size, "root": head.root})
}

fn cosign(app: &App, timeout: Duration) -> Result<Status> {
    let mut store = app.store()?;
    let client = ctxseal_http::client(timeout);
    let done = progress::during("cosigning", || {
        store.cosign(|url, body| ctxseal_http::post(&client, url, body))
    })?;
    let mut failures = done.answers.iter().map(|answer| answer.failure.as_ref());
    let status = if done.is_ok() {
        Status::Done
    } else if failures.all(|failure| matches!(failure, Some(NotCosigned::Unreachable(_)))) {
        Status::CouldNotRun
    } else {
        Status::Refused
    };
    let mut json = described(&done.checkpoint);
    json["ok"] = done.is_ok().into();
    json["has_quorum"] = done.has_quorum.into();
    let witnesses = done.answers.iter().map(|answer| {
        let error = answer.failure.as_ref().map(ToString::to_string);
        json!({"name": answer.key.name(), "key": answer.key, "cosigned": error.is_none(), "error": error})
    });
    json["witnesses"] = witnesses.collect();
    app.report(&json, |report| {
        let quorum = if done.has_quorum { "has a quorum" } else { "has NO quorum" };
        let leaves = count(done.checkpoint.head().size, "leaf", "leaves");
        report.line(format_args!("The checkpoint of {leaves} {quorum}."));
        for answer in &done.answers {
            match &answer.failure {
                None => report.field("  cosigned", answer.key.name()),
                Some(failure) => {
                    report.field("  FAILED", format_args!("{}: {failure}", answer.key.name()))
                }
            }
        }
    })?;
    Ok(status)
}
