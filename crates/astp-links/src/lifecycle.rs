//! A link's life after it is made: observation, freezing and quarantine (§20 →6, →11.3).
//!
//! Each step emits exactly one event, which carries the trigger and both states.

use std::time::Duration;

use astp_core::protocol::audit::Event;
use encoding::{Timestamp, Uuid, json::Value, object};
use serde::{Deserialize, Serialize};

use crate::{
    Act, Bump, End, EventType, Form, Health, Link, Resolution, Trigger, Version, Violation,
    violation::require,
};

encoding::vocabulary! {
    /// Why a quarantine goes to a person (§20 →11.3.3).
    EscalationReason {
        TtlExceeded = "TTL_EXCEEDED",
        IntegrityUnresolvable = "INTEGRITY_UNRESOLVABLE",
        HumanRequired = "HUMAN_REQUIRED",
    }
}

/// A link, with the working state that its record has no field for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tracked {
    /// The link.
    pub link: Link,
    /// When its quarantine is due to escalate. It is in its source's queue while this is set.
    pub ttl_deadline: Option<Timestamp>,
    /// A major version of the target that awaits review. Resolving a quarantine settles it.
    pub review_version: Option<Version>,
}

impl From<Link> for Tracked {
    fn from(link: Link) -> Self {
        Self { link, ttl_deadline: None, review_version: None }
    }
}

impl Tracked {
    /// The target now has `version`. `None` if that is no news.
    pub fn observe_version(
        &mut self,
        version: Version,
        act: Act,
    ) -> Result<Option<Event>, Violation> {
        let linked: Version =
            self.link.target_version.as_ref().ok_or(Violation::NoTargetVersion)?.parse()?;
        let Some(bump) = (version != linked).then(|| linked.bump_to(version)).transpose()? else {
            return Ok(None);
        };
        let major = bump == Bump::Major;
        let known = if major {
            Some(version) <= self.review_version
        } else {
            self.link.health_state == Health::Stale
        };
        if known {
            return Ok(None);
        }
        let trigger = if major { Trigger::MajorAdvance } else { Trigger::MinorAdvance };
        self.step(
            trigger,
            object! { "observed_version" => version, "review_required" => major },
            act.at,
        )
        .map(Some)
    }

    /// The target is deleted or cannot be reached.
    pub fn observe_unreachable(&mut self, act: Act) -> Result<Event, Violation> {
        self.step(Trigger::TargetUnreachable, object! {}, act.at)
    }

    /// Freezes a valid link whose `target` has been sealed since it was made. `None` for any other.
    pub fn freeze_if_due(&mut self, target: End, act: Act) -> Option<Event> {
        let (End::Sealed(root, _), None) = (target, self.link.target_episode_root) else {
            return None;
        };
        self.step(Trigger::TargetSealed, object! { "target_episode_root" => root }, act.at).ok()
    }

    /// Takes it out of traversal, to be escalated unless it is resolved within `ttl`.
    pub fn quarantine(
        &mut self,
        reason: &str,
        ttl: Duration,
        act: Act,
    ) -> Result<Event, Violation> {
        self.step(
            Trigger::Flagged,
            object! { "reason" => reason, "ttl_deadline" => act.at.saturating_add(ttl) },
            act.at,
        )
    }

    /// Ends the quarantine as confirmed or dissolved, or hands it to a person (LH-002).
    pub fn resolve(&mut self, resolution: Resolution, act: Act) -> Result<Event, Violation> {
        let trigger = match resolution {
            Resolution::Confirmed => Trigger::Confirmed,
            Resolution::Dissolved => Trigger::Dissolved,
            Resolution::Escalated => return self.escalate(EscalationReason::HumanRequired, act),
        };
        self.step(trigger, object! { "resolution" => resolution, "resolved_by" => act.by }, act.at)
    }

    /// Hands the quarantine to a person. The link stays quarantined (LH-004).
    pub fn escalate(&mut self, reason: EscalationReason, act: Act) -> Result<Event, Violation> {
        self.link.health_state.after(Trigger::Escalated)?;
        let deadline = self.ttl_deadline.ok_or(Violation::AlreadyEscalated)?;
        require(reason != EscalationReason::TtlExceeded || deadline <= act.at, Violation::NotDue)?;
        let details = object! {
            "episode_id" => self.link.source_episode,
            "quarantined_at" => self.link.quarantined_at.and_then(|at| at.timestamp()),
            "ttl_deadline" => deadline,
            "escalated_at" => act.at,
            "escalation_reason" => reason,
        };
        self.step(Trigger::Escalated, details, act.at)
    }

    fn step(
        &mut self,
        trigger: Trigger,
        details: Value,
        at: Timestamp,
    ) -> Result<Event, Violation> {
        self.apply(self.link.form() == Some(Form::Legacy), trigger, details, at)
    }

    /// Applies one trigger. Replaying an audit chain goes through here too, so the two cannot differ.
    pub(crate) fn apply(
        &mut self,
        was_legacy: bool,
        trigger: Trigger,
        details: Value,
        at: Timestamp,
    ) -> Result<Event, Violation> {
        let link = &mut self.link;
        let prior = link.health_state;
        link.health_state = prior.after(trigger)?;
        link.health_checked_at = at.into();
        let event_type = match trigger {
            Trigger::Flagged => {
                link.quarantine_reason = details["reason"].as_str().map(Into::into);
                (link.quarantined_at, link.quarantine_resolved_at, link.quarantine_resolution) =
                    (Some(at.into()), None, None);
                self.ttl_deadline = parsed(&details["ttl_deadline"]);
                EventType::LinkQuarantined
            }
            Trigger::Confirmed | Trigger::Dissolved => {
                link.quarantine_resolved_at = Some(at.into());
                link.quarantine_resolution = Some(if link.health_state == Health::Valid {
                    Resolution::Confirmed
                } else {
                    Resolution::Dissolved
                });
                (self.ttl_deadline, self.review_version) = (None, None);
                EventType::LinkQuarantineResolved
            }
            Trigger::Escalated => {
                link.quarantine_resolution = Some(Resolution::Escalated);
                self.ttl_deadline = None;
                EventType::QuarantineEscalated
            }
            Trigger::MajorAdvance => {
                self.review_version = parsed(&details["observed_version"]);
                EventType::LinkHealthChanged
            }
            Trigger::MinorAdvance | Trigger::TargetSealed | Trigger::TargetUnreachable => {
                EventType::LinkHealthChanged
            }
        };
        if was_legacy {
            // CEL-003: the 4.x hash binds health, so it is stamped again. A v2 hash never is.
            link.content_hash = link.hash(Form::Legacy);
        }
        let change = object! {
            "trigger" => trigger,
            "prior_state" => prior,
            "new_state" => link.health_state,
            "changed_at" => at,
        };
        Ok(link
            .event(event_type, [details, change])
            .reversed_by(object! { "reverse_restore_state" => prior }))
    }
}

pub(crate) fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

/// The quarantine queue of one episode: its own links that await resolution, soonest deadline
/// first (LH-003).
pub fn quarantine_queue(
    episode_id: Uuid,
    links: impl IntoIterator<Item = Tracked>,
) -> Vec<Tracked> {
    let queued = |tracked: &Tracked| {
        tracked.link.source_episode == episode_id && tracked.ttl_deadline.is_some()
    };
    let mut queue: Vec<_> = links.into_iter().filter(queued).collect();
    queue.sort_by_key(|tracked| tracked.ttl_deadline);
    queue
}
