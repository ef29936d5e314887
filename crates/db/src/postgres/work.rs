//! What belongs to one transaction.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use super::keyring::{EpisodeSecret, Keyring};
use crate::{
    EpisodeKey, Handle,
    sql::{Insert, Value},
};

#[derive(Default)]
pub(super) struct Work {
    pub unsent: Unsent,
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

/// The rows that wait. A table's new rows sort before those that replace one.
#[derive(Default)]
pub(super) struct Unsent {
    pub tables: BTreeMap<Insert, Rows>,
    pub bytes: usize,
}

#[derive(Default)]
pub(super) struct Rows {
    pub columns: Vec<Vec<Value<'static>>>,
    /// The index of the row with each key, since one statement may replace a row only once.
    by_key: HashMap<Vec<Value<'static>>, usize>,
    pub bytes: usize,
}

impl Rows {
    pub(super) fn add(&mut self, insert: Insert, values: Vec<Value<'static>>) {
        self.columns.resize_with(values.len(), Vec::new);
        let mut index = self.columns[0].len();
        if let Some(key) = insert.replace_by {
            let named = insert.columns.split(", ").zip(&values);
            let key = named.filter(|(name, _)| key.split(", ").any(|part| part == *name));
            index =
                *self.by_key.entry(key.map(|(_, value)| value.clone()).collect()).or_insert(index);
        }
        for (column, value) in self.columns.iter_mut().zip(values) {
            match column.get_mut(index) {
                Some(earlier) => *earlier = value,
                None => column.push(value),
            }
        }
    }
}
