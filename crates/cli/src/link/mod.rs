//! `link`: links between episodes.

mod arguments;
mod view;

use astp_links::{Candidate, NewLink, Thresholds, Uuid, Violation};
use ctxseal_store::{Error, Kind, Routed, Store};
use serde_json::json;

use crate::{app::App, error::Result};
use arguments::Ends;
pub(crate) use arguments::Link;

impl Link {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let source = |prefix: Option<String>| {
            prefix.map(|prefix| store.resolve(Kind::Episode, &prefix)).transpose()
        };
        let link_id = |prefix: &str| store.resolve(Kind::Link, prefix);
        let proposal_id =
            |prefix: &str| required(&store, Kind::Proposal, prefix, Violation::UnknownProposal);
        match self {
            Self::Add { ends, strength, actor } => {
                let mut new = new_link(&ends, &store)?;
                new.link_strength = strength;
                view::link(app, &store.add_link(&new, &actor.by)?.into())
            }
            Self::List { episode, queue } => match source(episode)? {
                Some(episode_id) if queue => view::list(app, &store.quarantine_queue(episode_id)?),
                source => view::list(app, &store.links(source)?),
            },
            Self::Show { link } => view::with_proofs(app, &store, link_id(&link)?),
            Self::Quarantine { link, reason, ttl, actor } => {
                let id = link_id(&link)?;
                view::link(
                    app,
                    &store.change_link(id, &actor.by, |link, act| {
                        link.quarantine(&reason, ttl, act)
                    })?,
                )
            }
            Self::Resolve { link, resolution, actor } => {
                let id = link_id(&link)?;
                view::link(
                    app,
                    &store.change_link(id, &actor.by, |link, act| link.resolve(resolution, act))?,
                )
            }
            Self::Observe { link, version, actor, .. } => {
                let id = link_id(&link)?;
                let version = version.as_deref().map(str::parse).transpose()?;
                let observed = store.change_link(id, &actor.by, |link, act| match version {
                    Some(version) => link.observe_version(version, act),
                    None => link.observe_unreachable(act).map(Some),
                });
                view::link(app, &observed?)
            }
            Self::Sweep { episode, actor } => {
                let source = source(episode)?;
                view::swept(app, &store.sweep(source, &actor.by)?)
            }
            Self::Resume { episode } => {
                view::resumed(app, &store, store.resolve(Kind::Episode, &episode)?)
            }
            Self::Graph { episode } => view::graph(app, &store.links(source(episode)?)?),
            Self::Propose { ends, signals, discovery, auto_accept, actor } => {
                let thresholds = Thresholds { discovery, auto_accept };
                let candidate = Candidate::new(new_link(&ends, &store)?, signals, thresholds)?;
                let (proposal_id, link_id) = match store.propose(&candidate, &actor.by)? {
                    Routed::Proposed(proposal) => (Some(proposal.proposal_id), None),
                    Routed::Accepted(link) => (None, Some(link.link_id)),
                    _ => (None, None),
                };
                app.report_members(&json!({
                    "outcome": candidate.route(), "score": candidate.link().link_strength,
                    "proposal_id": proposal_id, "link_id": link_id,
                }))
            }
            Self::Proposals => view::proposals(app, &store),
            Self::Accept { proposal, actor } => {
                let id = proposal_id(&proposal)?;
                view::link(app, &store.accept(id, &actor.by)?.into())
            }
            Self::Reject { proposal, reason, actor } => {
                let id = proposal_id(&proposal)?;
                store.reject(id, reason, &actor.by)?;
                app.report_members(
                    &json!({"outcome": "rejected", "proposal_id": id, "reason": reason}),
                )
            }
            Self::Export { episode, output } => {
                output.document(false, &store.export_records(source(episode)?)?)
            }
        }
    }
}

fn new_link(ends: &Ends, store: &Store) -> Result<NewLink> {
    let end = |prefix| required(store, Kind::Episode, prefix, Violation::MissingEpisode);
    let mut new = NewLink::new(end(&ends.source)?, ends.link_type, end(&ends.target)?);
    new.source_version = ends.source_version.as_deref().map(str::parse).transpose()?;
    new.target_version = ends.target_version.as_deref().map(str::parse).transpose()?;
    Ok(new)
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
