//! Verifying a whole store again.

use std::collections::HashSet;

use astp_context::{Violation, entry_hashes};
use astp_core::audit::{Record, verify_chain};
use encoding::json::Value;
use rusqlite::Connection;
use serde::Serialize;

use crate::{
    Error, Result, Store, audit, columns,
    episode::EpisodeRow,
    erase,
    prove::full_proof,
    records,
    secrets::{CONTENTS, SALTS, SOURCES},
    witnesses,
};

/// What [`Store::check`] looked at, and what it found wrong.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Episodes read.
    pub episodes: u64,
    /// Of those, the ones whose seal was recomputed.
    pub sealed: u64,
    /// Entries read.
    pub entries: u64,
    /// Of those, the ones whose retained content was hashed again.
    pub contents_rehashed: u64,
    /// Links checked against their hashes, their ends and their events.
    pub links: u64,
    /// Membership records checked.
    pub memberships: u64,
    /// Declarations checked.
    pub declarations: u64,
    /// Audit records read.
    pub audit_records: u64,
    /// Everything wrong. The store is sound if this is empty.
    pub failures: Vec<Problem>,
}

/// One thing wrong with a store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// A stable name for its kind.
    pub code: &'static str,
    /// What and where.
    pub message: String,
}

impl CheckReport {
    pub(crate) fn fail(&mut self, code: &'static str, message: impl ToString) {
        self.failures.push(Problem { code, message: message.to_string() });
    }

    /// Turns damage into a failure, so that the check can go on.
    fn note(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(Error::Damaged(message)) => self.fail("damaged", message),
            Err(Error::Violation(violation)) => self.fail(violation.code(), violation),
            other => other?,
        }
        Ok(())
    }
}

/// The rows of contents, salts and sources that some entry points to.
type Referenced = [HashSet<i64>; 3];

impl Store {
    /// Recomputes every seal and audit chain, hashes all retained content again, and looks for
    /// bytes that an erasure should have removed.
    pub fn check(&self) -> Result<CheckReport> {
        self.read(|db| {
            let mut report = CheckReport::default();
            for finding in columns::all(db, "PRAGMA integrity_check", [], |row| row.get::<_, String>(0))? {
                if finding != "ok" {
                    report.fail("damaged", finding);
                }
            }
            let mut referenced = Referenced::default();
            for episode_id in columns::all(db, "SELECT episode_id FROM episodes ORDER BY id", [], |row| row.get(0))? {
                let checked = EpisodeRow::get(db, episode_id).and_then(|row| check_episode(db, &row, &mut referenced, &mut report));
                report.note(checked)?;
            }
            for (table, referenced) in [CONTENTS, SALTS, SOURCES].into_iter().zip(referenced) {
                let strays = table.live_rows(db)?.iter().filter(|row| !referenced.contains(row)).count();
                if strays > 0 {
                    report.fail("stray_bytes", format!("{strays} rows of {} belong to no entry but are not zeroed", table.name));
                }
            }
            let checked = check_chains(db, &mut report);
            report.note(checked)?;
            let checked = records::check(db, &mut report);
report.note(checked)?;
if erase::unscrubbed(db)?.is_some() {
                report.fail("erasure_unfinished", "erased bytes may remain in the write-ahead log; close other connections and check again");
            }
            Ok(report)
        })
    }
}

fn check_episode(
    db: &Connection,
    row: &EpisodeRow,
    referenced: &mut Referenced,
    report: &mut CheckReport,
) -> Result<()> {
    let (id, loaded) = (row.episode_id, row.load(db)?);
    report.episodes += 1;
    for (entry, place) in loaded.episode.entries.iter().zip(&loaded.places) {
        report.entries += 1;
        report.contents_rehashed += u64::from(place.content.is_some());
        report.note(place.confirm(db, entry))?;
        referenced[0].extend(place.content.iter().flat_map(|content| content.rows()));
        referenced[1].extend(place.salt_row);
        referenced[2].extend(place.source_row);
    }

    let chain = audit::chain(db, &id.to_string())?;
    let latest =
        |event| chain.iter().rfind(|record| record.delta_type == event).map(Record::forward);
    let counts = row.counts(db)?;
    let recorded = (counts.entries + counts.segments + counts.signals > 0).then(|| counts.into());
    let sealed = row.seal.as_ref().map(|seal| Value::from(seal.episode_root_hash));
    let witnessed = chain.iter().filter(|record| record.delta_type == audit::WITNESS_ADDED);
    if latest(audit::EPISODE_OPENED).is_none()
        || !witnessed.map(Record::forward).eq(witnesses::of(db, id)?.iter().map(witnesses::delta))
        || latest(audit::CONTEXT_RECORDED) != recorded
        || latest(audit::EPISODE_SEALED).map(|delta| delta["episode_root_hash"].clone()) != sealed
    {
        report.fail("audit_disagrees", format!("episode {id} is not as its audit chain says"));
    }

    if row.seal.is_none() {
        return Ok(entry_hashes(id, &loaded.episode.entries).map(drop)?);
    }
    report.sealed += 1;
    let findings = full_proof(db, row, loaded)?.check();
    // `check_chains` reports a broken chain.
    for violation in
        findings.violations().iter().filter(|violation| !matches!(violation, Violation::Audit(_)))
    {
        report.fail(violation.code(), format!("episode {id}: {violation}"));
    }
    Ok(())
}

fn check_chains(db: &Connection, report: &mut CheckReport) -> Result<()> {
    for key in
        columns::all(db, "SELECT DISTINCT chain_key FROM audit", [], |row| row.get::<_, String>(0))?
    {
        let chain = audit::chain(db, &key)?;
        report.audit_records += chain.len() as u64;
        if let Err(error) = verify_chain(&key, &chain) {
            report.fail("broken_audit_chain", format!("chain {key}: {error}"));
        }
        if let Ok(episode_id) = key.parse()
            && EpisodeRow::find(db, episode_id)?.is_none()
        {
            report.fail(
                "audit_disagrees",
                format!("episode {key} has an audit chain but is missing"),
            );
        }
    }
    let times = columns::all(db, "SELECT record FROM audit ORDER BY id", [], |row| {
        Ok(columns::document::<Record>(row)?.wall_clock_time)
    })?;
    if !times.is_sorted() {
        report.fail("audit_time_reversed", "an audit record is dated before an earlier one");
    }
    Ok(())
}
