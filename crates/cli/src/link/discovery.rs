//! `link propose`, `proposals`, `accept` and `reject`.

use anyhow::{Context, Result};
use astp_links::{Candidate, RejectionReason, Signal, SignalType, Thresholds, Violation};
use ctxseal_store::{Kind, Routed};
use encoding::Finite;
use serde_json::json;

use super::{Actor, Ends, report_link, required};
use crate::app::{App, now, one_of};

/// Score a possible link from your signals, then reject, propose or accept it
///
/// The score is the sum of weight × value. The signals and thresholds are recorded either way.
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  ctxseal link propose 3f2a 77b0 --type INFORMED_BY --signal SEMANTIC_SIMILARITY:0.6:0.9 --signal SHARED_ARTIFACT:0.4:0.7")]
pub(crate) struct Propose {
    #[command(flatten)]
    ends: Ends,
    /// TYPE is SEMANTIC_SIMILARITY, PARTICIPANT_OVERLAP, TEMPORAL_PROXIMITY, EXPLICIT_REFERENCE or SHARED_ARTIFACT
    #[arg(long = "signal", value_name = "TYPE:WEIGHT:VALUE", value_parser = signal)]
    signals: Vec<Signal>,
    /// Below this score the candidate is rejected
    #[arg(long, value_name = "SCORE", default_value_t = Thresholds::default().discovery)]
    discovery_threshold: Finite,
    /// From this score up the link is made at once
    #[arg(long, value_name = "SCORE", default_value_t = Thresholds::default().auto_accept)]
    auto_accept_threshold: Finite,
    #[command(flatten)]
    actor: Actor,
}

fn signal(text: &str) -> Result<Signal> {
    let parts: Vec<_> = text.split(':').map(str::trim).collect();
    let [name, weight, value] = parts[..].as_array().context("expected TYPE:WEIGHT:VALUE")?;
    let signal_type: SignalType = name.to_uppercase().replace('-', "_").parse()?;
    Ok(Signal {
        signal_type,
        signal_weight: weight.parse()?,
        signal_value: value.parse()?,
        computed_at: now()?.into(),
    })
}

impl Propose {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let thresholds = Thresholds {
            discovery: self.discovery_threshold,
            auto_accept: self.auto_accept_threshold,
        };
        let candidate = Candidate::new(self.ends.new_link(&store)?, self.signals, thresholds)?;
        let (proposal_id, link_id) = match store.propose(&candidate, &self.actor.by)? {
            Routed::Proposed(proposal) => (Some(proposal.proposal_id), None),
            Routed::Accepted(link) => (None, Some(link.link_id)),
            _ => (None, None),
        };
        let routed = json!({
            "outcome": candidate.route(),
            "score": candidate.link().link_strength,
            "proposal_id": proposal_id,
            "link_id": link_id,
        });
        app.report(&routed, |report| report.members(&routed))
    }
}

/// List the proposals that await a decision
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link proposals")]
pub(crate) struct Proposals {}

impl Proposals {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut proposals = app.store()?.proposals()?;
        proposals.retain(|proposal| proposal.decision.is_none());
        app.report(&json!({"proposals": proposals}), |report| {
            report.row(&[&"PROPOSAL", &"SOURCE", &"TYPE", &"TARGET", &"SCORE"]);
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
}

/// Make the link that was proposed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link accept c09d --by reviewer")]
pub(crate) struct Accept {
    /// The proposal
    proposal: String,
    #[command(flatten)]
    actor: Actor,
}

impl Accept {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let proposal_id =
            required(&store, Kind::Proposal, &self.proposal, Violation::UnknownProposal)?;
        report_link(app, &store.accept(proposal_id, &self.actor.by)?.into())
    }
}

/// Turn a proposal down
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal link reject c09d --reason NOT_RELATED")]
pub(crate) struct Reject {
    /// The proposal
    proposal: String,
    /// Why
    #[arg(long, value_parser = one_of!(RejectionReason))]
    reason: RejectionReason,
    #[command(flatten)]
    actor: Actor,
}

impl Reject {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let mut store = app.store()?;
        let proposal_id =
            required(&store, Kind::Proposal, &self.proposal, Violation::UnknownProposal)?;
        store.reject(proposal_id, self.reason, &self.actor.by)?;
        let rejected =
            json!({"outcome": "rejected", "proposal_id": proposal_id, "reason": self.reason});
        app.report(&rejected, |report| report.members(&rejected))
    }
}
