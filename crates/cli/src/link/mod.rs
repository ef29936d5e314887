//! `link`: links between episodes.

mod discovery;
mod lifecycle;
mod view;

use anyhow::Result;
use astp_links::{LinkType, NewLink, Tracked, Uuid, Violation};
use ctxseal_store::{Error, Kind, Store};
use serde_json::json;

use crate::{
    app::{App, one_of},
    output::{Output, Report},
};

/// Link episodes, and follow the links' health
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal link add 3f2a 77b0 --type CONTINUES_FROM")]
pub(crate) enum Link {
    Add(Add),
    List(view::List),
    Show(view::Show),
    Quarantine(lifecycle::Quarantine),
    Resolve(lifecycle::Resolve),
    Observe(lifecycle::Observe),
    Sweep(lifecycle::Sweep),
    Resume(view::Resume),
    Graph(view::Graph),
    Propose(discovery::Propose),
    Proposals(discovery::Proposals),
    Accept(discovery::Accept),
    Reject(discovery::Reject),
    Export(Export),
}

impl Link {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Add(command) => command.run(app),
            Self::List(command) => command.run(app),
            Self::Show(command) => command.run(app),
            Self::Quarantine(command) => command.run(app),
            Self::Resolve(command) => command.run(app),
            Self::Observe(command) => command.run(app),
            Self::Sweep(command) => command.run(app),
            Self::Resume(command) => command.run(app),
            Self::Graph(command) => command.run(app),
            Self::Propose(command) => command.run(app),
            Self::Proposals(command) => command.run(app),
            Self::Accept(command) => command.run(app),
            Self::Reject(command) => command.run(app),
            Self::Export(command) => command.run(app),
        }
    }
}

/// Who acts, for the audit chain.
#[derive(clap::Args)]
pub(crate) struct Actor {
    /// Who does this, for the audit chain
    #[arg(long, value_name = "WHO", default_value = "operator", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub by: String,
}

/// An optional episode that narrows a command.
#[derive(clap::Args)]
struct Scope {
    /// Only the links whose source is this episode
    episode: Option<String>,
}

impl Scope {
    fn open(&self, app: &App) -> Result<(Store, Option<Uuid>)> {
        let store = app.store()?;
        let source =
            self.episode.as_ref().map(|prefix| store.resolve(Kind::Episode, prefix)).transpose()?;
        Ok((store, source))
    }
}

/// Resolves an id that a rule requires to exist, so that its absence is a refusal.
pub(crate) fn required(
    store: &Store,
    kind: Kind,
    prefix: &str,
    violation: fn(String) -> Violation,
) -> Result<Uuid, Error> {
    match store.resolve(kind, prefix) {
        Err(Error::NotFound(_, id)) => Err(violation(id).into()),
        found => found,
    }
}

#[derive(clap::Args)]
struct Ends {
    /// The episode that makes the claim
    source: String,
    /// The episode that it is about
    target: String,
    /// How the source stands to the target
    #[arg(long = "type", value_name = "TYPE", value_parser = one_of!(LinkType))]
    link_type: LinkType,
    /// The source's version now, as major.minor.patch
    #[arg(long, value_name = "VERSION")]
    source_version: Option<String>,
    /// The target's version now, with which `observe` compares later ones
    #[arg(long, value_name = "VERSION")]
    target_version: Option<String>,
}

impl Ends {
    fn new_link(&self, store: &Store) -> Result<NewLink> {
        let end = |prefix| required(store, Kind::Episode, prefix, Violation::MissingEpisode);
        let mut new = NewLink::new(end(&self.source)?, self.link_type, end(&self.target)?);
        new.source_version = self.source_version.as_deref().map(str::parse).transpose()?;
        new.target_version = self.target_version.as_deref().map(str::parse).transpose()?;
        Ok(new)
    }
}

/// A link's own members, with its working state beside them.
fn flat(tracked: &Tracked) -> serde_json::Value {
    let mut json = json!(tracked.link);
    json["ttl_deadline"] = json!(tracked.ttl_deadline);
    json["review_version"] = json!(tracked.review_version);
    json
}

/// Its health, and what it is waiting for.
fn standing(Tracked { link, ttl_deadline, review_version, .. }: &Tracked) -> String {
    match (ttl_deadline, link.quarantine_resolution, review_version) {
        (Some(deadline), ..) => format!("{}, escalates at {deadline}", link.health_state),
        (_, Some(astp_links::Resolution::Escalated), _) => {
            format!("{}, escalated to a person", link.health_state)
        }
        (.., Some(version)) => {
            format!("{}, target version {version} awaits review", link.health_state)
        }
        _ => link.health_state.to_string(),
    }
}

fn describe(tracked: &Tracked, report: &mut Report) {
    let link = &tracked.link;
    report.row(&[&"link", &link.link_id]);
    report.row(&[
        &"claim",
        &format_args!("{} {} {}", link.source_episode, link.link_type, link.target_episode),
    ]);
    report.row(&[&"health", &standing(tracked)]);
}

fn report_link(app: &App, tracked: &Tracked) -> Result<()> {
    app.report(&flat(tracked), |report| describe(tracked, report))
}

/// Link two episodes, open or sealed
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal link add 3f2a 77b0 --type INFORMED_BY --target-version 1.0.0"
)]
pub(crate) struct Add {
    #[command(flatten)]
    ends: Ends,
    /// How strong the link is, from 0 to 1
    #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
    strength: f64,
    #[command(flatten)]
    actor: Actor,
}

impl Add {
    fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let mut new = self.ends.new_link(&store)?;
        new.link_strength = self.strength;
        report_link(app, &store.add_link(&new, &self.actor.by)?.into())
    }
}

/// Write links, memberships, declarations and their audit chains, for `verify`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link export -o records.json")]
pub(crate) struct Export {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    output: Output,
}

impl Export {
    fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = self.scope.open(app)?;
        self.output.document(false, &store.export_records(episode_id)?)
    }
}
