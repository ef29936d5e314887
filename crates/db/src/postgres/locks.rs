//! Advisory locks.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::Postgres;
use crate::{
    Error, Lock, Result,
    sql::{List, Sql},
};

// The numbers of our locks. One that holds several takes them in this order.
pub(super) const SETUP: i32 = 0;
pub(super) const WRITERS: i32 = 1;
const RECORDS: i32 = 2;
const ALL_KEYS: i32 = 3;
const LOG: i32 = 4;

/// The server has room for a few thousand locks in all, so a batch with more keys locks every key.
const MOST_KEYS: usize = 512;

/// The arguments that name a lock, of which the first is `ctxs`.
pub(super) fn lock_key(number: i32) -> String {
    format!("{}, {number}", i32::from_be_bytes(*b"ctxs"))
}

impl Postgres {
    pub(super) fn take_lock(&self, lock: Lock, waits: bool) -> Result<bool> {
        let key = lock_key(match lock {
            Lock::Records => RECORDS,
            Lock::Log => LOG,
        });
        if !waits {
            return self.one(&format!("SELECT pg_try_advisory_xact_lock({key})"), &[]);
        }
        self.execute(&format!("SELECT pg_advisory_xact_lock({key})"), &[]).map(|()| true)
    }

    pub(super) fn take_keys(&self, keys: &[[u8; 16]]) -> Result<()> {
        // The server may log a lock's number, so it is made under a key that will be destroyed.
        let keyring = self.keyring()?;
        let number = |key: &[u8; 16]| keyring.master().derive("lock", key).0.as_chunks().0[0];
        let mut numbers = Vec::from_iter(keys.iter().map(number).map(i64::from_be_bytes));
        numbers.sort_unstable();
        numbers.dedup();
        let all = lock_key(ALL_KEYS);
        if numbers.len() > MOST_KEYS {
            return self.execute(&format!("SELECT pg_advisory_xact_lock({all})"), &[]);
        }
        let sql = format!(
            "SELECT pg_advisory_xact_lock_shared({all}),
                    (SELECT count(pg_advisory_xact_lock(number)) FROM unnest(?1::bigint[]) AS number)"
        );
        self.execute(&sql, &[&List(&numbers)])
    }

    /// New writers queue behind this, so beside a long one it gives way every second.
    pub(super) fn lock_out_writers(&self) -> Result<()> {
        let key = lock_key(WRITERS);
        let sql = format!("SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock({key})");
        let start = Instant::now();
        loop {
            match self.connection.script(&sql) {
                Err(Error::Busy) if start.elapsed() < self.connection.timeout() => {
                    thread::sleep(Duration::from_secs(1));
                }
                paused => return paused,
            }
        }
    }
}
