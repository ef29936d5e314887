//! Comparing the settings, the holds and the record of readers with their audit chains.

use std::collections::{BTreeMap, BTreeSet};

use ctxseal_db::{Db, from_json};
use encoding::json::Value;

use crate::{CheckReport, Hold, Result, Settings, audit, browse::access, holds};

pub(super) fn check_settings(db: &Db, report: &mut CheckReport) -> Result<()> {
    Settings::of(db)?;
    let mut audited = BTreeMap::new();
    for record in db.chain(audit::STORE_CHAIN)? {
        let delta = record.forward();
        if let Some(setting) = delta["setting"].as_str().and_then(|name| name.parse().ok()) {
            match delta["value"].as_str() {
                Some(value) => audited.insert(setting, value.to_owned()),
                None => audited.remove(&setting),
            };
        }
    }
    if audited != crate::settings::stored(db)?.into_iter().collect() {
        report.fail("audit_disagrees", "the settings are not what the store's audit chain says");
    }
    Ok(())
}

/// Checks that the holds in force are those that were placed and not released, and as they were placed.
pub(super) fn check_holds(db: &Db, report: &mut CheckReport) -> Result<()> {
    let mut audited = BTreeMap::new();
    for record in db.chain(audit::STORE_CHAIN)? {
        let delta = record.forward();
        match (&*record.delta_type, delta["hold"].as_str()) {
            (holds::PLACED, Some(name)) => {
                audited.insert(name.to_owned(), delta["commitment"].clone())
            }
            (holds::RELEASED, Some(name)) => audited.remove(name),
            _ => continue,
        };
    }
    let mut changed = BTreeSet::new();
    for stored in db.holds()? {
        let name = from_json::<Hold>(&stored)?.name;
        // A read-only store of schema 2 has audited only the name.
        let agrees = |hash: Value| hash.is_null() || hash == holds::commitment(&stored).into();
        if !audited.remove(&name).is_some_and(agrees) {
            changed.insert(name);
        }
    }
    for name in changed.iter().chain(audited.keys()) {
        report.fail("audit_disagrees", format!("the hold {name} is not as the audit chain says"));
    }
    Ok(())
}

/// Checks that the chain of who read what still ends where it did. Its hashes are checked as every chain's are.
pub(super) fn check_readers(db: &Db, report: &mut CheckReport) -> Result<()> {
    let remembered = db.retry_notes(&[*access::LAST_RECORD])?.pop().flatten().unwrap_or_default();
    if access::last_hash(db)? != remembered {
        let message = "the latest records of who read what are missing or were replaced";
        report.fail("audit_disagrees", message);
    }
    Ok(())
}
