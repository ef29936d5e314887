//! Verifying a whole store again.

mod ages;
mod history;
mod log;

use astp_context::{Violation, entry_hashes};
use astp_core::protocol::audit::{CLOCK_RESET, verify_chain, verify_clocks};
use ctxseal_db::{Db, EpisodeRow};
use serde::Serialize;

use crate::{
    Error, Notice, Result, Store, clock, ledger, links::records, prove::full_proof,
    read::episode::Loaded, seal::keys,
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
    /// Messages read.
    pub messages: u64,
    /// Of those, the ones whose text was hashed again.
    pub messages_rehashed: u64,
    /// Links checked against their hashes, their ends and their events.
    pub links: u64,
    /// Membership records checked.
    pub memberships: u64,
    /// Declarations checked.
    pub declarations: u64,
    /// Audit records read.
    pub audit_records: u64,
    /// Ledger entries matched to what they record.
    pub ledger_entries: u64,
    /// Leaves of the transparency log, hashed again and compared with the episodes.
    pub log_leaves: u64,
    /// The episodes that the log holds and that a restore could not bring back. They are no failure.
    pub lost_episodes: Vec<astp_context::Uuid>,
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

impl Store {
    /// Recomputes every seal and audit chain, hashes all retained content again, compares the
    /// store with its log, and looks for bytes that an erasure should have removed.
    pub fn check(&self) -> Result<CheckReport> {
        const CHECKS: &[fn(&Db, &mut CheckReport) -> Result<()>] = &[
            check_database,
            check_episodes,
            ledger::check_coverage,
            check_chains,
            log::check_leaves,
            log::check_cosigned,
            check_clock,
            history::check_settings,
            crate::erase::holds::check,
            records::check,
            check_erasures,
        ];
        self.read_log(|db| {
            let mut report = CheckReport::default();
            for check in CHECKS {
                let checked = check(db, &mut report);
                report.note(checked)?;
            }
            report.failures.dedup();
            Ok(report)
        })
    }

    /// As [`Self::check`], and fails too unless the log extends a checkpoint that was kept elsewhere.
    pub fn check_since(&self, kept: &tlog::Checkpoint) -> Result<CheckReport> {
        let mut report = self.check()?;
        let checked =
            self.read(|db| log::check_since(db, kept, "the checkpoint given", &mut report));
        report.note(checked).map(|()| report)
    }
}

fn check_database(db: &Db, report: &mut CheckReport) -> Result<()> {
    for fault in db.integrity_faults()? {
        report.fail("damaged", fault);
    }
    Ok(())
}

fn check_episodes(db: &Db, report: &mut CheckReport) -> Result<()> {
    for key in db.episode_keys()? {
        let checked = EpisodeRow::at(db, key).and_then(|row| check_episode(db, &row, report));
        report.note(checked)?;
    }
    Ok(())
}

fn check_episode(db: &Db, row: &EpisodeRow, report: &mut CheckReport) -> Result<()> {
    let id = row.episode_id;
    let loaded = Loaded::of(db, row)?;
    report.episodes += 1;
    for (entry, kept) in loaded.episode.entries.iter().zip(&loaded.kept) {
        report.entries += 1;
        report.contents_rehashed += u64::from(kept.content().is_some());
        report.note(kept.confirm(db, entry))?;
    }
    for message in &loaded.messages {
        report.messages += 1;
        report.messages_rehashed += u64::from(message.content.is_some());
        report.note(message.confirm(db))?;
    }
    let chain = db.chain(&id.to_string())?;
    history::check_episode(db, row, &loaded, &chain, report)?;
    ages::check_episode(db, row, &chain, report)?;
    log::check_episode(db, row, &chain, report)?;
    ledger::check_episode(db, row, &loaded, &chain, report)?;
    keys::check_episode(row, &chain, report)?;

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

fn check_chains(db: &Db, report: &mut CheckReport) -> Result<()> {
    for key in db.chain_keys()? {
        let chain = db.chain(&key)?;
        report.audit_records += chain.len() as u64;
        if let Err(error) = verify_chain(&key, &chain).and_then(|()| verify_clocks(&chain)) {
            report.fail("broken_audit_chain", format!("chain {key}: {error}"));
        }
        if let Ok(episode_id) = key.parse()
            && db.find_episode(episode_id)?.is_none()
        {
            report.fail(
                "audit_disagrees",
                format!("episode {key} has an audit chain but is missing"),
            );
        }
    }
    Ok(())
}

fn check_clock(db: &Db, report: &mut CheckReport) -> Result<()> {
    let mut latest = None;
    let mut is_reversed = false;
    db.each_record(&mut |record| {
        let time = Some(record.wall_clock_time);
        is_reversed |= time < latest && record.delta_type != CLOCK_RESET;
        latest = time;
    })?;
    if is_reversed {
        report.fail("audit_time_reversed", "an audit record is dated before an earlier one");
    }
    let clock = db.clock()?;
    if clock::is_ahead(clock) {
        report.fail("clock_ahead", Notice::ClockAhead(clock));
    }
    Ok(())
}

fn check_erasures(db: &Db, report: &mut CheckReport) -> Result<()> {
    for (place, count) in db.strays()?.into_iter().filter(|&(_, count)| count > 0) {
        let message =
            format!("{count} rows of {place} belong to nothing, so no erasure can reach them");
        report.fail("stray_bytes", message);
    }
    if db.has_unfinished_erasure()? {
        let message =
            "erased bytes may remain in the store's files; close other connections and check again";
        report.fail("erasure_unfinished", message);
    }
    Ok(())
}
