//! One write transaction.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    time::SystemTime,
};

use astp_context::{Timestamp, Uuid};
use rusqlite::{Transaction, TransactionBehavior};

use crate::{Error, Result, Store, columns};

/// Writes that are stored together, with their audit records, or not at all.
#[derive(Debug)]
pub struct Batch<'store> {
    pub(crate) db: Transaction<'store>,
    pub(crate) session_id: Uuid,
    /// The latest time handed out, by this batch or any before it.
    clock: Cell<Timestamp>,
    failed: Cell<bool>,
    /// The episodes begun here, whose content was hashed a moment ago.
    pub(crate) begun: RefCell<HashSet<Uuid>>,
}

impl Store {
    /// Runs `write` in one durable transaction, which is stored only if every step succeeded.
    /// Other writers wait meanwhile.
    pub fn batch<T, E: From<Error>>(
        &mut self,
        write: impl FnOnce(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        let batch = Batch::start(self)?;
        let changes = batch.db.total_changes();
        let value = write(&batch)?;
        batch.commit(changes)?;
        Ok(value)
    }
}

impl<'store> Batch<'store> {
    fn start(store: &'store mut Store) -> Result<Self> {
        let db = store.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let clock =
            db.query_one("SELECT clock FROM state", [], |row| columns::time(row, 0))?.into();
        Ok(Self {
            db,
            session_id: store.session_id,
            clock,
            failed: false.into(),
            begun: RefCell::default(),
        })
    }

    fn commit(self, changes_at_start: u64) -> Result<()> {
        if self.failed.get() {
            return Err(Error::BatchFailed);
        }
        if self.db.total_changes() != changes_at_start {
            columns::execute(&self.db, "UPDATE state SET clock = ?", [self.clock.get().millis()])?;
        }
        Ok(self.db.commit()?)
    }

    /// The time, which never runs backwards in one store, even when the system clock does (§20 →11.5.3).
    pub(crate) fn now(&self) -> Timestamp {
        self.clock.update(|latest| system_time().map_or(latest, |now| now.max(latest)));
        self.clock.get()
    }

    /// Runs one step. If it fails part-way, the batch can no longer be stored, even by a caller who
    /// ignores the error: content with no entry could never be erased.
    pub(crate) fn step<T, E: From<Error>>(
        &self,
        step: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if self.failed.get() {
            return Err(Error::BatchFailed.into());
        }
        step().inspect_err(|_| self.failed.set(true))
    }
}

pub(crate) fn system_time() -> Option<Timestamp> {
    SystemTime::now().try_into().ok()
}
