//! Inferred links: scoring a candidate, and recording every decision about it (§20 →1, →4, →5).

use astp_core::protocol::audit::Event;
use encoding::{Finite, Uuid, json::Value, object};
use serde::{Deserialize, Serialize};

use crate::{
    Act, EventType, Facts, Link, NewLink, Signal, Violation, assertion::unit, violation::require,
};

/// The two scores that route a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// Below this it is rejected unseen.
    pub discovery: Finite,
    /// From this up it may be accepted outright.
    pub auto_accept: Finite,
}

/// 0.75 and 0.90 (§20 →1).
impl Default for Thresholds {
    fn default() -> Self {
        const { Self { discovery: Finite::new(0.75).unwrap(), auto_accept: Finite::new(0.90).unwrap() } }
    }
}

encoding::vocabulary! {
    /// Where a candidate's score sends it.
    Route {
        Rejected = "rejected",
        Proposed = "proposed",
        Accepted = "accepted",
    }
}

encoding::vocabulary! {
    /// Why a person turned a proposal down (SG-004).
    RejectionReason {
        LowConfidence = "LOW_CONFIDENCE",
        WrongRelationshipType = "WRONG_RELATIONSHIP_TYPE",
        NotRelated = "NOT_RELATED",
        DuplicateOfExisting = "DUPLICATE_OF_EXISTING",
    }
}

encoding::vocabulary! {
    /// What became of a proposal.
    Decision {
        Accepted = "ACCEPTED",
        Rejected = "REJECTED",
    }
}

/// A possible link, scored from its signals and from nothing else (SG-001).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stated")]
pub struct Candidate {
    link: NewLink,
    signals: Vec<Signal>,
    thresholds: Thresholds,
}

/// A candidate as JSON has it, with a score that is only a claim.
#[derive(Deserialize)]
struct Stated {
    link: NewLink,
    signals: Vec<Signal>,
    thresholds: Thresholds,
}

impl TryFrom<Stated> for Candidate {
    type Error = String;

    fn try_from(Stated { link, signals, thresholds }: Stated) -> Result<Self, String> {
        let scored = Self::new(link, signals, thresholds).map_err(|error| error.to_string())?;
        if scored.link != link {
            return Err("`link_strength` is not the weighted sum of the signals".into());
        }
        Ok(scored)
    }
}

impl Candidate {
    /// Scores `link` as the weighted sum of `signals`. The sum is rounded to twelve decimals, so that
    /// one which meets a threshold on paper meets it in binary too.
    pub fn new(
        mut link: NewLink,
        signals: Vec<Signal>,
        thresholds: Thresholds,
    ) -> Result<Self, Violation> {
        require(!signals.is_empty(), Violation::NoSignals)?;
        unit("the discovery threshold", thresholds.discovery.get())?;
        unit("the auto-accept threshold", thresholds.auto_accept.get())?;
        unit(
            "the auto-accept threshold less the discovery threshold",
            thresholds.auto_accept.get() - thresholds.discovery.get(),
        )?;
        let sum: f64 = signals
            .iter()
            .map(|signal| signal.signal_weight.get() * signal.signal_value.get())
            .sum();
        // A negative score is rejected like any low one. Adding zero turns −0 into 0.
        link.link_strength = (sum * 1e12).round() / 1e12 + 0.0;
        require(
            link.link_strength.is_finite() && link.link_strength <= 1.0,
            Violation::OutOfRange("the weighted sum of the signals"),
        )?;
        Ok(Self { link, signals, thresholds })
    }

    /// The link that it would become. Its strength is the score.
    pub fn link(&self) -> &NewLink {
        &self.link
    }

    /// Its signals.
    pub fn signals(&self) -> &[Signal] {
        &self.signals
    }

    /// The thresholds that it is judged by.
    pub fn thresholds(&self) -> Thresholds {
        self.thresholds
    }

    /// Rejected below discovery, accepted from auto-accept up, and proposed between.
    pub fn route(&self) -> Route {
        match self.link.link_strength {
            score if score < self.thresholds.discovery.get() => Route::Rejected,
            score if score < self.thresholds.auto_accept.get() => Route::Proposed,
            _ => Route::Accepted,
        }
    }

