//! The four proofs of §20 →11.2. Each is a verifier's own account of what it recomputed.

use std::collections::HashMap;

use astp_core::protocol::audit::{Record, verify_chain};
use encoding::{Uuid, json::Value, object};
use serde::{Serialize, Serializer};

use crate::{
    Act, Bump, Declaration, EventType, Form, Health, Link, Membership, Resolution, history::History,
};

encoding::vocabulary! {
    /// What a proof is of.
    ProofType {
        LinkIntegrity = "LINK_INTEGRITY",
        MembershipChain = "MEMBERSHIP_CHAIN",
        DeclarationCompatibility = "DECLARATION_COMPATIBILITY",
        AuditCompleteness = "AUDIT_COMPLETENESS",
    }
}

encoding::vocabulary! {
    /// What a proof found.
    Outcome {
        Valid = "VALID",
        Invalid = "INVALID",
        BrokenChain = "BROKEN_CHAIN",
        Complete = "COMPLETE",
        Incomplete = "INCOMPLETE",
    }
}

/// A proof. Only the functions of this module make one.
#[derive(Debug, Clone, PartialEq)]
pub struct Proof {
    proof_type: ProofType,
    result: Outcome,
    members: Value,
}

impl Proof {
    fn new(
        proof_type: ProofType,
        result: Outcome,
        mut members: Value,
        Act { by, at }: Act,
    ) -> Self {
        if let Value::Object(members) = &mut members {
            members.insert("proof_type", proof_type);
            members.insert("verified_at", at);
            members.insert("verified_by", by);
            members.insert("result", result);
        }
        Self { proof_type, result, members }
    }

    /// What it is of.
    pub fn proof_type(&self) -> ProofType {
        self.proof_type
    }

    /// What it found.
    pub fn result(&self) -> Outcome {
        self.result
    }

    /// All its members, as §20 →11.2 names them.
    pub fn members(&self) -> &Value {
        &self.members
    }
}

impl Serialize for Proof {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.members.serialize(serializer)
    }
}

/// `LINK_INTEGRITY` (§20 →11.2.2). The snapshot holds exactly the fields that the matching form binds.
pub fn link_integrity(link: &Link, act: Act) -> Proof {
    let form = link.form();
    let snapshot = match form {
        Some(Form::Legacy) => {
            encoding::json::parse(&link.legacy_preimage().to_string()).unwrap_or_default()
        }
        _ => object! {
            "link_id" => link.link_id,
            "source_episode" => link.source_episode,
            "target_episode" => link.target_episode,
            "source_episode_root" => link.source_episode_root,
            "target_episode_root" => link.target_episode_root,
            "created_at" => link.created_at,
            "link_type" => link.link_type,
            "link_strength" => link.link_strength,
            "is_inferred" => link.is_inferred,
            "inference_signals" => Value::from_iter(link.inference_signals.iter().copied()),
            "inference_threshold" => link.inference_threshold,
            "retroactive" => link.retroactive,
            "source_version" => link.source_version.as_ref(),
            "target_version" => link.target_version.as_ref(),
        },
    };
    let members = object! {
        "link_id" => link.link_id,
        "claimed_hash" => link.content_hash,
        "computed_hash" => link.hash(form.unwrap_or(Form::V2)),
        "form" => form,
        "field_snapshot" => snapshot,
    };
    Proof::new(
        ProofType::LinkIntegrity,
        if form.is_some() { Outcome::Valid } else { Outcome::Invalid },
        members,
        act,
    )
}

/// Puts `records` in order of succession, if `ids` (each one's own and its successor's) join them in
/// one line that ends.
pub(crate) fn in_line<'a, T>(
    records: &[&'a T],
    ids: impl Fn(&T) -> (Uuid, Option<Uuid>),
) -> Option<Vec<&'a T>> {
    let mut by_successor: HashMap<_, _> =
        records.iter().map(|record| (ids(record).1, *record)).collect();
    let mut line: Vec<_> = std::iter::successors(by_successor.remove(&None), |record| {
        by_successor.remove(&Some(ids(record).0))
    })
    .collect();
    line.reverse();
    (line.len() == records.len() && !line.is_empty()).then_some(line)
}

/// The records of one episode in one group, oldest first, if pointers in both directions agree.
pub(crate) fn membership_line<'a>(records: &[&'a Membership]) -> Option<Vec<&'a Membership>> {
    let line = in_line(records, |record| (record.record_id, record.superseded_by_record_id))?;
    let follows = |[prior, next]: &[&Membership; 2]| {
        next.supersedes_record_id == Some(prior.record_id)
            && (prior.episode_id, prior.group()) == (next.episode_id, next.group())
    };
    (line[0].supersedes_record_id.is_none() && line.array_windows().all(follows)).then_some(line)
}

