//! Making erasures final in PostgreSQL, by replacing the master key and destroying the old one.

use serde::Serialize;

use crate::{Result, Store, hosts::shared};

/// What [`Store::rotate_keys`] did.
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

/// What [`Store::destroy_keys`] did.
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

impl Store {
    /// Makes a new master key and moves everything under it, while other hosts go on writing. If it
    /// is interrupted, the next call finishes it.
    pub fn rotate_keys(&mut self) -> Result<Rotation> {
        shared(&*self.db)?.rotate_keys()
    }

    /// Removes the master keys that nothing needs. The erasures from before the last rotation are
    /// then final, and **the server's backups from before it lose all their content**.
    pub fn destroy_keys(&mut self) -> Result<KeysDestroyed> {
        shared(&*self.db)?.destroy_keys()
    }
}
