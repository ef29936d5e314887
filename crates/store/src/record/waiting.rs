//! Calls that wait for their other parts, which may reach any host.

use astp_context::{Digest, Timestamp};
use ctxseal_db::Waiting;

use crate::{Batch, Result, Store};

/// The calls that wait, at a glance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitingTotals {
    /// How many there are.
    pub calls: u64,
    /// How many bytes they hold.
    pub bytes: u64,
    /// When the first is due.
    pub first_due: Option<Timestamp>,
}

impl Batch<'_> {
    /// Locks these [names](Waiting::name_of), and removes and gives the calls that have them.
    pub fn take_waiting(&self, names: &[Digest]) -> Result<Vec<Waiting>> {
        self.step(|| self.db.take_waiting(names))
    }

    /// Removes and gives up to `limit` calls that are due by `time`, longest due first.
    pub fn take_due_waiting(&self, time: Timestamp, limit: usize) -> Result<Vec<Waiting>> {
        self.step(|| self.db.take_due_waiting(time, limit))
    }

    /// Keeps a call whose name this batch has [taken](Self::take_waiting).
    pub fn put_waiting(&self, call: &Waiting) -> Result<()> {
        self.step(|| self.db.put_waiting(call))
    }
}

impl Store {
    /// The calls that wait, on all hosts.
    pub fn waiting_totals(&self) -> Result<WaitingTotals> {
        let (calls, bytes, first_due) = self.db.waiting_totals()?;
        Ok(WaitingTotals { calls, bytes, first_due })
    }
}
