//! Candidates for links, and the proposals among them.

use astp_links::{Candidate, Link, Proposal, RejectionReason, Route, Violation};
use ctxseal_db::{Db, random};
use encoding::Uuid;

use crate::{Result, Store};

/// What became of a candidate.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Routed {
    /// It scored below discovery; only that is recorded.
    Rejected,
    /// It awaits a person.
    Proposed(Box<Proposal>),
    /// It became this link outright.
    Accepted(Box<Link>),
}

fn proposal(db: &Db, proposal_id: Uuid) -> Result<Proposal> {
    Ok(db
        .find_proposal(proposal_id)?
        .ok_or_else(|| Violation::UnknownProposal(proposal_id.to_string()))?)
}

impl Store {
    /// Routes a candidate by its score, and records the decision whichever way it goes.
    pub fn propose(&mut self, candidate: &Candidate, by: &str) -> Result<Routed> {
        self.batch_alone(|batch| {
            let link_id = random::id();
            batch.with_facts(candidate.link(), link_id, |facts| match candidate.route() {
                Route::Accepted => {
                    let link =
                        batch.insert_link(candidate.accept(link_id, facts, batch.act(by))?)?;
                    Ok(Routed::Accepted(link.into()))
                }
                Route::Proposed => {
                    let proposal_id = batch.append(&candidate.propose(link_id, facts)?, by)?;
                    let proposal = Proposal::new(proposal_id, candidate.clone(), link_id);
                    batch.db.put_proposal(&proposal)?;
                    Ok(Routed::Proposed(proposal.into()))
                }
                _ => {
                    batch.append(&candidate.reject(facts)?, by)?;
                    Ok(Routed::Rejected)
                }
            })
        })
    }

    /// Makes the link that was proposed.
    pub fn accept(&mut self, proposal_id: Uuid, by: &str) -> Result<Link> {
        self.batch_alone(|batch| {
            let mut proposal = proposal(batch.db, proposal_id)?;
            let new = *proposal.candidate.link();
            batch.with_facts(&new, proposal.link_id, |facts| {
                let accepted = proposal.accept(facts, batch.act(by))?;
                batch.db.put_proposal(&proposal)?;
                batch.insert_link(accepted)
            })
        })
    }

    /// Turns a proposal down.
    pub fn reject(&mut self, proposal_id: Uuid, reason: RejectionReason, by: &str) -> Result<()> {
        self.batch_alone(|batch| {
            let mut proposal = proposal(batch.db, proposal_id)?;
            batch.append(&proposal.reject(reason, batch.act(by))?, by)?;
            batch.db.put_proposal(&proposal)
        })
    }

    /// Every proposal, decided or not, oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        self.db.proposals()
    }
}
