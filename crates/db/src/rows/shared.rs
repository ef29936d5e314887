use std::time::Duration;

use astp_context::Timestamp;
use serde::Serialize;

use super::LeafRow;
use crate::Result;

/// What only one transaction at a time may change.
#[derive(Debug, Clone, Copy)]
pub enum Lock {
    /// What belongs to no one episode, such as settings, holds, links and groups; and erasing.
    Records,
    /// The numbered leaves of the log, and its identity.
    Log,
}

/// What a database adds where many transactions write at once, from many hosts.
pub trait Shared {
    /// Fails if the connection was lost, and with it the transaction.
    fn require_connection(&self) -> Result<()>;
    /// Takes a lock until the transaction ends.
    fn lock(&self, lock: Lock) -> Result<()>;
    /// Likewise for names of the caller's, which may be personal.
    fn lock_names(&self, names: &[String]) -> Result<()>;
    /// The same for one name, which only this function locks.
    fn lock_apart(&self, name: &str) -> Result<()>;
    /// The latest audit time of the episodes that this transaction has locked.
    fn latest_time(&self) -> Option<Timestamp>;
    /// Waits for the transactions that write, and lets no other connection begin one.
    fn pause_writers(&self) -> Result<()>;
    fn resume_writers(&self);

    /// Keeps a receipt unless `key` has one, and says whether it did. It waits for one not yet committed.
    fn insert_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<bool>;

    /// Keeps a leaf, whose position is [`LeafRow::QUEUED`], until it is numbered.
    fn queue_leaf(&self, leaf: &LeafRow) -> Result<()>;
    fn has_queued_leaves(&self) -> Result<bool>;
    /// Removes some from the queue, oldest first.
    fn take_queued_leaves(&self) -> Result<Vec<LeafRow>>;

    /// Keeps an erasable value under `name`, which has none.
    fn park(&self, name: &[u8], bytes: &[u8], patience: Duration) -> Result<Ticket>;
    fn take_parked(&self, name: &[u8]) -> Result<Option<Vec<u8>>>;
    fn overdue(&self) -> Result<Overdue>;
    fn unpark(&self, tickets: &[Ticket]) -> Result<()>;

    /// These two run transactions of their own.
    fn rotate_keys(&self) -> Result<Rotation>;
    fn destroy_keys(&self) -> Result<KeysDestroyed>;
}

/// Names one version of a parked value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ticket(pub i64);

/// The parked values whose patience has run out.
#[non_exhaustive]
pub struct Overdue {
    /// Some of them, longest overdue first.
    pub values: Vec<(Ticket, Vec<u8>)>,
    /// How many values are parked in all.
    pub parked: u64,
}

/// What `Store::rotate_keys` did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rotation {
    /// The number of the master key that is now in use.
    pub master_key: u64,
    /// Whether it finished an interrupted rotation, and made no key.
    pub resumed: bool,
    /// How many episodes' keys it wrapped again.
    pub rewrapped: u64,
}

/// What `Store::destroy_keys` did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeysDestroyed {
    /// The numbers of the master keys that it removed from the key folder.
    pub destroyed: Vec<u64>,
    /// How many erasures became final.
    pub made_final: u64,
    /// How many still need a rotation.
    pub still_pending: u64,
    /// The files that it left in the folder: copies of keys, and other stores' keys. If this store was
    /// restored from one of those, that key still opens what the other held.
    pub other_keys: Vec<String>,
}