/// `MEMBERSHIP_CHAIN` (§20 →11.2.3), over all the records of one episode in one group, in any order.
pub fn membership_chain(records: &[Membership], act: Act) -> Proof {
    let line = membership_line(&Vec::from_iter(records));
    let result = match line {
        _ if records.iter().any(|record| record.hash() != record.content_hash) => Outcome::Invalid,
        None => Outcome::BrokenChain,
        Some(_) => Outcome::Valid,
    };
    let line = line.unwrap_or_default();
    let members = object! {
        "episode_id" => records.first().map(|record| record.episode_id),
        "group_id" => records.first().map(|record| &record.group_id),
        "chain_length" => records.len() as u64,
        "chain_hashes" => Value::from_iter(line.iter().map(|record| record.content_hash)),
        "active_record_id" => line.last().map(|record| record.record_id),
    };
    Proof::new(ProofType::MembershipChain, result, members, act)
}

/// `DECLARATION_COMPATIBILITY` (§20 →11.2.4). A breaking bump affects the group's `memberships`
/// that were asserted by then.
pub fn declaration_compatibility(
    [prior, new]: [&Declaration; 2],
    memberships: &[Membership],
    act: Act,
) -> Proof {
    let bump = prior.bump_event(new).ok().map(|(bump, _)| bump);
    let hashes_hold =
        [prior, new].iter().all(|declaration| declaration.hash() == declaration.declaration_hash);
    let valid = bump.is_some() && hashes_hold && prior.superseded_by == Some(new.declaration_id);
    let breaking = bump == Some(Bump::Major);
    let affected = memberships.iter().filter(|record| {
        breaking && record.group() == new.group() && record.asserted_at <= new.declared_at
    });
    let members = object! {
        "prior_version" => prior.declaration_version,
        "new_version" => new.declaration_version,
        "change_classification" => bump.map(|_| if breaking { "BREAKING" } else { "COMPATIBLE" }),
        "affected_records" => Value::from_iter(affected.map(|record| record.record_id)),
    };
    Proof::new(
        ProofType::DeclarationCompatibility,
        if valid { Outcome::Valid } else { Outcome::Invalid },
        members,
        act,
    )
}

/// What an `AUDIT_COMPLETENESS` proof is about.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// A link.
    Link(&'a Link),
    /// A membership record.
    Membership(&'a Membership),
}

/// `AUDIT_COMPLETENESS` (§20 →11.2.5), against the whole `chain` of the subject's episode.
///
/// It is complete only if the chain is unbroken and its events lead to the subject as it stands.
pub fn audit_completeness(subject: Subject, chain: &[Record], act: Act) -> Proof {
    let history = History::of(chain);
    let (id, subject_type, episode_id, required, borne_out) = match subject {
        Subject::Link(link) => (
            link.link_id,
            "EPISODE_LINK",
            link.source_episode,
            required_events(link),
            history.replay(link).is_some(),
        ),
        Subject::Membership(record) => {
            let events = [
                Some(EventType::MembershipRecordCreated),
                record.supersedes_record_id.map(|_| EventType::MembershipRecordSuperseded),
            ];
            (
                record.record_id,
                "MEMBERSHIP_RECORD",
                record.episode_id,
                events.into_iter().flatten().collect(),
                history.bears_out_membership(record),
            )
        }
    };
    let present: Vec<_> = history.about(id, episode_id).map(|event| event.0).collect();
    let members = object! {
        "subject_id" => id,
        "subject_type" => subject_type,
        "missing_events" => Value::from_iter(required.iter().copied().filter(|event| !present.contains(event))),
        "required_events" => Value::from_iter(required),
        "present_events" => Value::from_iter(present),
    };
    let complete = borne_out && verify_chain(&episode_id.to_string(), chain).is_ok();
    Proof::new(
        ProofType::AuditCompleteness,
        if complete { Outcome::Complete } else { Outcome::Incomplete },
        members,
        act,
    )
}

/// The events without which a link could not be as it is.
fn required_events(link: &Link) -> Vec<EventType> {
    let dissolved = link.quarantine_resolution == Some(Resolution::Dissolved);
    [
        (EventType::LinkAccepted, true),
        (
            EventType::LinkHealthChanged,
            matches!(link.health_state, Health::Stale | Health::Frozen | Health::Broken)
                && !dissolved,
        ),
        (
            EventType::LinkQuarantined,
            link.quarantined_at.is_some() || link.health_state == Health::Quarantined,
        ),
        (EventType::LinkQuarantineResolved, link.quarantine_resolved_at.is_some()),
        (EventType::QuarantineEscalated, link.quarantine_resolution == Some(Resolution::Escalated)),
    ]
    .into_iter()
    .filter_map(|(event, required)| required.then_some(event))
    .collect()
}
