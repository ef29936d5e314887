//! One write transaction.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashSet},
    fmt,
    time::{Duration, Instant},
};

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{Db, Lock, Transaction};

use crate::{Error, Notice, Result, Store, clock, record::writing::Writing};

/// How often a batch that loses a race with another host is run in all.
const MOST_RUNS: u32 = 5;
/// How often a program that keeps writing removes the keys of contexts that have expired.
const SWEEP_EVERY: Duration = Duration::from_secs(60);

/// Writes that are stored together, with their audit records, or not at all.
pub struct Batch<'store> {
    pub(crate) db: &'store Db,
    pub(crate) session_id: Uuid,
    /// The latest time handed out, by this batch or any before it.
    pub(crate) clock: Cell<Timestamp>,
    /// Whether an erasable value was destroyed, so that its copies must be removed.
    pub(crate) has_destroyed: Cell<bool>,
    /// Whether a leaf was queued for the log.
    pub(crate) has_queued: Cell<bool>,
    /// The episodes begun here, whose content was hashed a moment ago.
    pub(crate) begun: RefCell<HashSet<Uuid>>,
    /// The open episodes whose latest writes have no audit record yet.
    pub(crate) writing: RefCell<BTreeMap<Uuid, Writing>>,
    /// The kinds of notice that were given.
    noticed: RefCell<HashSet<&'static str>>,
    notify: &'store dyn Fn(Notice),
    failed: Cell<bool>,
}

impl Store {
    /// Runs `write` in one durable transaction, which is stored only if every step succeeded.
    /// Other writers wait meanwhile; in PostgreSQL, only those who want the same episodes.
    pub fn batch<T, E: From<Error>>(
        &mut self,
        write: impl FnOnce(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        self.run_batch(self.begin_write()?, write)
    }

    /// As [`Self::batch`], but `write` is run again if the transaction gave way to another host's, as
    /// in a deadlock. So it must change nothing outside the batch.
    pub fn batch_retrying<T, E: From<Error>>(
        &mut self,
        mut write: impl FnMut(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        for _ in 1..MOST_RUNS {
            match self.batch(&mut write) {
                Err(_) if self.db.lost_a_race() => {}
                result => return result,
            }
        }
        self.batch(write)
    }

    /// As [`Self::batch_retrying`], for what reaches beyond its episodes. Such batches take turns.
    pub(crate) fn batch_alone<T>(
        &mut self,
        mut write: impl FnMut(&Batch) -> Result<T>,
    ) -> Result<T> {
        self.batch_retrying(|batch| batch.db.lock(Lock::Records).and_then(|()| write(batch)))
    }

    pub(crate) fn begin_write(&self) -> Result<Transaction<'_>> {
        self.db.begin_write(&|| (self.notify)(Notice::Waiting))
    }

    /// Runs `write` in `transaction`, and commits that.
    pub(crate) fn run_batch<T, E: From<Error>>(
        &self,
        transaction: Transaction,
        write: impl FnOnce(&Batch) -> Result<T, E>,
    ) -> Result<T, E> {
        let clock = self.db.clock()?;
        if clock::is_ahead(clock) && !self.has_warned_of_clock.replace(true) {
            (self.notify)(Notice::ClockAhead(clock));
        }
        let batch = Batch {
            db: &self.db,
            session_id: self.session_id,
            clock: clock.into(),
            has_destroyed: false.into(),
            has_queued: false.into(),
            begun: RefCell::default(),
            writing: RefCell::default(),
            noticed: RefCell::default(),
            notify: &self.notify,
            failed: false.into(),
        };
        let value = write(&batch)?;
        let is_due = self.swept_at.get().is_none_or(|time| time.elapsed() > SWEEP_EVERY);
        if let Some(now) = clock::system_time().filter(|_| is_due) {
            batch.step(|| self.db.sweep_call_keys(now))?;
        }
        batch.commit(transaction)?;
        if is_due {
            self.swept_at.set(Some(Instant::now()));
        }
        Ok(value)
    }
}

impl Batch<'_> {
    fn commit(&self, transaction: Transaction) -> Result<()> {
        self.step(|| self.settle_all())?;
        self.number_leaves_if_free()?;
        if self.has_destroyed.get() {
            self.db.note_erasure()?;
        }
        transaction.commit()?;
        if self.has_destroyed.get() {
            // A caller who promises that the bytes are gone waits for it, and reports a failure.
            let _unfinished = self.db.finish_erasures(Duration::ZERO);
        }
        Ok(())
    }

    /// Reads and locks these episodes and their labels in two statements, so that writing to them takes
    /// no more. Batches that each load all their episodes at once do not deadlock.
    pub fn load(&self, episode_ids: &[Uuid]) -> Result<()> {
        self.step(|| {
            let rows = self.db.find_episodes(episode_ids)?;
            self.db.labels_of(&Vec::from_iter(rows.iter().map(|row| row.key))).map(drop)
        })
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

    /// Keeps `note` under `key` for good, so that a writer can recognize a retry. It can never be
    /// erased, so neither may be personal, nor a hash of anything personal.
    pub fn remember(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.step(|| self.db.set_retry_note(key, note))
    }

    /// What [`Self::remember`] last kept under `key`.
    pub fn recall(&self, key: &[u8; 16]) -> Result<Option<Vec<u8>>> {
        Ok(self.recall_all(&[*key])?.pop().flatten())
    }

    /// As [`Self::recall`], for each of these keys, in one statement.
    pub fn recall_all(&self, keys: &[[u8; 16]]) -> Result<Vec<Option<Vec<u8>>>> {
        self.db.retry_notes(keys)
    }

    /// The time, which never runs backwards in one store, even when the system clock does (§20 →11.5.3).
    pub(crate) fn now(&self) -> Timestamp {
        // Another host may have written since this batch began, by a clock that is ahead.
        self.now_after(self.db.latest_time())
    }

    /// As [`Self::now`], and no earlier than `time`.
    pub(crate) fn now_after(&self, time: Option<Timestamp>) -> Timestamp {
        self.clock
            .update(|latest| clock::system_time().max(time).map_or(latest, |now| now.max(latest)));
        self.clock.get()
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
            self.db.require_connection()?;
            return Err(Error::BatchFailed.into());
        }
        step().inspect_err(|_| self.failed.set(true))
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}
