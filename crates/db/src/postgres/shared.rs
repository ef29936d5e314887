//! Advisory locks, the log's queue and parked values.

use std::{
    collections::BTreeSet,
    thread,
    time::{Duration, Instant},
};

use astp_context::Timestamp;

use super::{
    Postgres,
    columns::{Columns, column},
    keyring::Keyring,
};
use crate::{
    Error, KeysDestroyed, Overdue, Result, Rotation, Ticket,
    rows::{LeafRow, Lock, Shared},
};

// The numbers of our advisory locks. One that holds several takes them in this order.
pub(super) const SETUP: i32 = 0;
pub(super) const WRITERS: i32 = 1;
const RECORDS: i32 = 2;
const ALL_NAMES: i32 = 3;
const LOG: i32 = 4;

/// The server has room for a few thousand locks in all, so a batch with more names locks every name.
const MOST_NAMES: usize = 256;
/// How long to wait for a moment when no writer is in a transaction.
const PATIENCE: Duration = Duration::from_secs(600);

/// The arguments that name a lock, of which the first is `ctxs`.
pub(super) fn lock_key(number: i32) -> String {
    format!("{}, {number}", i32::from_be_bytes(*b"ctxs"))
}

/// The server may log a name's number, so it is made under a key that will be destroyed.
fn lock_number(keyring: &Keyring, name: &str) -> i64 {
    let hash = keyring.master().derive("lock", name.as_bytes());
    i64::from_be_bytes(hash.0.as_chunks().0[0])
}

impl Shared for Postgres {
    fn require_connection(&self) -> Result<()> {
        self.connection.require()
    }

    fn lock(&self, lock: Lock) -> Result<()> {
        let number = match lock {
            Lock::Records => RECORDS,
            Lock::Log => LOG,
        };
        self.work.borrow_mut().settings = None;
        self.execute(&format!("SELECT pg_advisory_xact_lock({})", lock_key(number)), &[])
    }

    fn lock_names(&self, names: &[String]) -> Result<()> {
        let keyring = self.keyring()?;
        let number = |name: &String| lock_number(&keyring, name);
        let numbers = Vec::from_iter(BTreeSet::from_iter(names.iter().map(number)));
        let all = lock_key(ALL_NAMES);
        if numbers.len() > MOST_NAMES {
            return self.execute(&format!("SELECT pg_advisory_xact_lock({all})"), &[]);
        }
        self.execute(&format!("SELECT pg_advisory_xact_lock_shared({all})"), &[])?;
        let sql = "SELECT count(pg_advisory_xact_lock(number)) FROM unnest($1::bigint[]) AS number";
        self.execute(sql, &[&&numbers[..]])
    }

    fn lock_apart(&self, name: &str) -> Result<()> {
        self.execute("SELECT pg_advisory_xact_lock($1)", &[&lock_number(&*self.keyring()?, name)])
    }

    fn latest_time(&self) -> Option<Timestamp> {
        self.work.borrow().latest_time
    }

    /// New writers queue behind this, so beside a long one it gives way every second.
    fn pause_writers(&self) -> Result<()> {
        let sql = format!(
            "SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock({})",
            lock_key(WRITERS)
        );
        let start = Instant::now();
        loop {
            match self.connection.script(&sql) {
                Err(Error::Busy) if start.elapsed() < PATIENCE => {
                    thread::sleep(Duration::from_secs(1))
                }
                paused => return paused,
            }
        }
    }

    fn resume_writers(&self) {
        // It fails only if the connection is lost, and with it the lock.
        let _lost = self.connection.script("SELECT pg_advisory_unlock_all()");
    }

    fn insert_receipt(&self, key: &[u8; 16], note: &[u8]) -> Result<bool> {
        let sql = "INSERT INTO receipts (key, note) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true";
        Ok(self.first(sql, &[&key.to_vec(), &note.to_vec()], |_| Ok(()))?.is_some())
    }

    fn queue_leaf(&self, leaf: &LeafRow) -> Result<()> {
        self.defer(0, |unsent| unsent.leaves.push(leaf.clone()))
    }

    fn has_queued_leaves(&self) -> Result<bool> {
        self.one("SELECT max(id) IS NOT NULL FROM log_queue", &[])
    }

    fn take_queued_leaves(&self) -> Result<Vec<LeafRow>> {
        let (names, most) = (LeafRow::NAMES, LeafRow::TAKEN_AT_ONCE);
        let sql = format!(
            "WITH taken AS (
                 DELETE FROM log_queue WHERE id = ANY (ARRAY (SELECT id FROM log_queue ORDER BY id LIMIT {most}))
                 RETURNING id, {names}
             ) SELECT {names} FROM taken ORDER BY id"
        );
        self.all(&sql, &[], LeafRow::read)
    }

    fn park(&self, name: &[u8], bytes: &[u8], patience: Duration) -> Result<Ticket> {
        let sql = "INSERT INTO parked (name, master, sealed, due)
                   VALUES ($1, $2, $3, now() + $4::bigint * interval '1 ms') RETURNING id";
        let (keyring, millis) =
            (self.keyring()?, u32::try_from(patience.as_millis()).unwrap_or(u32::MAX));
        self.one(
            sql,
            &[&name.to_vec(), &keyring.current, &keyring.seal("parked", name, bytes)?, &millis],
        )
    }

    fn take_parked(&self, name: &[u8]) -> Result<Option<Vec<u8>>> {
        let sql = "DELETE FROM parked WHERE name = $1 RETURNING name, master, sealed";
        let keyring = self.keyring()?;
        self.first(sql, &[&name.to_vec()], |row| keyring.open("parked", row))
    }

    fn overdue(&self) -> Result<Overdue> {
        // At most 32 MiB, beside the first.
        let sql = "SELECT id, name, master, sealed FROM (
                       SELECT *, sum(length(sealed)) OVER (ORDER BY due, id) - length(sealed) AS before
                       FROM parked WHERE due <= now() ORDER BY due, id LIMIT 1024
                   ) AS overdue WHERE before < 32 << 20";
        let keyring = self.keyring()?;
        let values =
            self.all(sql, &[], |row| Ok((column(row, "id")?, keyring.open("parked", row)?)))?;
        Ok(Overdue { values, parked: self.one("SELECT count(*) FROM parked", &[])? })
    }

    fn unpark(&self, tickets: &[Ticket]) -> Result<()> {
        // Whoever has one locked is removing, replacing or rewrapping it. If it stays, it falls due.
        let sql = "DELETE FROM parked WHERE id = ANY (ARRAY (
                       SELECT id FROM parked WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED
                   ))";
        self.execute(sql, &[&tickets])
    }

    fn rotate_keys(&self) -> Result<Rotation> {
        self.rotate()
    }

    fn destroy_keys(&self) -> Result<KeysDestroyed> {
        self.destroy_retired()
    }
}
