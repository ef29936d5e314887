//! One write transaction.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{Db, Lock};

use crate::{Error, Notice, Result, Store, clock, hosts, record::writing::Writing};

/// A transaction in progress. Dropping it undoes whatever was not committed.
#[derive(Debug)]
pub(crate) struct Transaction<'a>(&'a Db);

impl<'a> Transaction<'a> {
    pub(crate) fn to_read(db: &'a Db) -> Result<Self> {
        db.begin_read().map(|()| Self(db))
    }

    pub(crate) fn to_keep_trees(db: &'a Db) -> Result<Self> {
        db.begin_blocks().map(|()| Self(db))
    }

    pub(crate) fn to_write(db: &'a Db, notify: fn(Notice)) -> Result<Self> {
        db.begin_write(&|| notify(Notice::Waiting)).map(|()| Self(db))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.0.roll_back();
    }
}

/// Writes that are stored together, with their audit records, or not at all.
#[derive(Debug)]
pub struct Batch<'store> {
    pub(crate) db: &'store Db,
    pub(crate) session_id: Uuid,
    /// The latest time handed out, by this batch or any before it.
    pub(crate) clock: Cell<Timestamp>,
    /// Whether an audit record was written, so that the clock must be stored.
    pub(crate) has_audited: Cell<bool>,
    /// Whether an erasable value was destroyed, so that its copies must be removed.
    pub(crate) has_destroyed: Cell<bool>,
    /// Whether a leaf was queued for the log.
    pub(crate) has_queued: Cell<bool>,
    /// The episodes begun here, whose content was hashed a moment ago.
    pub(crate) begun: RefCell<HashSet<Uuid>>,
    /// The open episodes whose latest writes have no audit record yet.
    pub(crate) writing: RefCell<BTreeMap<Uuid, Writing>>,
    /// The kinds of notice that were given.
    pub(crate) noticed: RefCell<HashSet<&'static str>>,
    pub(crate) drops_wrong_times: Cell<bool>,
    notify: fn(Notice),
    failed: Cell<bool>,
}

impl Store {
    /// Runs `write` in one durable transaction, which is stored only if every step succeeded.
    /// Other writers wait meanwhile; in PostgreSQL, only those who want the same episodes.
    pub fn batch<T, E: From<Error>>(
        &mut self,
        write: impl FnOnce(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        self.run_batch(None, write)
    }

    /// As [`Self::batch`], for what reaches beyond its episodes. Such batches take turns.
    pub(crate) fn batch_alone<T>(&mut self, write: impl FnOnce(&Batch) -> Result<T>) -> Result<T> {
        self.run_batch(Some(Lock::Records), write)
    }

    fn run_batch<T, E: From<Error>>(
        &mut self,
        lock: Option<Lock>,
        write: impl FnOnce(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        let transaction = Transaction::to_write(&*self.db, self.notify)?;
        lock.map_or(Ok(()), |lock| hosts::lock(&*self.db, lock))?;
        let clock = self.db.clock()?;
        if !self.has_warned_of_clock && clock::is_ahead(clock) {
            self.has_warned_of_clock = true;
            (self.notify)(Notice::ClockAhead(clock));
        }
        let batch = Batch {
            db: &*self.db,
            session_id: self.session_id,
            clock: clock.into(),
            has_audited: false.into(),
            has_destroyed: false.into(),
            has_queued: false.into(),
            begun: RefCell::default(),
            writing: RefCell::default(),
            noticed: RefCell::default(),
            drops_wrong_times: false.into(),
            notify: self.notify,
            failed: false.into(),
        };
        let value = write(&batch)?;
        batch.commit()?;
        drop(transaction);
        if batch.has_queued.get() {
            self.number_leaves_if_due();
        }
        Ok(value)
    }
}

impl Batch<'_> {
    fn commit(&self) -> Result<()> {
        self.step(|| self.settle_all())?;
        if self.has_audited.get() {
            self.db.set_clock(self.clock.get())?;
        }
        if self.has_destroyed.get() {
            self.db.note_erasure()?;
        }
        self.db.commit()?;
        if self.has_destroyed.get() {
            // A caller who promises that the bytes are gone waits for it, and reports a failure.
            let _unfinished = self.db.finish_erasures(Duration::ZERO);
        }
        Ok(())
    }

    /// Runs `write` as a part that may fail alone: its writes are then undone, and the batch goes on.
    pub fn attempt<T, E: From<Error>>(&self, write: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.step(|| self.settle_all().and_then(|()| self.db.savepoint()))?;
        let result = self.step(|| {
            let value = write()?;
            self.step(|| self.settle_all().and_then(|()| self.db.release_savepoint()))?;
            Ok(value)
        });
        if result.is_err() {
            self.writing.borrow_mut().clear();
            self.db.undo_savepoint()?;
            self.failed.set(false);
        }
        result
    }

    /// As [`Self::attempt`], except that a failure is the whole batch's. That saves SQLite from copying
    /// each page that `write` changes.
    pub fn part<T, E: From<Error>>(&self, write: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.step(|| {
            self.settle_all()?;
            let value = write()?;
            self.step(|| self.settle_all())?;
            Ok(value)
        })
    }

    /// Keeps `note` under `key` for good, so that a writer can recognize a retry. It can never be
    /// erased, so neither may be personal, nor a hash of anything personal.
    pub fn remember(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.step(|| self.db.set_receipt(key, note))
    }

    /// What [`Self::remember`] last kept under `key`.
    pub fn recall(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>> {
        self.db.receipt(key)
    }

    /// Gives `notice`, unless this batch gave one of its `kind`.
    pub(crate) fn notice_once(&self, kind: &'static str, notice: Notice) {
        if self.noticed.borrow_mut().insert(kind) {
            (self.notify)(notice);
        }
    }

    /// Runs one step. If it fails part-way, the batch can no longer be stored, even by a caller who
    /// ignores the error: content with no entry could never be erased.
    pub(crate) fn step<T, E: From<Error>>(
        &self,
        step: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if self.failed.get() {
            // An attempt may have met the loss, and its caller gone on.
            self.db.shared().map_or(Ok(()), |shared| shared.require_connection())?;
            return Err(Error::BatchFailed.into());
        }
        step().inspect_err(|_| self.failed.set(true))
    }
}
