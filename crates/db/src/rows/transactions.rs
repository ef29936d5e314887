use std::path::PathBuf;

use crate::Result;

/// Transactions, and the database as a whole.
pub trait Transactions {
    /// Begins a transaction that reads one snapshot.
    fn begin_read(&self) -> Result<()>;
    /// Begins a transaction that writes. Calls `waiting` once if other writers keep it waiting.
    fn begin_write(&self, waiting: &dyn Fn()) -> Result<()>;
    /// Ends the transaction, durably.
    fn commit(&self) -> Result<()>;
    /// Ends the transaction, if there is one, and stores none of it.
    fn roll_back(&self);

    /// Marks a point to come back to. Savepoints nest.
    fn savepoint(&self) -> Result<()>;
    /// Forgets the latest savepoint, and keeps what was written since.
    fn release_savepoint(&self) -> Result<()>;
    /// Undoes what was written since the latest savepoint, and forgets it.
    fn undo_savepoint(&self) -> Result<()>;

    /// Whether the tables are of an earlier schema.
    fn is_outdated(&self) -> Result<bool>;
    /// Brings the tables up to date, within a transaction that writes.
    fn migrate(&self) -> Result<()>;
    /// What the database's own check finds wrong with it.
    fn integrity_faults(&self) -> Result<Vec<String>>;
    /// A local file that the commit will sync, which a long write may start syncing early.
    fn file_to_sync(&self) -> Option<PathBuf>;
}