    /// The `CANDIDATE_REJECTED` event of a score below discovery (SG-003).
    pub fn reject(&self, facts: Facts) -> Result<Event, Violation> {
        let pair = object! {
            "episode_pair" => Value::from_iter([self.link.source_episode, self.link.target_episode]),
        };
        self.routed(Route::Rejected, facts).map(|()| self.event(EventType::CandidateRejected, pair))
    }

    /// The `LINK_PROPOSED` event of a score between the thresholds (SG-002). No link is made yet;
    /// `link_id` is the id that it will have.
    pub fn propose(&self, link_id: Uuid, facts: Facts) -> Result<Event, Violation> {
        self.link.link_type.check_beside(facts.existing)?;
        self.routed(Route::Proposed, facts)
            .map(|()| self.event(EventType::LinkProposed, object! { "link_id" => link_id }))
    }

    /// Makes the link outright, for a score at or above auto-accept.
    pub fn accept(
        &self,
        link_id: Uuid,
        facts: Facts,
        act: Act,
    ) -> Result<(Link, Event), Violation> {
        self.routed(Route::Accepted, facts)?;
        let how =
            self.event(EventType::LinkAccepted, object! { "method" => "AUTO_ACCEPTED" }).forward;
        self.link.accept(link_id, Some(self), how, facts, act)
    }

    fn routed(&self, route: Route, facts: Facts) -> Result<(), Violation> {
        self.link.roots(facts).and(require(self.route() == route, Violation::WrongSideOfThreshold))
    }

    /// An event that records the decision's inputs. The registry and the vectors name some of them
    /// differently, so those stand under both names.
    fn event(&self, event_type: EventType, more: Value) -> Event {
        let (link, score, signals) = (
            &self.link,
            Finite::new(self.link.link_strength),
            Value::from_iter(self.signals.iter().copied()),
        );
        let decision = object! {
            "source_episode" => link.source_episode,
            "target_episode" => link.target_episode,
            "proposed_link_type" => link.link_type,
            "composite_score" => score,
            "score" => score,
            "inference_signals" => signals.clone(),
            "signals" => signals,
            "discovery_threshold_at_creation" => self.thresholds.discovery,
            "threshold" => self.thresholds.discovery,
            "auto_accept_threshold_at_creation" => self.thresholds.auto_accept,
        };
        event_type
            .on(link.source_episode, [decision, more])
            .affecting(&[link.source_episode, link.target_episode])
    }
}

/// A candidate put to a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The `audit_id` of its `LINK_PROPOSED` record.
    pub proposal_id: Uuid,
    /// The id that the link will have.
    pub link_id: Uuid,
    /// What was proposed.
    pub candidate: Candidate,
    /// What became of it.
    pub decision: Option<Decision>,
}

impl Proposal {
    /// An undecided proposal, under the `audit_id` of the record of [`Candidate::propose`].
    pub fn new(proposal_id: Uuid, candidate: Candidate, link_id: Uuid) -> Self {
        Self { proposal_id, link_id, candidate, decision: None }
    }

    /// Makes the link.
    pub fn accept(&mut self, facts: Facts, act: Act) -> Result<(Link, Event), Violation> {
        require(self.decision.is_none(), Violation::AlreadyDecided(self.proposal_id))?;
        let how = object! { "method" => "HUMAN_CONFIRMED", "proposed_audit_event_id" => self.proposal_id };
        let accepted =
            self.candidate.link.accept(self.link_id, Some(&self.candidate), how, facts, act)?;
        self.decision = Some(Decision::Accepted);
        Ok(accepted)
    }

    /// Turns it down, by a new event that names the proposal's (SG-004).
    pub fn reject(&mut self, reason: RejectionReason, act: Act) -> Result<Event, Violation> {
        require(self.decision.is_none(), Violation::AlreadyDecided(self.proposal_id))?;
        self.decision = Some(Decision::Rejected);
        let rejection = object! {
            "link_id" => self.link_id,
            "proposed_audit_event_id" => self.proposal_id,
            "rejected_by" => act.by,
            "rejection_reason" => reason,
            "reason" => reason,
        };
        Ok(EventType::LinkRejected
            .on(self.candidate.link.source_episode, [rejection])
            .affecting(&[self.proposal_id]))
    }
}
