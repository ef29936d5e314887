//! What the long jobs report.

use serde::Serialize;

/// How far a migration has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is working through, such as `episodes`.
    pub what: &'static str,
    /// How many are done.
    pub done: u64,
    /// How many there are.
    pub total: u64,
}

/// What a rotation of the master key did.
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

/// What destroying the old master keys did.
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
