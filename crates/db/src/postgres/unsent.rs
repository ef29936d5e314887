//! New rows wait here until the next query or the commit, and then go one statement a table.

use std::collections::{BTreeMap, HashSet};

use astp_context::Violation;
use encoding::Uuid;

use super::{Postgres, audit::AuditRow, columns::value, connection::State, secrets::SecretRow};
use crate::{
    Result,
    rows::{EntryRow, EpisodeKey, EpisodeRow, LeafRow, LedgerRow, NodeRow},
};

/// Past this many bytes they are sent at once. A row counts as [`ROW`], beside its content.
const MOST: usize = 4 << 20;
const ROW: usize = 256;

#[derive(Default)]
pub(super) struct Unsent {
    /// Episodes whose rows have changed.
    pub episodes: BTreeMap<EpisodeKey, EpisodeRow>,
    pub entries: Vec<EntryRow>,
    pub entry_ids: HashSet<Uuid>,
    pub segments: Vec<NodeRow>,
    pub signals: Vec<NodeRow>,
    pub secrets: Vec<SecretRow>,
    pub ledger: Vec<LedgerRow>,
    pub audit: Vec<AuditRow>,
    pub leaves: Vec<LeafRow>,
    size: usize,
}

impl Postgres {
    /// Lets `add` put in one row, which holds `length` bytes of content.
    pub(super) fn defer(&self, length: usize, add: impl FnOnce(&mut Unsent)) -> Result<()> {
        let is_full = {
            let unsent = &mut self.work.borrow_mut().unsent;
            add(unsent);
            unsent.size += ROW + length;
            unsent.size > MOST
        };
        if is_full { self.send() } else { Ok(()) }
    }

    pub(super) fn send(&self) -> Result<()> {
        if self.work.borrow().unsent.size == 0 {
            return Ok(());
        }
        let mut unsent = std::mem::take(&mut self.work.borrow_mut().unsent);
        let tail = "ON CONFLICT (entry_id) DO NOTHING RETURNING entry_id";
        for row in self.insert("entries", &unsent.entries, tail)? {
            unsent.entry_ids.remove(&value(&row)?);
        }
        if let Some(used) = unsent.entry_ids.into_iter().next() {
            self.connection.state.set(State::Failed);
            return Err(Violation::DuplicateEntry(used).into());
        }
        unsent.episodes.values().try_for_each(|row| self.send_episode(row))?;
        self.insert("segments", &unsent.segments, "")?;
        self.insert("signals", &unsent.signals, "")?;
        self.insert("secrets", &unsent.secrets, "")?;
        self.insert("ledger", &unsent.ledger, "")?;
        self.insert("audit", &unsent.audit, "")?;
        self.insert("log_queue", &unsent.leaves, "").map(drop)
    }
}
