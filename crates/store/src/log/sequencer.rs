//! Numbering leaves. Where many hosts write, a seal only queues its leaf, in its own transaction, and
//! whoever holds the log's lock moves the queue into the log. So no seal waits for another, and a
//! host that dies leaves neither a hole nor a fork.

use std::time::{Duration, Instant};

use ctxseal_db::{Db, LeafRow, Lock};

use super::{Tree, key};
use crate::{Error, Result, Store, batch::Transaction};

/// How often a busy writer numbers what it has queued.
const PAUSE: Duration = Duration::from_secs(1);

/// The one place where the log grows.
pub(super) fn number(db: &Db, leaves: Vec<LeafRow>) -> Result<()> {
    if Tree(db).extend(leaves)? == 0 {
        // Made now, so that signing is only reading. If it fails, signing tries again and says why.
        let _unmade = key::make(db);
    }
    Ok(())
}

/// Numbers the queue, within a transaction that writes.
pub(crate) fn number_queued(db: &Db) -> Result<()> {
    let Some(shared) = db.shared() else { return Ok(()) };
    shared.lock(Lock::Log)?;
    loop {
        let leaves = shared.take_queued_leaves()?;
        let may_be_more = leaves.len() == LeafRow::TAKEN_AT_ONCE;
        if !leaves.is_empty() {
            number(db, leaves)?;
        }
        if !may_be_more {
            return Ok(());
        }
    }
}

impl Store {
    /// Gives the seals and erasures so far their places in the log. Whatever reads the log does this
    /// first, so only a host that writes for readers who cannot has to call it.
    pub fn number_leaves(&self) -> Result<()> {
        let Some(shared) = self.db.shared() else { return Ok(()) };
        if !shared.has_queued_leaves()? {
            return Ok(());
        }
        let _transaction = Transaction::to_write(&*self.db, self.notify)?;
        number_queued(&*self.db).and_then(|()| self.db.commit())
    }

    /// After a batch that queued leaves. They are durable, so a failure only leaves them to another.
    pub(crate) fn number_leaves_if_due(&mut self) {
        if self.numbered_at.is_none_or(|then| then.elapsed() >= PAUSE) {
            let _left_queued = self.number_leaves();
            self.numbered_at = Some(Instant::now());
        }
    }

    /// As [`Self::read`], for what needs the log to be up to date.
    pub(crate) fn read_log<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        match self.number_leaves() {
            Ok(()) | Err(Error::ReadOnly) => self.read(read),
            Err(error) => Err(error),
        }
    }

    /// As [`Self::read`], on a snapshot in which no leaf is queued. A copy could not number such a
    /// leaf as the store later will.
    pub(crate) fn read_settled<T>(&self, read: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let Some(shared) = self.db.shared() else { return self.read(read) };
        shared.pause_writers()?;
        let snapshot = self.number_leaves().and_then(|()| {
            let snapshot = Transaction::to_read(&*self.db)?;
            if shared.has_queued_leaves()? { Err(Error::Busy) } else { Ok(snapshot) }
        });
        shared.resume_writers();
        let _snapshot = snapshot?;
        read(&*self.db)
    }
}
