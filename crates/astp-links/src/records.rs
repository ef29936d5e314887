//! `ctxseal-records/1`: links, memberships, declarations and audit chains, checked together.

use std::collections::{BTreeMap, HashMap, HashSet};

use astp_core::protocol::audit::{Record, verify_chain, verify_clocks};
use encoding::Uuid;
use serde::{Deserialize, Serialize};

use crate::{
    Declaration, Form, Link, Membership, Tracked, Violation,
    history::History,
    proofs::{in_line, membership_line},
    violation::require,
};

encoding::vocabulary! {
    /// The `format` member.
    Format {
        V1 = "ctxseal-records/1",
    }
}

/// Records of §20, for anyone to check offline. Every array is optional.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Records {
    format: Format,
    /// Links.
    #[serde(default)]
    pub links: Vec<Link>,
    /// Whole successions of memberships.
    #[serde(default)]
    pub memberships: Vec<Membership>,
    /// Whole successions of declarations.
    #[serde(default)]
    pub declarations: Vec<Declaration>,
    /// Audit chains, each from its first record.
    #[serde(default)]
    pub audit: Vec<Record>,
}

impl Default for Records {
    fn default() -> Self {
        Self {
            format: Format::V1,
            links: Vec::new(),
            memberships: Vec::new(),
            declarations: Vec::new(),
            audit: Vec::new(),
        }
    }
}

/// What [`Records::check`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Findings {
    /// Every rule that the records break.
    pub violations: Vec<Violation>,
    /// The links whose hash is in the 4.x form.
    pub legacy_links: Vec<Uuid>,
    /// Each link whose events are here, as replaying them leaves it.
    pub replayed: Vec<Tracked>,
    /// The records whose events are not here, or not in a form that can be replayed.
    pub without_events: Vec<Uuid>,
    /// The records that an event says were made, but that are not here.
    pub absent: Vec<Uuid>,
    /// How many audit chains there are.
    pub chains: usize,
}

impl Findings {
    fn note(&mut self, result: Result<(), Violation>) {
        self.violations.extend(result.err());
    }
}

impl Records {
    /// The value of the `format` member.
    pub const FORMAT: &str = Format::V1.as_str();

    /// Checks hashes, exclusivity, succession and chains, and each record against its events where
    /// its chain is here.
    pub fn check(&self) -> Findings {
        let history = History::of(&self.audit);
        let (violations, legacy_links, replayed, without_events, absent) = Default::default();
        let mut findings = Findings {
            violations,
            legacy_links,
            replayed,
            without_events,
            absent,
            chains: history.chains.len(),
        };
        for (key, chain) in &history.chains {
            findings.note(
                verify_chain(key, chain.iter().copied())
                    .and_then(|()| verify_clocks(chain.iter().copied()))
                    .map_err(|error| Violation::Audit(key.clone(), error)),
            );
        }
        self.check_links(&history, &mut findings);
        self.check_memberships(&history, &mut findings);
        self.check_declarations(&history, &mut findings);

        // Each record's id, and its successor's.
        let links = self.links.iter().map(|link| (link.link_id, None));
        let memberships = self
            .memberships
            .iter()
            .map(|record| (record.record_id, record.superseded_by_record_id));
        let declarations =
            self.declarations.iter().map(|record| (record.declaration_id, record.superseded_by));
        let (mut ids, superseded) = (HashSet::new(), HashSet::<_>::from_iter(history.superseded()));
        for (id, successor) in links.chain(memberships).chain(declarations) {
            findings.note(require(ids.insert(id), Violation::ReusedId(id)));
            findings.note(require(
                successor.is_some() || !superseded.contains(&id),
                Violation::AuditDisagrees(id),
            ));
        }
        findings.absent = history.created().filter(|id| !ids.contains(id)).collect();
        findings.absent.sort_unstable();
        findings
    }

    fn check_links(&self, history: &History, findings: &mut Findings) {
        let mut types = HashMap::<_, Vec<_>>::new();
        for link in &self.links {
            let (id, existing) = (
                link.link_id,
                types.entry((link.source_episode, link.target_episode)).or_default(),
            );
            let in_link = |violation| Violation::InLink(id, Box::new(violation));
            let form = link.check().map_err(in_link);
            let legacy = form == Ok(Form::Legacy);
            findings.legacy_links.extend(legacy.then_some(id));
            findings.note(form.map(drop));
            findings.note(link.link_type.check_beside(existing).map_err(in_link));
            if !existing.contains(&link.link_type) {
                existing.push(link.link_type);
            }
            match (!legacy && history.can_replay(link)).then(|| history.replay(link)) {
                None => findings.without_events.push(id),
                Some(Some(tracked)) => findings.replayed.push(tracked),
                Some(None) => findings.violations.push(Violation::AuditDisagrees(id)),
            }
        }
    }

    fn check_memberships(&self, history: &History, findings: &mut Findings) {
        let mut successions = BTreeMap::<_, Vec<_>>::new();
        for record in &self.memberships {
            let id = record.record_id;
            successions.entry((record.episode_id, record.group())).or_default().push(record);
            findings
                .note(require(record.hash() == record.content_hash, Violation::HashMismatch(id)));
            if history.holds_chain(record.episode_id) {
                findings.note(require(
                    history.bears_out_membership(record),
                    Violation::AuditDisagrees(id),
                ));
            } else {
                findings.without_events.push(id);
            }
        }
        for records in successions.values() {
            findings.note(require(
                membership_line(records).is_some(),
                Violation::BrokenSuccession(records[0].record_id),
            ));
        }
    }

    fn check_declarations(&self, history: &History, findings: &mut Findings) {
        let mut successions = BTreeMap::<_, Vec<_>>::new();
        for declaration in &self.declarations {
            successions.entry(declaration.group()).or_default().push(declaration);
            findings.note(require(
                declaration.hash() == declaration.declaration_hash,
                Violation::HashMismatch(declaration.declaration_id),
            ));
        }
        for (group, declarations) in successions {
            let line = in_line(&declarations, |declaration| {
                (declaration.declaration_id, declaration.superseded_by)
            });
            let Some(line) = line.filter(|line| {
                line.is_sorted_by(|prior, new| prior.declaration_version < new.declaration_version)
            }) else {
                findings
                    .violations
                    .push(Violation::BrokenSuccession(declarations[0].declaration_id));
                continue;
            };
            if !history.holds_chain(group.chain_key()) {
                findings
                    .without_events
                    .extend(line[1..].iter().map(|declaration| declaration.declaration_id));
                continue;
            }
            for (prior, new) in [None].into_iter().chain(line.iter().copied().map(Some)).zip(&line)
            {
                findings.note(require(
                    history.bears_out_declaration(prior, new),
                    Violation::AuditDisagrees(new.declaration_id),
                ));
            }
        }
    }
}
