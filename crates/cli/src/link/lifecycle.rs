//! `link quarantine`, `resolve`, `observe` and `sweep`.

use std::time::Duration;

use anyhow::Result;
use astp_links::{Resolution, Version};
use ctxseal_store::Kind;

use super::{Actor, Scope, report_link};
use crate::app::{App, one_of};

/// Take a link out of traversal until it is resolved
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal link quarantine 5d1e --reason 'target looks wrong' --ttl 2d"
)]
pub(crate) struct Quarantine {
    /// The link
    link: String,
    /// Why. It goes on the audit chain for good
    #[arg(long)]
    reason: String,
    /// How long until a sweep escalates it, such as 90s, 12h or 7d
    #[arg(long, default_value = "7d", value_parser = humantime::parse_duration)]
    ttl: Duration,
    #[command(flatten)]
    actor: Actor,
}

impl Quarantine {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (mut store, link_id) = app.find(Kind::Link, &self.link)?;
        report_link(
            app,
            &store.change_link(link_id, &self.actor.by, |link, act| {
                link.quarantine(&self.reason, self.ttl, act)
            })?,
        )
    }
}

/// End a link's quarantine, or hand it to a person
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link resolve 5d1e --as CONFIRMED --by reviewer")]
pub(crate) struct Resolve {
    /// The link
    link: String,
    /// CONFIRMED makes it valid, DISSOLVED breaks it, ESCALATED leaves it quarantined
    #[arg(long = "as", value_parser = one_of!(Resolution))]
    resolution: Resolution,
    #[command(flatten)]
    actor: Actor,
}

impl Resolve {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (mut store, link_id) = app.find(Kind::Link, &self.link)?;
        report_link(
            app,
            &store.change_link(link_id, &self.actor.by, |link, act| {
                link.resolve(self.resolution, act)
            })?,
        )
    }
}

/// Report that a link's target has a new version, or cannot be reached
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link observe 5d1e --version 1.1.0")]
pub(crate) struct Observe {
    /// The link
    link: String,
    /// The target's version now. A minor or patch advance makes the link stale; a major one asks for review
    #[arg(long, required_unless_present = "unreachable")]
    version: Option<String>,
    /// The target is gone, which breaks the link
    #[arg(long, conflicts_with = "version")]
    unreachable: bool,
    #[command(flatten)]
    actor: Actor,
}

impl Observe {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (mut store, link_id) = app.find(Kind::Link, &self.link)?;
        let version: Option<Version> = self.version.as_deref().map(str::parse).transpose()?;
        let observed = store.change_link(link_id, &self.actor.by, |link, act| match version {
            Some(version) => link.observe_version(version, act),
            None => link.observe_unreachable(act).map(Some),
        });
        report_link(app, &observed?)
    }
}

/// Freeze links whose target has been sealed, and escalate overdue quarantines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link sweep --by nightly-job")]
pub(crate) struct Sweep {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    actor: Actor,
}

impl Sweep {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (mut store, source) = self.scope.open(app)?;
        let swept = store.sweep(source, &self.actor.by)?;
        app.report(&swept, |report| {
            swept.frozen.iter().for_each(|link_id| report.row(&[&"frozen", link_id]));
            swept.escalated.iter().for_each(|link_id| report.row(&[&"escalated", link_id]));
            report.line(format_args!(
                "{} frozen, {} escalated",
                swept.frozen.len(),
                swept.escalated.len()
            ));
        })
    }
}
