//! What the hosts that share a store need in order to work together.

use std::time::Duration;

use ctxseal_db::Waiting;
use encoding::{Digest, sha3};

use crate::{Batch, Result, Store, clock::system_time};

/// Names a parked value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ticket(Digest);

/// The parked values that are due.
#[non_exhaustive]
pub struct Overdue {
    /// Some of them.
    pub values: Vec<(Ticket, Vec<u8>)>,
    /// How many values are parked in all.
    pub parked: u64,
}

fn key(name: &str) -> [u8; 16] {
    sha3(name).0.as_chunks().0[0]
}

impl Batch<'_> {
    /// Waits until no other batch has locked one of `names`, and keeps them until this one ends. It
    /// is for what has no episode yet, since a batch has each episode that it names to itself anyway.
    /// Lock all names in one call, before any episode, so that no two batches wait for each other.
    pub fn lock(&self, names: &[String]) -> Result<()> {
        self.step(|| self.db.lock_keys(&Vec::from_iter(names.iter().map(|name| key(name)))))
    }

    /// As [`Self::lock`], for a long batch, and a name that is never given to that. A batch that locks
    /// very many names waits for all who used that function, but not for this one.
    pub fn lock_apart(&self, name: &str) -> Result<()> {
        self.step(|| self.db.lock_apart(&key(name)))
    }

    /// As [`Self::remember`], for a key under which [`Self::recall`] found nothing. The batch fails
    /// with [`Error::Busy`](crate::Error::Busy) if another host has got there first.
    pub fn remember_first(&self, key: &[u8; 16], note: &[u8]) -> Result<()> {
        self.step(|| self.db.insert_receipt(key, note))
    }

    /// Keeps a part of something for whichever host receives the rest.
    pub fn park(&self, name: &str, bytes: &[u8], wait: Duration) -> Result<Ticket> {
        let name = sha3(name);
        let now = self.now();
        let due = now.saturating_add(wait);
        self.put_waiting(&Waiting {
            name,
            labels: Vec::new(),
            bytes: bytes.into(),
            arrived_at: now,
            due,
        })?;
        Ok(Ticket(name))
    }

    /// Removes and gives what is parked under `name`.
    pub fn take_parked(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.take_waiting(&[sha3(name)])?.pop().map(|call| call.bytes))
    }

    /// Removes these parked values.
    pub fn unpark(&self, tickets: &[Ticket]) -> Result<()> {
        self.take_waiting(&Vec::from_iter(tickets.iter().map(|ticket| ticket.0))).map(drop)
    }
}

impl Store {
    /// What has been parked for too long.
    pub fn overdue(&self) -> Result<Overdue> {
        let mut overdue = Overdue { values: Vec::new(), parked: 0 };
        self.read(|db| {
            db.each_waiting(|call| {
                overdue.parked += 1;
                if Some(call.due) <= system_time() {
                    overdue.values.push((Ticket(call.name), call.bytes));
                }
                Ok(())
            })
        })?;
        Ok(overdue)
    }
}
