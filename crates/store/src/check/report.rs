//! What a check found.

use serde::Serialize;

use crate::{Error, Result};

/// What [`Store::check`](crate::Store::check) looked at, and what it found wrong.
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
    pub(super) fn note(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(Error::Damaged(message)) => self.fail("damaged", message),
            Err(Error::Violation(violation)) => self.fail(violation.code(), violation),
            other => other?,
        }
        Ok(())
    }
}
