//! Candidates for links, and the proposals among them.

use astp_links::{Candidate, Link, Proposal, RejectionReason, Route, Violation};
use ctxseal_db::random;
use encoding::Uuid;

use crate::{Batch, Result, Store};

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

impl Batch<'_> {
    fn decide<T>(
        &self,
        proposal_id: Uuid,
        decide: impl FnOnce(&mut Proposal) -> Result<T>,
    ) -> Result<T> {
        let found = self.db.find_proposal(proposal_id)?;
        let mut proposal =
            found.ok_or_else(|| Violation::UnknownProposal(proposal_id.to_string()))?;
        let value = decide(&mut proposal)?;
        self.db.put_proposal(&proposal)?;
        Ok(value)
    }
}

impl Store {
    /// Routes a candidate by its score, and records the decision whichever way it goes.
    pub fn propose(&mut self, candidate: &Candidate, by: &str) -> Result<Routed> {
        self.batch_alone(|batch| {
            let new = candidate.link();
            let link_id = random::id()?;
            match candidate.route() {
                Route::Accepted => {
                    let accepted = batch.with_facts(new, link_id, |facts| {
                        candidate.accept(link_id, facts, batch.act(by))
                    })?;
                    Ok(Routed::Accepted(batch.insert_link(accepted)?.into()))
                }
                Route::Proposed => {
                    let proposal_id = batch.append(
                        &batch
                            .with_facts(new, link_id, |facts| candidate.propose(link_id, facts))?,
                        by,
                    )?;
                    let proposal = Proposal::new(proposal_id, candidate.clone(), link_id);
                    batch.db.put_proposal(&proposal)?;
                    Ok(Routed::Proposed(proposal.into()))
                }
                _ => batch
                    .append(&batch.with_facts(new, link_id, |facts| candidate.reject(facts))?, by)
                    .map(|_| Routed::Rejected),
            }
        })
    }

    /// Makes the link that was proposed.
    pub fn accept(&mut self, proposal_id: Uuid, by: &str) -> Result<Link> {
        self.batch_alone(|batch| {
            batch.decide(proposal_id, |proposal| {
                let new = *proposal.candidate.link();
                let link_id = proposal.link_id;
                batch.insert_link(
                    batch
                        .with_facts(&new, link_id, |facts| proposal.accept(facts, batch.act(by)))?,
                )
            })
        })
    }

    /// Turns a proposal down.
    pub fn reject(&mut self, proposal_id: Uuid, reason: RejectionReason, by: &str) -> Result<()> {
        self.batch_alone(|batch| {
            batch.decide(proposal_id, |proposal| {
                batch.append(&proposal.reject(reason, batch.act(by))?, by).map(drop)
            })
        })
    }

    /// Every proposal, decided or not, oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposal>> {
        self.db.proposals()
    }
}
