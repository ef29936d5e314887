//! What belongs to one transaction.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use super::keyring::{EpisodeSecret, Keyring};
use crate::{EpisodeKey, Handle, sql::Unsent};

#[derive(Default)]
pub(super) struct Work {
    pub unsent: Unsent,
    /// How often rows were sent because many waited.
    pub lots_sent: u32,
    pub keyring: Option<Arc<Keyring>>,
    /// The keys of the episodes that it holds.
    pub keys: HashMap<EpisodeKey, EpisodeSecret>,
    /// The episodes that lost a value, and so get a new key at the commit.
    pub to_rekey: BTreeSet<EpisodeKey>,
    pub fetched: Fetched,
}

/// An episode, a handle and a chunk.
pub(super) type Place = (EpisodeKey, Handle, usize);

/// Values that were fetched before they were asked for, still encrypted.
#[derive(Default)]
pub(super) struct Fetched {
    /// Those that a caller said it would need.
    pub ahead: HashMap<Place, Vec<u8>>,
    /// Those that followed the last one that was missing.
    pub next_few: HashMap<Place, Vec<u8>>,
}
