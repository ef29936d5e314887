//! Opening a database, and its transactions.

use std::{
    cell::{Cell, OnceCell, RefCell},
    fmt,
    path::PathBuf,
    time::Duration,
};

use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

use crate::{
    Error, Lock, Result,
    cache::Cache,
    driver::{Access, Driver, Span, span_params},
    sql::{Insert, Json, Param, Row, Sql, Statements, Table, Value, Visit},
};

/// How long a wait may last by default. Another writer may be recording gigabytes.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// The tables of one store, in SQLite or PostgreSQL.
pub struct Db {
    pub(crate) driver: Box<dyn Driver>,
    /// What the transaction under way may do, if there is one.
    pub(crate) access: Cell<Option<Access>>,
    pub(crate) cache: RefCell<Cache>,
    pub(crate) secret: OnceCell<Zeroizing<[u8; 32]>>,
}

/// A transaction in progress. Dropping it undoes whatever was not committed.
#[derive(Debug)]
#[must_use]
pub struct Transaction<'a>(&'a Db);

impl Transaction<'_> {
    /// Stores what was written, durably.
    pub fn commit(self) -> Result<()> {
        self.0.write_back()?;
        self.0.driver.commit()
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.0.driver.roll_back();
        self.0.access.set(None);
        self.0.cache.take();
    }
}

impl Db {
    pub(crate) fn over(driver: impl Driver + 'static) -> Self {
        let driver = Box::new(driver);
        Self { driver, access: None.into(), cache: RefCell::default(), secret: OnceCell::new() }
    }

    fn begin(&self, access: Access, waiting: &dyn Fn()) -> Result<Transaction<'_>> {
        self.driver.begin(access, waiting)?;
        self.access.set(Some(access));
        Ok(Transaction(self))
    }

    /// Begins a transaction that reads one snapshot.
    pub fn begin_read(&self) -> Result<Transaction<'_>> {
        self.begin(Access::Read, &|| ())
    }

    /// Begins a transaction that writes. Calls `waiting` once if other writers keep it waiting.
    pub fn begin_write(&self, waiting: &dyn Fn()) -> Result<Transaction<'_>> {
        self.begin(Access::Write, waiting)
    }

    /// Begins a transaction that writes, and fails at once wherever it would have to wait.
    pub fn begin_write_if_free(&self) -> Result<Transaction<'_>> {
        self.begin(Access::WriteIfFree, &|| ())
    }

    pub(crate) fn is_writing(&self) -> bool {
        self.access.get().is_some_and(|access| access != Access::Read)
    }

    /// Marks a point to come back to. Savepoints nest.
    pub fn savepoint(&self) -> Result<()> {
        self.write_back()?;
        self.driver.script("SAVEPOINT attempt")
    }

    /// Forgets the latest savepoint, and keeps what was written since.
    pub fn release_savepoint(&self) -> Result<()> {
        self.write_back()?;
        self.driver.script("RELEASE attempt")
    }

    /// Undoes what was written since the latest savepoint, and forgets it.
    pub fn undo_savepoint(&self) -> Result<()> {
        self.cache.take();
        self.driver.undo_attempt()
    }

    /// Bounds each wait for a lock, and for an answer from the server.
    pub fn set_timeout(&self, timeout: Duration) -> Result<()> {
        self.driver.set_timeout(timeout)
    }

    /// Fails unless a write can be committed now.
    pub fn probe(&self) -> Result<()> {
        let transaction = self.begin_write(&|| ())?;
        self.execute("UPDATE store_secret SET master = master", &[])?;
        transaction.commit()
    }

    /// Whether many hosts write at once, and erasures begin as pending.
    pub fn is_shared(&self) -> bool {
        self.driver.is_shared()
    }

    /// Whether what is written now will be stored.
    pub fn is_writable(&self) -> bool {
        self.driver.is_writable()
    }

    /// Fails if the connection was lost, and with it the transaction.
    pub fn require_connection(&self) -> Result<()> {
        self.driver.require_connection()
    }

    /// Whether the last transaction failed by giving way to another, as in a deadlock.
    pub fn lost_a_race(&self) -> bool {
        self.driver.lost_a_race()
    }

    /// Takes a lock until the transaction ends.
    pub fn lock(&self, lock: Lock) -> Result<()> {
        self.driver.lock(lock, true)?;
        // Its last holder may have changed them.
        self.cache.borrow_mut().settings = None;
        Ok(())
    }

    /// Takes a lock if nobody has it, and says whether it did.
    pub fn try_lock(&self, lock: Lock) -> Result<bool> {
        self.driver.lock(lock, false)
    }

    /// Waits until no other transaction has locked one of `keys`, and keeps them until this one ends.
    /// Lock all keys in one call, before any episode, so that no two transactions wait for each other.
    pub fn lock_keys(&self, keys: &[[u8; 16]]) -> Result<()> {
        if keys.is_empty() { Ok(()) } else { self.driver.lock_keys(keys) }
    }

    /// Runs `run` once the transactions that write have ended, and lets no other host begin one.
    pub fn with_writers_paused<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.driver.pause_writers().and_then(|()| run());
        self.driver.resume_writers();
        result
    }

    /// What the database's integrity check finds wrong with it.
    pub fn integrity_faults(&self) -> Result<Vec<String>> {
        self.driver.integrity_faults()
    }

    /// A local file that the commit will sync, which a long write may start syncing early.
    pub fn file_to_sync(&self) -> Option<PathBuf> {
        self.driver.file_to_sync()
    }

    /// The JSON records of `table` that have `value` in `column`, or with no value all, oldest first.
    pub(crate) fn records<T: DeserializeOwned>(
        &self,
        table: &str,
        column: &str,
        value: Option<impl Param>,
    ) -> Result<Vec<T>> {
        let select = format!("SELECT record FROM {table}");
        let read = |row: &Row| row.get(0).map(|Json(record)| record);
        match value {
            Some(value) => {
                self.all(&format!("{select} WHERE {column} = ?1 ORDER BY id"), &[&value], read)
            }
            None => self.all(&format!("{select} ORDER BY id"), &[], read),
        }
    }

    /// Visits these `columns` of the rows of `table` that lie within `spans`. Each episode's come in
    /// the order of their positions.
    pub(crate) fn each_within(
        &self,
        columns: &str,
        table: &str,
        spans: &[Span],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        if spans.is_empty() {
            return Ok(());
        }
        let sql = ["SELECT ", columns, " FROM ", &self.driver.within(table)].concat();
        self.run(&sql, &span_params(spans), &mut visit)
    }

    pub(crate) fn select_within<T: Table>(&self, table: &str, spans: &[Span]) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each_within(T::COLUMNS, table, spans, |row| T::read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }
}

impl Statements for Db {
    fn run(&self, sql: &str, params: &[Value], visit: &mut Visit) -> Result<()> {
        if self.is_writing() && (sql.contains("episodes") || sql.contains("ledger")) {
            self.write_back()?;
        }
        self.driver.run(sql, params, visit)
    }

    fn add(&self, insert: Insert, values: &[Value]) -> Result<()> {
        // The row may wait for a commit, and outside a transaction none would come.
        if self.is_writing() { self.driver.add(insert, values) } else { Err(Error::ReadOnly) }
    }
}

impl fmt::Debug for Db {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Db").finish_non_exhaustive()
    }
}
