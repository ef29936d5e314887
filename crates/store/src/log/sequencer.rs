//! Numbering leaves. A seal or an erasure only queues its leaf, and whoever holds the log's lock moves
//! the queue into the log. So no seal waits for another, and a host that dies leaves neither a hole nor
//! a fork.

use ctxseal_db::{Db, LeafRow, Lock};

use super::{key, tree::Tree};
use crate::{Batch, Error, Result, Store};

/// Numbers the queue, within a transaction that writes. It is the one place where the log grows.
pub(crate) fn number_queued(db: &Db) -> Result<()> {
    db.lock(Lock::Log)?;
    loop {
        let leaves = db.take_queued_leaves()?;
        let may_be_more = leaves.len() == LeafRow::TAKEN_AT_ONCE;
        if !leaves.is_empty() && Tree(db).extend(leaves)? == 0 {
            // Made now, so that signing is only reading. If it fails, signing tries again and says why.
            let _unmade = key::make(db);
        }
        if !may_be_more {
            return Ok(());
        }
    }
}

impl Batch<'_> {
    /// If another host has the lock, the leaves wait for the next seal, or for a reader of the log.
    pub(crate) fn number_leaves_if_free(&self) -> Result<()> {
        if self.has_queued.get() && self.db.try_lock(Lock::Log)? {
            number_queued(self.db)?;
        }
        Ok(())
    }
}

impl Store {
    /// Gives the seals and erasures so far their places in the log. Whatever reads the log does this
    /// first, so only a host that writes for readers who cannot has to call it.
    pub fn number_leaves(&self) -> Result<()> {
        if !self.db.has_queued_leaves()? {
            return Ok(());
        }
        let transaction = self.begin_write()?;
        number_queued(&self.db)?;
        transaction.commit()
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
        let _snapshot = self.db.with_writers_paused(|| {
            self.number_leaves()?;
            let snapshot = self.db.begin_read()?;
            if self.db.has_queued_leaves()? { Err(Error::Busy) } else { Ok(snapshot) }
        })?;
        read(&self.db)
    }
}
