//! The master keys that a transaction may need, and what lies directly under them.

use std::{collections::BTreeMap, sync::Arc};

use encoding::{Digest, Uuid};
use postgres::Row;
use zeroize::Zeroizing;

use super::{
    Postgres,
    cipher::Key,
    columns::{column, unreadable},
    connection::State,
    work::no_episode,
};
use crate::{Error, Label, Result, rows::EpisodeKey};

/// One master key, or two while a rotation is unfinished.
pub(super) struct Keyring {
    /// The number of the one under which values are written.
    pub current: i64,
    masters: BTreeMap<i64, Key>,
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
    pub(super) fn seal(&self, table: &str, name: &[u8], value: &[u8]) -> Result<Vec<u8>> {
        self.master().seal(&place(table, name), value)
    }

    fn open_named(&self, table: &str, name: &[u8], row: &Row) -> Result<Vec<u8>> {
        let retired =
            || Error::Damaged("a value lies under a master key that is not in use".into());
        let master = self.masters.get(&column(row, "master")?).ok_or_else(retired)?;
        master.open(&place(table, name), &column::<Vec<u8>>(row, "sealed")?)
    }

    /// Decrypts a row of `table` that has the columns `name`, `master` and `sealed`.
    pub(super) fn open(&self, table: &str, row: &Row) -> Result<Vec<u8>> {
        self.open_named(table, &column::<Vec<u8>>(row, "name")?, row)
    }

    pub(super) fn wrap(&self, episode_id: Uuid, key: &Key) -> Result<Vec<u8>> {
        self.seal("episodes", episode_id.as_bytes(), key.expose())
    }

    /// The key in a row that has an episode's `episode_id`, `master` and `sealed`.
    pub(super) fn episode_key(&self, row: &Row) -> Result<Key> {
        let episode_id: Uuid = column(row, "episode_id")?;
        let secret = Zeroizing::new(self.open_named("episodes", episode_id.as_bytes(), row)?);
        secret[..].try_into().map(Key::new).or(Err(unreadable()))
    }
}

impl Postgres {
    /// The master keys as this transaction sees them. They cannot change under one that writes.
    pub(super) fn keyring(&self) -> Result<Arc<Keyring>> {
        if let Some(known) = &self.work.borrow().keyring {
            return Ok(known.clone());
        }
        let sql = "SELECT master, fingerprint FROM masters WHERE NOT retired ORDER BY master";
        let last = self.keyring.borrow().clone();
        let masters = self.all(sql, &[], |row| {
            let (number, fingerprint) = (column(row, "master")?, column(row, "fingerprint")?);
            let known = last.as_ref().and_then(|last| last.masters.get(&number));
            match known.filter(|key| key.fingerprint() == fingerprint) {
                Some(key) => Ok((number, key.clone())),
                None => Ok((number, self.key_folder.read(number, fingerprint)?)),
            }
        })?;
        let missing = || Error::Damaged("it has no master key".into());
        let (current, key) = masters.last().ok_or_else(missing)?;
        // What is written under a key that is only in this host's memory would be lost with the host.
        if self.is_writing() && !self.key_folder.has(*current) {
            self.key_folder.read(*current, key.fingerprint())?;
        }
        let current = *current;
        let keyring = Arc::new(Keyring { current, masters: masters.into_iter().collect() });
        self.keyring.replace(Some(keyring.clone()));
        if self.connection.state.get() != State::Idle {
            self.work.borrow_mut().keyring = Some(keyring.clone());
        }
        Ok(keyring)
    }

    /// An episode's key. In a transaction that writes this locks the episode, or an erasure could
    /// replace the key meanwhile.
    pub(super) fn key_of(&self, episode: EpisodeKey) -> Result<Key> {
        if self.is_writing() {
            return self.locked(episode, |locked| locked.key.clone());
        }
        if let Some((_, key)) = self.work.borrow().last_key.as_ref().filter(|own| own.0 == episode)
        {
            return Ok(key.clone());
        }
        let (keyring, sql) =
            (self.keyring()?, "SELECT episode_id, master, sealed FROM episodes WHERE id = $1");
        let key =
            self.first(sql, &[&episode], |row| keyring.episode_key(row))?.ok_or_else(no_episode)?;
        self.work.borrow_mut().last_key = Some((episode, key.clone()));
        Ok(key)
    }
}
