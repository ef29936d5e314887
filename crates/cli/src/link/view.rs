//! `link list`, `show`, `resume` and `graph`.

use std::collections::BTreeSet;

use anyhow::Result;
use astp_links::{
    Act,
    proofs::{self, Subject},
};
use ctxseal_store::Kind;
use serde_json::json;

use super::{Scope, describe, flat, standing};
use crate::{
    app::{App, now},
    output::or_dash,
};

/// List links
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link list 3f2a --queue")]
pub(crate) struct List {
    #[command(flatten)]
    scope: Scope,
    /// Only the episode's quarantine queue, soonest deadline first
    #[arg(long, requires = "episode")]
    queue: bool,
}

impl List {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let links = match self.scope.open(app)? {
            (store, Some(episode_id)) if self.queue => store.quarantine_queue(episode_id)?,
            (store, source) => store.links(source)?,
        };
        app.report(&json!({"links": Vec::from_iter(links.iter().map(flat))}), |report| {
            report.row(&[&"LINK", &"SOURCE", &"TYPE", &"TARGET", &"HEALTH"]);
            for tracked @ astp_links::Tracked { link, .. } in &links {
                report.row(&[
                    &link.link_id,
                    &short(link.source_episode),
                    &link.link_type,
                    &short(link.target_episode),
                    &standing(tracked),
                ]);
            }
        })
    }
}

fn short(id: astp_links::Uuid) -> String {
    format!("{:.8}", id.to_string())
}

/// Show a link, its events, and its integrity and audit proofs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link show 5d1e")]
pub(crate) struct Show {
    /// The link
    link: String,
}

impl Show {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (store, link_id) = app.find(Kind::Link, &self.link)?;
        let (tracked, chain) = store.link(link_id)?;
        let (link, act) = (&tracked.link, Act { by: "ctxseal", at: now()? });
        let proofs = [
            proofs::link_integrity(link, act),
            proofs::audit_completeness(Subject::Link(link), &chain, act),
        ];
        let events: Vec<_> =
            chain.iter().filter(|record| record.forward()["link_id"] == link_id.into()).collect();
        let mut json = flat(&tracked);
        (json["events"], json["proofs"]) = (json!(events), json!(proofs));
        app.report(&json, |report| {
            describe(&tracked, report);
            report.row(&[
                &"strength",
                &format_args!(
                    "{}, {}",
                    link.link_strength,
                    if link.is_inferred { "inferred" } else { "asserted" }
                ),
            ]);
            report.row(&[&"source root", &or_dash(link.source_episode_root)]);
            report.row(&[&"target root", &or_dash(link.target_episode_root)]);
            report.row(&[&"target version", &or_dash(link.target_version.as_ref())]);
            report.row(&[&"last quarantined for", &or_dash(link.quarantine_reason.as_ref())]);
            report.row(&[&"hash", &link.content_hash]);
            proofs.iter().for_each(|proof| report.row(&[&proof.proof_type(), &proof.result()]));
            report.line("");
            events.iter().for_each(|event| {
                report.row(&[&event.wall_clock_time, &event.delta_type, &event.agent_id])
            });
        })
    }
}

/// List the episodes to load when one resumes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link resume 3f2a")]
pub(crate) struct Resume {
    /// The episode that resumes
    episode: String,
}

impl Resume {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let loaded = store.resume(episode_id)?;
        app.report(&json!({"episodes": loaded}), |report| {
            report.row(&[&"EPISODE", &"VIA", &"HOPS"]);
            loaded.iter().for_each(|loaded| {
                report.row(&[&loaded.episode_id, &loaded.link_type, &loaded.hops])
            });
        })
    }
}

/// Draw links as a Mermaid flowchart; those that resumption skips are dotted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link graph > links.mmd")]
pub(crate) struct Graph {
    #[command(flatten)]
    scope: Scope,
}

impl Graph {
    /// The chart holds only ids and fixed terms, so no user's text can become Mermaid syntax.
    pub(super) fn run(self, app: &App) -> Result<()> {
        let (store, source) = self.scope.open(app)?;
        let links: Vec<_> = store.links(source)?.into_iter().map(|tracked| tracked.link).collect();
        let episodes: BTreeSet<_> =
            links.iter().flat_map(|link| [link.source_episode, link.target_episode]).collect();
        let mut lines = vec!["flowchart LR".to_owned()];
        lines.extend(
            episodes.into_iter().map(|id| format!("    e{}[\"{}\"]", id.simple(), short(id))),
        );
        lines.extend(links.iter().map(|link| {
            let (source, target) = (link.source_episode.simple(), link.target_episode.simple());
            let arrow = if link.health_state.is_traversable() { "-->" } else { "-.->" };
            format!(
                "    e{source} {arrow}|\"{} ({})\"| e{target}",
                link.link_type, link.health_state
            )
        }));
        app.report(&json!({"mermaid": lines.join("\n")}), |report| {
            lines.iter().for_each(|line| report.line(line))
        })
    }
}
