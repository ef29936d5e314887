//! The verdict on a `ctxseal-records/1`.

use std::collections::HashSet;

use astp_core::protocol::audit::{CLOCK_RESET, Record};
use astp_links::{Findings, Records};
use encoding::json::{self, Value};

use crate::{Error, Verdict, pointers::under, words::count};

/// The members of a link that its hash leaves out, unless that has the 4.x form.
pub(crate) const LINK_STATE: [&str; 5] =
    ["created_by", "health_state", "health_checked_at", "quarantine_reason", "quarantined_at"];
/// Those that it leaves out in either form.
pub(crate) const LINK_RESOLUTION: [&str; 2] = ["quarantine_resolved_at", "quarantine_resolution"];

/// Fails the verdict if the document holds audit records of the 4.x form, which we cannot recompute.
pub(crate) fn refuse_legacy_audit(document: &str, verdict: &mut Verdict) -> Result<(), Error> {
    let Ok(Some(Ok(audit))) = json::member(document, "audit").map(|audit| audit.map(json::items))
    else {
        return Ok(());
    };
    let genesis = Value::from("GENESIS");
    for (index, record) in audit.into_iter().map(json::parse).enumerate() {
        let record = record?;
        if record["prior_audit_hash"] == genesis || record["prev_audit_hash"] == genesis {
            let message = format_args!(
                "at /audit/{index}: an audit chain of the 4.x form (§8.3) is unsupported; \
                 remove it to verify the rest"
            );
            verdict.broken("unsupported_audit_record", message);
        }
    }
    Ok(())
}

/// Says so if a chain admits that its time was set back, which G-4 otherwise fails.
pub(crate) fn report_clock_resets(audit: &[Record], verdict: &mut Verdict) {
    if audit.iter().any(|record| record.delta_type == CLOCK_RESET) {
        let message = "the recorder says that its clock had been ahead, and set it back, so the \
                       times of the audit records do not show their order";
        verdict.warn("clock_reset", message);
    }
}

pub(crate) fn check(records: &Records, verdict: &mut Verdict) {
    let findings = records.check();
    for violation in &findings.violations {
        verdict.broken(violation.code(), violation);
    }
    if verdict.intact() {
        report(records, &findings, verdict);
        report_clock_resets(&records.audit, verdict);
    }
    if !findings.absent.is_empty() {
        let absent = count(findings.absent.len(), "record that is", "records that are");
        verdict.warn(
            "records_absent",
            format_args!("the audit chains name {absent} not in this file"),
        );
    }

    let unreplayed: HashSet<_> = findings.without_events.iter().collect();
    let legacy: HashSet<_> = findings.legacy_links.iter().collect();
    let mut fields = Vec::new();
    if !legacy.is_empty() {
        fields.extend(under("/links/*", &["source_episode_root", "target_episode_root"]));
    }
    let bare = || records.links.iter().filter(|link| unreplayed.contains(&link.link_id));
    if bare().any(|link| !legacy.contains(&link.link_id)) {
        fields.extend(under("/links/*", &LINK_STATE));
    }
    if bare().next().is_some() {
        fields.extend(under("/links/*", &LINK_RESOLUTION));
    }
    verdict.not_covered(fields);
}

fn report(records: &Records, findings: &Findings, verdict: &mut Verdict) {
    let mut pass = |code, number, noun: &str, holds| {
        if number > 0 {
            verdict
                .pass(code, format_args!("{}: {holds}", count(number, noun, &format!("{noun}s"))));
        }
    };
    let legacy = findings.legacy_links.len();
    let in_4x = "the hash recomputes in the 4.x form, which covers neither Episode root";
    let replays = "health is as replaying the audit events leaves it";
    let succeeds = "hash and succession hold";
    pass(
        "link_hash_v2",
        records.links.len() - legacy,
        "link",
        "the hash recomputes in the v2 form",
    );
    pass("link_hash_4x", legacy, "link", in_4x);
    pass("link_health", findings.replayed.len(), "link", replays);
    pass("membership_chain", records.memberships.len(), "membership record", succeeds);
    pass("declaration_chain", records.declarations.len(), "declaration", succeeds);
    pass("audit_chain", findings.chains, "audit chain", "unbroken from the first record");
    if verdict.checks().is_empty() {
        verdict.warn("no_records", "the file holds no records");
    }
    if !findings.without_events.is_empty() {
        verdict.skip(
            "audit_events",
            format_args!(
                "the audit events of {}: they are not in this file, or not in a form that can be replayed",
                count(findings.without_events.len(), "record", "records")
            ),
        );
    }
    if !records.links.is_empty() {
        verdict.skip(
            "link_ends",
            "that each link's ends exist and have the roots it binds: that takes their seals",
        );
    }
    verdict.skip(
        "unkeyed_records",
        "these records are unkeyed: intact, never trusted, and a chain cut short still verifies",
    );
}
