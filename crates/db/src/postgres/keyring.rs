//! The master keys that a transaction may need, and what lies directly under them.

use std::collections::BTreeMap;

use encoding::{Digest, Uuid};
use zeroize::Zeroizing;

use super::cipher::Key;
use crate::{Error, Label, Result, driver::Sealed, formats::unreadable, sql::Row};

/// One master key, or two while a rotation is unfinished.
pub(super) struct Keyring {
    /// The number of the one under which values are written.
    pub current: i64,
    pub masters: BTreeMap<i64, Key>,
}

/// An episode's key, which is unwrapped when it is first used.
#[derive(Clone)]
pub(super) enum EpisodeSecret {
    Wrapped(Uuid, Sealed),
    Open(Key),
}

impl Key {
    pub(super) fn fingerprint(&self) -> Digest {
        self.derive("fingerprint", b"")
    }

    /// What a label is indexed by. It dies with the master key, and so confirms no guess for long.
    pub(super) fn tag(&self, label: &Label) -> Digest {
        self.derive("label", label.to_string().as_bytes())
    }
}

fn place(table: &str, name: &[u8]) -> Vec<u8> {
    [table.as_bytes(), &[0], name].concat()
}

/// Reads a row whose second and third columns are `master` and `sealed`.
pub(super) fn read_sealed(row: &Row) -> Result<Sealed> {
    Ok(Sealed { master: row.get(1)?, sealed: row.get(2)? })
}

impl Keyring {
    pub(super) fn master(&self) -> &Key {
        &self.masters[&self.current]
    }

    pub(super) fn oldest(&self) -> i64 {
        self.masters.keys().copied().fold(self.current, i64::min)
    }

    pub(super) fn is_rotating(&self) -> bool {
        self.masters.len() > 1
    }

    /// Every tag that a label may have.
    pub(super) fn tags(&self, label: &Label) -> Vec<Digest> {
        self.masters.values().map(|master| master.tag(label)).collect()
    }

    /// Encrypts the value that has this `name` in `table`.
    pub(super) fn seal(&self, table: &str, name: &[u8], value: &[u8]) -> Result<Sealed> {
        Ok(Sealed { master: self.current, sealed: self.master().seal(&place(table, name), value)? })
    }

    pub(super) fn open(&self, table: &str, name: &[u8], value: &Sealed) -> Result<Vec<u8>> {
        let retired =
            || Error::Damaged("a value lies under a master key that is not in use".into());
        let master = self.masters.get(&value.master).ok_or_else(retired)?;
        master.open(&place(table, name), &value.sealed)
    }

    /// Decrypts a row of `table` that begins with the columns `name`, `master` and `sealed`.
    pub(super) fn open_row(&self, table: &str, row: &Row) -> Result<Vec<u8>> {
        self.open(table, &row.get::<Vec<u8>>(0)?, &read_sealed(row)?)
    }

    pub(super) fn wrap(&self, episode_id: Uuid, key: &Key) -> Result<Sealed> {
        self.seal("episodes", episode_id.as_bytes(), key.expose())
    }

    pub(super) fn unwrap(&self, episode_id: Uuid, wrapped: &Sealed) -> Result<Key> {
        let secret = Zeroizing::new(self.open("episodes", episode_id.as_bytes(), wrapped)?);
        secret[..].try_into().map(Key::new).or(Err(unreadable()))
    }

    /// The key in a row that begins with an episode's `episode_id`, `master` and `sealed`.
    pub(super) fn episode_key(&self, row: &Row) -> Result<Key> {
        self.unwrap(row.get(0)?, &read_sealed(row)?)
    }
}
