//! Comparing links, memberships and proposals with their episodes and their audit chains.

use std::collections::HashMap;

use astp_core::protocol::audit::Record;
use astp_links::{Decision, End, EventType, Facts, Violation};
use ctxseal_db::Db;
use encoding::{Uuid, canonical};

use crate::{
    CheckReport, Result,
    links::{end, records::records},
};

pub(super) fn check(db: &Db, report: &mut CheckReport) -> Result<()> {
    let records = records(db, None)?;
    report.links = records.links.len() as u64;
    report.memberships = records.memberships.len() as u64;
    report.declarations = records.declarations.len() as u64;
    let findings = records.check();
    let mut violations = findings.violations;
    // The chains have been reported on already.
    violations.retain(|violation| !matches!(violation, Violation::Audit(..)));
    let mut disagreeing = [findings.without_events, findings.absent].concat();

    let replayed = findings.replayed.iter().map(|tracked| (tracked.link.link_id, tracked));
    let replayed: HashMap<_, _> = replayed.collect();
    for stored in db.links(None)? {
        let link = &stored.link;
        let source = end(db, link.source_episode)?;
        if let Err(violation) = link.check_ends(source, end(db, link.target_episode)?) {
            violations.push(violation);
        }
        if replayed.get(&link.link_id).is_some_and(|replayed| **replayed != stored) {
            disagreeing.push(link.link_id);
        }
    }
    for record in &records.memberships {
        if db.find_episode(record.episode_id)?.is_none() {
            violations.push(Violation::MissingEpisode(record.episode_id.to_string()));
        }
    }
    disagreeing.extend(changed_proposals(db, &records.audit)?);
    violations.extend(disagreeing.into_iter().map(Violation::AuditDisagrees));
    for violation in violations {
        report.fail(violation.code(), violation);
    }
    Ok(())
}

/// The proposals that are not stored as `audit` says that they were made and decided.
fn changed_proposals(db: &Db, audit: &[Record]) -> Result<Vec<Uuid>> {
    let mut proposed = HashMap::new();
    let mut decisions = HashMap::new();
    for record in audit {
        let decided = record.forward()["proposed_audit_event_id"].as_str().map(str::parse);
        match (record.delta_type.parse(), decided) {
            (Ok(EventType::LinkProposed), _) => {
                proposed.insert(record.audit_id, record.forward_delta.clone());
                decisions.insert(record.audit_id, None)
            }
            (Ok(EventType::LinkAccepted), Some(Ok(id))) => {
                decisions.insert(id, Some(Decision::Accepted))
            }
            (Ok(EventType::LinkRejected), Some(Ok(id))) => {
                decisions.insert(id, Some(Decision::Rejected))
            }
            _ => continue,
        };
    }
    let mut changed = Vec::new();
    for proposal in db.proposals()? {
        let id = proposal.proposal_id;
        let facts =
            Facts { source: End::Open, target: End::Open, existing: &[], id_is_used: false };
        let event = proposal.candidate.propose(proposal.link_id, facts).ok();
        let delta = event.and_then(|event| canonical::astp(&event.forward).ok());
        if decisions.remove(&id) != Some(proposal.decision) || proposed.remove(&id) != delta {
            changed.push(id);
        }
    }
    changed.extend(decisions.into_keys());
    Ok(changed)
}
