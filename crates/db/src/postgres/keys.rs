//! The keys as one transaction sees them.

use std::sync::Arc;

use super::{
    Postgres,
    cipher::Key,
    connection::State,
    keyring::{EpisodeSecret, Keyring},
};
use crate::{EpisodeKey, Error, Result, cache::no_episode, sql::Sql};

impl Postgres {
    /// The master keys as this transaction sees them. They cannot change under one that writes.
    pub(super) fn keyring(&self) -> Result<Arc<Keyring>> {
        if let Some(known) = &self.work.borrow().keyring {
            return Ok(known.clone());
        }
        let sql = "SELECT master, fingerprint FROM masters WHERE NOT retired ORDER BY master";
        let last = self.keyring.borrow().clone();
        let masters = self.all(sql, &[], |row| {
            let number = row.get(0)?;
            let fingerprint = row.get(1)?;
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

    /// The key of an episode that this transaction holds.
    pub(super) fn key_of(&self, episode: EpisodeKey) -> Result<Key> {
        let noted = self.work.borrow().keys.get(&episode).cloned();
        match noted.ok_or_else(no_episode)? {
            EpisodeSecret::Open(key) => Ok(key),
            EpisodeSecret::Wrapped(episode_id, wrapped) => {
                let key = self.keyring()?.unwrap(episode_id, &wrapped)?;
                self.work.borrow_mut().keys.insert(episode, EpisodeSecret::Open(key.clone()));
                Ok(key)
            }
        }
    }
}
