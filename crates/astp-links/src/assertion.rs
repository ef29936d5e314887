//! Making a link, and the rules that any link keeps (§20 →2, →3).

use astp_core::{EpisodeRoot, protocol::audit::Event};
use encoding::{Finite, Timestamp, Uuid, json::Value, object};
use serde::{Deserialize, Serialize};

use crate::{
    Act, Candidate, EventType, Form, Health, Link, LinkHash, LinkType, Version, Violation,
    violation::require,
};

/// How an episode at one end of a link stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// It does not exist.
    Missing,
    /// It is not sealed.
    Open,
    /// It was sealed under this root at this time.
    Sealed(EpisodeRoot, Timestamp),
}

impl End {
    fn root(self, episode_id: Uuid) -> Result<Option<EpisodeRoot>, Violation> {
        match self {
            Self::Missing => Err(Violation::MissingEpisode(episode_id.to_string())),
            Self::Open => Ok(None),
            Self::Sealed(root, _) => Ok(Some(root)),
        }
    }
}

/// What must be known to decide whether a link may be made.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    /// The source episode.
    pub source: End,
    /// The target episode.
    pub target: End,
    /// The types of the links from this source to this target, whatever their health.
    pub existing: &'a [LinkType],
    /// Whether another link has the new one's id.
    pub id_is_used: bool,
}

/// What a caller chooses about a link.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewLink {
    /// The episode that makes the claim.
    pub source_episode: Uuid,
    /// The relationship.
    pub link_type: LinkType,
    /// The episode that it is about.
    pub target_episode: Uuid,
    /// From 0 to 1; 1 by default. An inferred link takes its score instead.
    pub link_strength: f64,
    /// The source's version now.
    pub source_version: Option<Version>,
    /// The target's version now, with which later ones are compared.
    pub target_version: Option<Version>,
}

impl NewLink {
    /// Reads as a sentence: `source` continues from `target`.
    pub fn new(source_episode: Uuid, link_type: LinkType, target_episode: Uuid) -> Self {
        Self {
            source_episode,
            link_type,
            target_episode,
            link_strength: 1.0,
            source_version: None,
            target_version: None,
        }
    }

    /// Makes the link on someone's word, with its `LINK_ACCEPTED` event (CEL-004).
    pub fn assert(
        &self,
        link_id: Uuid,
        facts: Facts,
        act: Act,
    ) -> Result<(Link, Event), Violation> {
        self.accept(link_id, None, object! { "method" => "HUMAN_ASSERTED" }, facts, act)
    }

    /// Checks the ends, and returns the roots that they have.
    pub(crate) fn roots(&self, facts: Facts) -> Result<[Option<EpisodeRoot>; 2], Violation> {
        require(self.source_episode != self.target_episode, Violation::SelfLink)?;
        Ok([facts.source.root(self.source_episode)?, facts.target.root(self.target_episode)?])
    }

    pub(crate) fn accept(
        &self,
        link_id: Uuid,
        inferred: Option<&Candidate>,
        how: Value,
        facts: Facts,
        act: Act,
    ) -> Result<(Link, Event), Violation> {
        let [source_episode_root, target_episode_root] = self.roots(facts)?;
        require(!facts.id_is_used, Violation::ReusedId(link_id))?;
        self.link_type.check_beside(facts.existing)?;
        let mut link = Link {
            link_id,
            source_episode: self.source_episode,
            target_episode: self.target_episode,
            created_at: act.at.into(),
            created_by: act.by.into(),
            link_type: self.link_type,
            link_strength: unit("a link's strength", self.link_strength)?,
            is_inferred: inferred.is_some(),
            inference_signals: inferred
                .map_or_else(Vec::new, |candidate| candidate.signals().to_vec()),
            inference_threshold: inferred.map(|candidate| candidate.thresholds().discovery),
            retroactive: source_episode_root.is_some(),
            health_state: Health::Valid,
            health_checked_at: act.at.into(),
            source_version: self.source_version.map(|version| version.to_string()),
            target_version: self.target_version.map(|version| version.to_string()),
            quarantine_reason: None,
            quarantined_at: None,
            quarantine_resolved_at: None,
            quarantine_resolution: None,
            source_episode_root,
            target_episode_root,
            content_hash: LinkHash(Default::default()),
        };
        link.content_hash = link.hash(Form::V2);
        let event = link
            .event(EventType::LinkAccepted, [link.claim(), how])
            .reversed_by(object! { "reverse_delete_link_id" => link_id });
        Ok((link, event))
    }
}

/// `value`, if it lies in [0, 1].
pub(crate) fn unit(what: &'static str, value: f64) -> Result<Finite, Violation> {
    Finite::new(value).filter(|_| (0.0..=1.0).contains(&value)).ok_or(Violation::OutOfRange(what))
}

impl Link {
    /// What its `LINK_ACCEPTED` event says of it (CEL-004).
    pub(crate) fn claim(&self) -> Value {
        object! {
            "source_episode" => self.source_episode,
            "target_episode" => self.target_episode,
            "link_type" => self.link_type,
            "link_strength" => self.link_strength,
            "is_inferred" => self.is_inferred,
            "retroactive" => self.retroactive,
            "accepted_by" => &self.created_by,
        }
    }

    /// An event about this link, on its source's chain.
    pub(crate) fn event(&self, event_type: EventType, [first, second]: [Value; 2]) -> Event {
        let subject = object! { "link_id" => self.link_id, "content_hash" => self.content_hash };
        event_type.on(self.source_episode, [subject, first, second]).affecting(&[
            self.link_id,
            self.source_episode,
            self.target_episode,
        ])
    }

    /// Checks the hash and the rules that need nothing but the link, and says which form matched.
    pub fn check(&self) -> Result<Form, Violation> {
        let form = self.form().ok_or(Violation::HashMismatch(self.link_id))?;
        require(self.source_episode != self.target_episode, Violation::SelfLink)?;
        unit("a link's strength", self.link_strength.get())?;
        require(!self.is_inferred || !self.inference_signals.is_empty(), Violation::NoSignals)?;
        let binds_its_source =
            form == Form::Legacy || !self.retroactive || self.source_episode_root.is_some();
        require(binds_its_source, Violation::WrongRoot(self.link_id)).map(|()| form)
    }

    /// Checks that it binds the root of each end that was sealed when it was made, and no other.
    pub fn check_ends(&self, source: End, target: End) -> Result<(), Violation> {
        for (end, episode_id, bound) in [
            (source, self.source_episode, self.source_episode_root),
            (target, self.target_episode, self.target_episode_root),
        ] {
            let sealed_since =
                matches!(end, End::Sealed(_, at) if Some(at) >= self.created_at.timestamp());
            require(
                end.root(episode_id)? == bound || (bound.is_none() && sealed_since),
                Violation::WrongRoot(self.link_id),
            )?;
        }
        Ok(())
    }
}
