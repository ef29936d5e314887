//! A link and its two hashes (§20 →2).

use astp_core::EpisodeRoot;
use encoding::{
    Finite, List, Preimage, Uuid,
    ordered::{MicroTime, Ordered},
};
use serde::{Deserialize, Serialize};

use crate::{Health, LinkType, Resolution, Signal};

encoding::digest_types! {
    /// A link's `content_hash`, in either [`Form`].
    LinkHash;
}

encoding::vocabulary! {
    /// Which construction made a link's hash. Nothing on the link says, so a verifier tries both.
    Form {
        /// It binds the ends' roots, and no lifecycle field.
        V2 = "v2",
        /// It binds the creator and health, and neither root.
        Legacy = "4.x",
    }
}

/// A claim about how one episode stands to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// Its identifier.
    pub link_id: Uuid,
    /// The episode that makes the claim, and whose chain holds the link's events.
    pub source_episode: Uuid,
    /// The episode that it is about.
    pub target_episode: Uuid,
    /// When it was made.
    pub created_at: MicroTime,
    /// Who made it.
    pub created_by: String,
    /// The relationship.
    pub link_type: LinkType,
    /// From 0 to 1.
    pub link_strength: Finite,
    /// Whether it came from discovery.
    pub is_inferred: bool,
    /// Every signal that counted, in order.
    pub inference_signals: Vec<Signal>,
    /// The discovery threshold in force then.
    pub inference_threshold: Option<Finite>,
    /// Whether the source was already sealed.
    pub retroactive: bool,
    /// Its health.
    pub health_state: Health,
    /// When its health was last set.
    pub health_checked_at: MicroTime,
    /// The source's version then.
    pub source_version: Option<String>,
    /// The target's version then.
    pub target_version: Option<String>,
    /// Why it was last quarantined.
    pub quarantine_reason: Option<String>,
    /// When.
    pub quarantined_at: Option<MicroTime>,
    /// When that quarantine ended.
    pub quarantine_resolved_at: Option<MicroTime>,
    /// How it ended, or that it was escalated.
    pub quarantine_resolution: Option<Resolution>,
    /// The source's root, if it was sealed then.
    pub source_episode_root: Option<EpisodeRoot>,
    /// The target's root, if it was sealed then.
    pub target_episode_root: Option<EpisodeRoot>,
    /// Its stated hash.
    pub content_hash: LinkHash,
}

impl Link {
    /// `"EPISODE_LINK:v2:" ‖ UUID(link_id) ‖ UUID(source_episode) ‖ UUID(target_episode)
    /// ‖ HASH|NULL(source_episode_root) ‖ HASH|NULL(target_episode_root) ‖ TIMESTAMP(created_at)
    /// ‖ STRING(link_type) ‖ FLOAT(link_strength) ‖ BOOL(is_inferred) ‖ LIST(HASH(signal)…)
    /// ‖ FLOAT|NULL(inference_threshold) ‖ BOOL(retroactive) ‖ STRING|NULL(source_version)
    /// ‖ STRING|NULL(target_version)` (§20 →2)
    pub fn preimage(&self) -> Preimage {
        Preimage::new("EPISODE_LINK:v2:")
            .field(self.link_id)
            .field(self.source_episode)
            .field(self.target_episode)
            .field(self.source_episode_root)
            .field(self.target_episode_root)
            .field(self.created_at)
            .field(self.link_type)
            .field(self.link_strength)
            .field(self.is_inferred)
            .field(List(&Vec::from_iter(self.inference_signals.iter().map(Signal::hash))))
            .field(self.inference_threshold)
            .field(self.retroactive)
            .field(&self.source_version)
            .field(&self.target_version)
    }

    /// The seventeen members of CEL-001, in the ordered form.
    pub fn legacy_preimage(&self) -> Ordered {
        Ordered::new()
            .member("link_id", self.link_id)
            .member("source_episode", self.source_episode)
            .member("target_episode", self.target_episode)
            .member("created_at", self.created_at)
            .member("created_by", &self.created_by)
            .member("link_type", self.link_type)
            .float("link_strength", self.link_strength)
            .member("is_inferred", self.is_inferred)
            .list("inference_signals", self.inference_signals.iter().map(Signal::ordered))
            .float("inference_threshold", self.inference_threshold)
            .member("retroactive", self.retroactive)
            .member("health_state", self.health_state)
            .member("health_checked_at", self.health_checked_at)
            .member("source_version", self.source_version.as_ref())
            .member("target_version", self.target_version.as_ref())
            .member("quarantine_reason", self.quarantine_reason.as_ref())
            .member("quarantined_at", self.quarantined_at)
    }

    /// SHA3-256 of the preimage of `form`.
    pub fn hash(&self, form: Form) -> LinkHash {
        match form {
            Form::V2 => self.preimage().finish(),
            Form::Legacy => self.legacy_preimage().finish(),
        }
    }

    /// Whether it is intact and usable, and says that `effect` follows from `cause`, each an episode
    /// with its root. That makes it a valid cross-reference in a chain proof (§16.5.3).
    pub fn joins(&self, [cause, effect]: [(Uuid, EpisodeRoot); 2]) -> bool {
        let (source, target) = match self.link_type {
            LinkType::MergedInto | LinkType::PeerReviewedBy => (cause, effect),
            _ => (effect, cause),
        };
        (self.source_episode, self.target_episode) == (source.0, target.0)
            && self.source_episode_root.is_none_or(|root| root == source.1)
            && self.target_episode_root.is_none_or(|root| root == target.1)
            && self.health_state.is_traversable()
            && self.form().is_some()
    }

    /// The form in which the stated hash recomputes, if there is one.
    pub fn form(&self) -> Option<Form> {
        let mut times =
            self.inference_signals.iter().map(|signal| signal.computed_at).chain([self.created_at]);
        let has_v2_form = times.all(|time| time.timestamp().is_some());
        Form::ALL.iter().copied().find(|form| {
            (has_v2_form || *form != Form::V2) && self.hash(*form) == self.content_hash
        })
    }
}
