//! Making erasures final in PostgreSQL, by replacing the master key and destroying the old one.

use ctxseal_db::{KeysDestroyed, Rotation};

use crate::{Result, Store};

impl Store {
    /// Makes a new master key and moves everything under it, while other hosts go on writing. If it
    /// is interrupted, the next call finishes it.
    pub fn rotate_keys(&mut self) -> Result<Rotation> {
        self.db.rotate_keys()
    }

    /// Removes the master keys that nothing needs. The erasures from before the last rotation are
    /// then final, and **the server's backups from before it lose all their content**.
    pub fn destroy_keys(&mut self) -> Result<KeysDestroyed> {
        self.db.destroy_keys()
    }
}
