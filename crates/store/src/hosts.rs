//! What the hosts that share a store need in order to work together.

use std::time::Duration;

use ctxseal_db::{Db, Lock, Overdue, Shared, Ticket};
use encoding::sha3;

use crate::{Batch, Error, Result, Store};

pub(crate) fn shared(db: &Db) -> Result<&dyn Shared> {
    db.shared().ok_or(Error::BadValue("this is only for a store in PostgreSQL"))
}

/// Takes `lock`, unless writers take turns anyway.
pub(crate) fn lock(db: &Db, lock: Lock) -> Result<()> {
    db.shared().map_or(Ok(()), |shared| shared.lock(lock))
}

impl Batch<'_> {
    /// Waits until no other batch has locked one of `names`, and keeps them until this one ends. It
    /// is for what has no episode yet, since a batch has each episode that it names to itself anyway.
    /// Lock all names in one call, before any episode, so that no two batches wait for each other.
    pub fn lock(&self, names: &[String]) -> Result<()> {
        self.step(|| self.db.shared().map_or(Ok(()), |shared| shared.lock_names(names)))
    }

    /// As [`Self::lock`], for a long batch, and a name that is never given to that. A batch that locks
    /// very many names waits for all who used that function, but not for this one.
    pub fn lock_apart(&self, name: &str) -> Result<()> {
        self.step(|| self.db.shared().map_or(Ok(()), |shared| shared.lock_apart(name)))
    }

    /// As [`Self::remember`], for a key under which [`Self::recall`] found nothing. It fails with
    /// [`Error::Busy`] if another host has got there first.
    pub fn remember_first(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        let Some(shared) = self.db.shared() else { return self.remember(key, note) };
        self.step(|| shared.insert_receipt(key, note)?.then_some(()).ok_or(Error::Busy))
    }

    /// In a shared store, keeps a part of something for whichever host receives the rest. It is
    /// encrypted, and overdue after `patience`. The hash of `name` is stored, so it must not be personal.
    /// Lock the name, and take what it holds, first.
    pub fn park(&self, name: &str, bytes: &[u8], patience: Duration) -> Result<Ticket> {
        self.step(|| shared(self.db)?.park(&sha3(name).0, bytes, patience))
    }

    /// Removes and gives what is parked under `name`.
    pub fn take_parked(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.step(|| shared(self.db)?.take_parked(&sha3(name).0))
    }

    /// Removes these parked values, unless they have been replaced since.
    pub fn unpark(&self, tickets: &[Ticket]) -> Result<()> {
        self.step(|| shared(self.db)?.unpark(tickets))
    }
}

impl Store {
    /// Whether it is in PostgreSQL, where many hosts write at once and erasures begin as pending.
    pub fn is_shared(&self) -> bool {
        self.db.shared().is_some()
    }

    /// What has been parked for too long.
    pub fn overdue(&self) -> Result<Overdue> {
        self.read(|db| shared(db)?.overdue())
    }
}
