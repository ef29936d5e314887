//! The constructions of `astp-links`, for which ASTP itself pins almost no digest.

use std::time::Duration;

use anyhow::Result;
use astp_links::*;
use encoding::{Finite, sha3};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Case, Construction,
    published::{EPISODE, id},
    spine::chain,
};

const TARGET: Uuid = Uuid::from_u128(0x6ba7b810_9dad_11d1_80b4_00c04fd430c8);
const OPEN: Facts =
    Facts { source: End::Open, target: End::Open, existing: &[], id_is_used: false };

/// A record's members, less its own hash.
fn inputs(record: impl Serialize) -> Value {
    let mut inputs = json!(record);
    if let Some(members) = inputs.as_object_mut() {
        members.retain(|name, _| !name.ends_with("_hash"));
    }
    inputs
}

fn ordered(name: &str, record: impl Serialize, preimage: impl ToString) -> Case {
    Case::new(name, inputs(record), preimage.to_string())
        .with(json!({"text": preimage.to_string()}))
}

/// The asserted link of ASTP's vector file.
pub(crate) fn published_link() -> Result<Link> {
    let new = NewLink::new(EPISODE, LinkType::ContinuesFrom, TARGET);
    Ok(new.assert(id(0x2d), OPEN, Act { by: "agent-α", at: crate::fixture::at(0) })?.0)
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let act = Act { by: "agent-α", at: "2026-01-01T00:00:00.123Z".parse()? };
    let signal = |signal_type, weight: f64, value: f64| -> Result<Signal> {
        Ok(Signal {
            signal_type,
            signal_weight: weight.try_into()?,
            signal_value: value.try_into()?,
            computed_at: act.at.into(),
        })
    };
    let signals = [
        ("published similarity", signal(SignalType::SemanticSimilarity, 0.6, 0.91)?),
        ("published overlap", signal(SignalType::ParticipantOverlap, 0.4, 0.5)?),
        ("negative zero and an exponent", signal(SignalType::SharedArtifact, -0.0, 1e16)?),
    ];
    let mut new = NewLink::new(EPISODE, LinkType::ContinuesFrom, TARGET);
    let (published, accepted) = new.assert(id(0x2d), OPEN, act)?;
    (new.link_type, new.target_version) = (LinkType::InformedBy, Some("1.2.3".parse()?));
    let candidate = |discovery: f64, auto_accept: f64| -> Result<Candidate> {
        let thresholds = Thresholds {
            discovery: Finite::try_from(discovery)?,
            auto_accept: auto_accept.try_into()?,
        };
        Ok(Candidate::new(new, signals.iter().map(|signal| signal.1).collect(), thresholds)?)
    };
    let sealed = Facts {
        source: End::Sealed(sha3("source").into(), act.at),
        target: End::Sealed(sha3("target").into(), act.at),
        ..OPEN
    };
    let (mut inferred, _) = candidate(1e-5, 0.5)?.accept(id(0x2e), sealed, act)?;
    inferred.created_at = "2026-01-01T05:30:00.123456+05:30".parse()?;

    let mut tracked = Tracked::from(published.clone());
    let mut proposal = Proposal::new(id(0x502), candidate(0.5, 0.9)?, id(0x2f));
    let mut events = vec![
        accepted,
        candidate(0.75, 0.9)?.reject(OPEN)?,
        proposal.candidate.propose(id(0x2f), OPEN)?,
    ];
    events.extend([
        proposal.reject(RejectionReason::NotRelated, act)?,
        tracked.observe_unreachable(act)?,
    ]);
    events.extend([
        tracked.quarantine("e\u{301}", Duration::ZERO, act)?,
        tracked.escalate(EscalationReason::TtlExceeded, act)?,
    ]);
    events.push(tracked.resolve(Resolution::Dissolved, act)?);
    let links = [
        ("published link", published),
        ("inferred, between sealed ends", inferred),
        ("published link, once dissolved", tracked.link),
    ];

    let group = Group { system: "astp_native", id: "e\u{301}\"\n🦀" };
    let membership = |role| NewMembership { episode_id: EPISODE, group, role };
    let (mut first, created) = membership(Role::Primary).assert(
        id(0x30),
        None,
        Act { at: "2026-01-01T00:00:00Z".parse()?, ..act },
    )?;
    let (second, succession) =
        membership(Role::Archived).supersede(&mut first, id(0x31), Some("closed"), act)?;
    events.extend([created].into_iter().chain(succession));

    let capabilities = [("b", None), ("a", Some("東京"))].map(|(name, about)| Capability {
        capability_id: name.into(),
        description: about.map(Into::into),
    });
    let mut declarations = Vec::<Declaration>::new();
    for (version, count) in [("1.0.0", 0), ("1.1.0", 1), ("2.0.0", 2)] {
        let new = Declaration::new(
            id(0x40 + count as u64),
            group,
            version.parse()?,
            capabilities[..count].to_vec(),
            act,
        );
        if let Some(prior) = declarations.last_mut() {
            events.push(prior.bump(prior.declaration_version, &new, &[])?.1);
        }
        declarations.push(new);
    }

    Ok(vec![
        Construction {
            file: "astp/link-signal",
            specification: "ASTP §20 →2",
            rule: "SHA3-256(\"LINK_SIGNAL:v2:\" ‖ STRING(signal_type) ‖ FLOAT(signal_weight) ‖ \
                   FLOAT(signal_value) ‖ TIMESTAMP(computed_at))",
            cases: signals
                .iter()
                .map(|(name, signal)| Case::new(name, json!(signal), signal.preimage()))
                .collect(),
        },
        Construction {
            file: "astp/link",
            specification: "ASTP §20 →2",
            rule: "SHA3-256(\"EPISODE_LINK:v2:\" ‖ the fourteen bound fields)",
            cases: links
                .iter()
                .map(|(name, link)| Case::new(name, inputs(link), link.preimage()))
                .collect(),
        },
        Construction {
            file: "astp/link-4x",
            specification: "ASTP CEL-001",
            rule: "SHA3-256(the seventeen members, in the ordered form)",
            cases: links
                .iter()
                .map(|(name, link)| ordered(name, link, link.legacy_preimage()))
                .collect(),
        },
        Construction {
            file: "astp/membership",
            specification: "ASTP MR-001",
            rule: "SHA3-256(the nine members, in the ordered form)",
            cases: vec![
                ordered("superseded, at a whole second", &first, first.preimage()),
                ordered("successor", &second, second.preimage()),
            ],
        },
        Construction {
            file: "astp/declaration",
            specification: "ASTP CD-001",
            rule: "SHA3-256(the seven members, in the ordered form)",
            cases: declarations
                .iter()
                .map(|it| ordered(&it.declaration_version.to_string(), it, it.preimage()))
                .collect(),
        },
        Construction {
            file: "astp/link-events",
            specification: "ASTP §8.1, §20 →11.4",
            rule: "SHA3-256(\"AUDIT_RECORD:v2:\" ‖ the seventeen fields before record_hash), for \
                   each of the twelve events",
            cases: chain(&events)?,
        },
    ])
}
