//! Verifying a whole store again.

mod ages;
mod history;
mod ledger;
mod links;
mod log;
mod report;
mod store_records;

use astp_context::{Violation, entry_hashes};
use astp_core::protocol::audit::{CLOCK_RESET, verify_chain, verify_clocks};
use ctxseal_db::{Db, EpisodeRow};

use crate::{
    Notice, Result, Store, calls::context::Calls, clock, prove::export::full_proof,
    read::episode::Loaded,
};

pub use self::report::{CheckReport, Problem};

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
            store_records::check_settings,
            store_records::check_holds,
            links::check,
            store_records::check_readers,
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
    if db.labels(row.key)?.len() as u64 != row.label_count {
        report.fail("damaged", format!("episode {id} has lost or gained a label"));
    }
    report.note(Calls::confirm(db, row, &loaded))?;
    let chain = db.chain(&id.to_string())?;
    history::check_episode(db, row, &loaded, &chain, report)?;
    ages::check_episode(db, row, &chain, report)?;
    log::check_episode(db, row, &chain, report)?;
    ledger::check_episode(db, row, &loaded, &chain, report)?;
    history::check_keys(row, &chain, report)?;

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
    for key in db.chain_keys(&[])? {
        let chain = db.chain(&key)?;
        report.audit_records += chain.len() as u64;
        if let Err(error) = verify_chain(&key, &chain).and_then(|()| verify_clocks(&chain)) {
            report.fail("broken_audit_chain", format!("chain {key}: {error}"));
        }
        if let Ok(episode_id) = key.parse()
            && db.find_episode(episode_id)?.is_none()
        {
            let message = format!("episode {key} has an audit chain but is missing");
            report.fail("audit_disagrees", message);
        }
    }
    Ok(())
}

fn check_clock(db: &Db, report: &mut CheckReport) -> Result<()> {
    let mut latest = None;
    let mut is_reversed = false;
    db.each_record(|record| {
        let time = Some(record.wall_clock_time);
        is_reversed |= time < latest && record.delta_type != CLOCK_RESET;
        latest = time;
        Ok(())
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
