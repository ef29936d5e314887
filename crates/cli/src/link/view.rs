//! Links and proposals as `link` prints them.

use std::collections::BTreeSet;

use astp_context::reference;
use astp_links::{
    Act, Resolution, Tracked, Uuid,
    proofs::{self, Subject},
};
use ctxseal_store::{Store, Swept};
use serde_json::json;

use crate::{
    app::{App, now},
    error::Result,
    output::{Report, or_dash},
};

pub(super) fn link(app: &App, tracked: &Tracked) -> Result<()> {
    app.report(&flat(tracked), |report| describe(tracked, report))
}

pub(super) fn list(app: &App, links: &[Tracked]) -> Result<()> {
    app.report(&json!({"links": Vec::from_iter(links.iter().map(flat))}), |report| {
        report.heading(&["LINK", "SOURCE", "TYPE", "TARGET", "HEALTH"]);
        for tracked @ Tracked { link, .. } in links {
            let source = reference(link.source_episode);
            let target = reference(link.target_episode);
            report.row(&[&link.link_id, &source, &link.link_type, &target, &health(tracked)]);
        }
    })
}

pub(super) fn with_proofs(app: &App, store: &Store, link_id: Uuid) -> Result<()> {
    let (tracked, chain) = store.link(link_id)?;
    let link = &tracked.link;
    let act = Act { by: "ctxseal", at: now()? };
    let proofs = [
        proofs::link_integrity(link, act),
        proofs::audit_completeness(Subject::Link(link), &chain, act),
    ];
    let events =
        Vec::from_iter(chain.iter().filter(|record| record.forward()["link_id"] == link_id.into()));
    let mut json = flat(&tracked);
    json["events"] = json!(events);
    json["proofs"] = json!(proofs);
    app.report(&json, |report| {
        describe(&tracked, report);
        let origin = if link.is_inferred { "inferred" } else { "asserted" };
        report.field("strength", format_args!("{}, {origin}", link.link_strength));
        report.field("source root", or_dash(link.source_episode_root));
        report.field("target root", or_dash(link.target_episode_root));
        report.field("target version", or_dash(link.target_version.as_ref()));
        report.field("last quarantined for", or_dash(link.quarantine_reason.as_ref()));
        report.field("hash", link.content_hash);
        for proof in &proofs {
            report.field(proof.proof_type(), proof.result());
        }
        report.line("");
        for event in events {
            report.row(&[&event.wall_clock_time, &event.delta_type, &event.agent_id]);
        }
    })
}

pub(super) fn swept(app: &App, swept: &Swept) -> Result<()> {
    app.report(swept, |report| {
        for (change, link_ids) in [("frozen", &swept.frozen), ("escalated", &swept.escalated)] {
            for link_id in link_ids {
                report.field(change, link_id);
            }
        }
        report.line(format!("{} frozen, {} escalated", swept.frozen.len(), swept.escalated.len()));
    })
}

pub(super) fn resumed(app: &App, store: &Store, episode_id: Uuid) -> Result<()> {
    let episodes = store.resume(episode_id)?;
    app.report(&json!({"episodes": episodes}), |report| {
        report.heading(&["EPISODE", "VIA", "HOPS"]);
        for episode in &episodes {
            report.row(&[&episode.episode_id, &episode.link_type, &episode.hops]);
        }
    })
}

pub(super) fn proposals(app: &App, store: &Store) -> Result<()> {
    let mut proposals = store.proposals()?;
    proposals.retain(|proposal| proposal.decision.is_none());
    app.report(&json!({"proposals": proposals}), |report| {
        report.heading(&["PROPOSAL", "SOURCE", "TYPE", "TARGET", "SCORE"]);
        for proposal in &proposals {
            let link = proposal.candidate.link();
            report.row(&[
                &proposal.proposal_id,
                &link.source_episode,
                &link.link_type,
                &link.target_episode,
                &link.link_strength,
            ]);
        }
    })
}

/// The chart holds only ids and fixed terms, so no user's text can become Mermaid syntax.
pub(super) fn graph(app: &App, links: &[Tracked]) -> Result<()> {
    let mut lines = vec!["flowchart LR".to_owned()];
    let ends =
        links.iter().flat_map(|Tracked { link, .. }| [link.source_episode, link.target_episode]);
    for id in BTreeSet::from_iter(ends) {
        lines.push(format!("    e{}[\"{}\"]", id.simple(), reference(id)));
    }
    for Tracked { link, .. } in links {
        let source = link.source_episode.simple();
        let target = link.target_episode.simple();
        let arrow = if link.health_state.is_traversable() { "-->" } else { "-.->" };
        let label = format!("{} ({})", link.link_type, link.health_state);
        lines.push(format!("    e{source} {arrow}|\"{label}\"| e{target}"));
    }
    app.report(&json!({"mermaid": lines.join("\n")}), |report| {
        for line in &lines {
            report.line(line);
        }
    })
}

/// A link's members, with its working state beside them.
fn flat(tracked: &Tracked) -> serde_json::Value {
    let mut json = json!(tracked.link);
    json["ttl_deadline"] = json!(tracked.ttl_deadline);
    json["review_version"] = json!(tracked.review_version);
    json
}

/// Its health, and what it is waiting for.
fn health(Tracked { link, ttl_deadline, review_version, .. }: &Tracked) -> String {
    match (ttl_deadline, link.quarantine_resolution, review_version) {
        (Some(deadline), ..) => format!("{}, escalates at {deadline}", link.health_state),
        (_, Some(Resolution::Escalated), _) => {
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
    report.field("link", link.link_id);
    let claim = format!("{} {} {}", link.source_episode, link.link_type, link.target_episode);
    report.field("claim", claim);
    report.field("health", health(tracked));
}
