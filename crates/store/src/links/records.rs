//! Links, memberships and declarations together: exported, and checked.

use std::collections::{BTreeSet, HashMap, HashSet};

use astp_links::{Decision, End, EventType, Facts, Membership, Records, Violation};
use ctxseal_db::Db;
use encoding::{Uuid, canonical, nfc};

use crate::{CheckReport, Result, Store, links::end};

impl Store {
    /// The links from one episode and its memberships, or those of all, with their groups'
    /// declarations and the whole audit chain of each.
    pub fn export_records(&self, episode_id: Option<Uuid>) -> Result<Records> {
        self.read(|db| records(db, episode_id))
    }
}

fn records(db: &Db, episode_id: Option<Uuid>) -> Result<Records> {
    let mut records = Records::default();
    records.links = db.links(episode_id)?.into_iter().map(|tracked| tracked.link).collect();
    records.memberships = db.memberships(episode_id)?;
    let groups: HashSet<_> = records.memberships.iter().map(Membership::group).collect();
    records.declarations = db
        .declarations(None)?
        .into_iter()
        .filter(|it| episode_id.is_none() || groups.contains(&it.group()))
        .collect();

    let keys: BTreeSet<String> = match episode_id {
        Some(id) => records
            .declarations
            .iter()
            .map(|it| nfc(&it.group().chain_key()).into())
            .chain([id.to_string()])
            .collect(),
        None => {
            let types = Vec::from_iter(EventType::ALL.iter().map(|event| event.as_str()));
            db.chain_keys_with(&types)?.into_iter().collect()
        }
    };
    for key in keys {
        records.audit.extend(db.chain(&key)?);
    }
    Ok(records)
}

pub(crate) fn check(db: &Db, report: &mut CheckReport) -> Result<()> {
    let records = records(db, None)?;
    (report.links, report.memberships) =
        (records.links.len() as u64, records.memberships.len() as u64);
    report.declarations = records.declarations.len() as u64;
    let findings = records.check();
    // The chains have been reported on already.
    let mut violations: Vec<_> =
        findings.violations.into_iter().filter(|it| !matches!(it, Violation::Audit(..))).collect();
    violations.extend(
        [findings.without_events, findings.absent]
            .concat()
            .into_iter()
            .map(Violation::AuditDisagrees),
    );

    let replayed: HashMap<_, _> =
        findings.replayed.iter().map(|tracked| (tracked.link.link_id, tracked)).collect();
    for stored in db.links(None)? {
        let link = &stored.link;
        violations.extend(
            link.check_ends(end(db, link.source_episode)?, end(db, link.target_episode)?).err(),
        );
        if replayed.get(&link.link_id).is_some_and(|replayed| **replayed != stored) {
            violations.push(Violation::AuditDisagrees(link.link_id));
        }
    }
    for record in &records.memberships {
        if db.find_episode(record.episode_id)?.is_none() {
            violations.push(Violation::MissingEpisode(record.episode_id.to_string()));
        }
    }

    // Each proposal's decision, as the chains have it.
    let mut proposed = HashMap::new();
    let mut decisions = HashMap::new();
    for record in &records.audit {
        let decided =
            record.forward()["proposed_audit_event_id"].as_str().and_then(|id| id.parse().ok());
        match (record.delta_type.parse(), decided) {
            (Ok(EventType::LinkProposed), _) => {
                proposed.insert(record.audit_id, record.forward_delta.clone());
                decisions.insert(record.audit_id, None)
            }
            (Ok(EventType::LinkAccepted), Some(id)) => {
                decisions.insert(id, Some(Decision::Accepted))
            }
            (Ok(EventType::LinkRejected), Some(id)) => {
                decisions.insert(id, Some(Decision::Rejected))
            }
            _ => None,
        };
    }
    for proposal in db.proposals()? {
        let facts =
            Facts { source: End::Open, target: End::Open, existing: &[], id_is_used: false };
        let delta = proposal
            .candidate
            .propose(proposal.link_id, facts)
            .ok()
            .and_then(|event| canonical::astp(&event.forward).ok());
        if decisions.remove(&proposal.proposal_id) != Some(proposal.decision)
            || proposed.remove(&proposal.proposal_id) != delta
        {
            violations.push(Violation::AuditDisagrees(proposal.proposal_id));
        }
    }
    violations.extend(decisions.into_keys().map(Violation::AuditDisagrees));
    for violation in violations {
        report.fail(violation.code(), violation);
    }
    Ok(())
}
