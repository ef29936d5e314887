//! Erasable values, and removing their bytes.

use std::time::Duration;

use crate::{Db, EpisodeKey, Handle, KeysDestroyed, Result, Rotation, Secret, Shelf};

impl Db {
    /// Keeps a value, or the first chunk of one.
    pub fn keep(&self, episode: EpisodeKey, shelf: Shelf, bytes: &[u8]) -> Result<Secret> {
        let handle = self.change_held(episode, |held| {
            held.row.next_handle += 1;
            Handle(held.row.next_handle - 1)
        })?;
        self.driver.keep(Secret { episode, shelf, handle }, 0, bytes)
    }

    /// Keeps the next chunk of the value kept last.
    pub fn keep_chunk(&self, secret: Secret, number: usize, bytes: &[u8]) -> Result<()> {
        self.hold_all(&[secret.episode])?;
        self.driver.keep(secret, number, bytes).map(drop)
    }

    /// One chunk of a value, as it was given to be kept.
    pub fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>> {
        self.hold_all(&[secret.episode])?;
        self.driver.chunk(secret, number)
    }

    /// Fetches these short values in one statement, so that reading them next takes no more.
    pub fn read_values_ahead(&self, secrets: &[Secret]) -> Result<()> {
        self.hold_all(&Vec::from_iter(secrets.iter().map(|secret| secret.episode)))?;
        self.driver.read_ahead(secrets)
    }

    /// Puts a value beyond any query. Copies may remain until [`Self::finish_erasures`], or under a
    /// key that is still to be destroyed.
    pub fn destroy(&self, secret: Secret, chunks: usize) -> Result<()> {
        self.hold_all(&[secret.episode])?;
        self.driver.destroy(secret, chunks)
    }

    /// Notes, in the transaction that destroys values, that there is an erasure to finish.
    pub fn note_erasure(&self) -> Result<()> {
        self.driver.note_erasure()
    }

    /// Whether the files may still hold copies of what was destroyed.
    pub fn has_unfinished_erasure(&self) -> Result<bool> {
        self.driver.has_unfinished_erasure()
    }

    /// Removes the last copies of what was destroyed, waiting up to `timeout` for readers.
    pub fn finish_erasures(&self, timeout: Duration) -> Result<()> {
        self.driver.finish_erasures(timeout)
    }

    /// Whether a value was destroyed since the last [`Self::compact`].
    pub fn has_space_to_give_back(&self) -> Result<bool> {
        self.driver.has_space_to_give_back()
    }

    /// Gives back the space of destroyed values, and leaves no copy of them.
    pub fn compact(&self, timeout: Duration) -> Result<()> {
        self.driver.compact(timeout)
    }

    /// For each place where values are kept, how many belong to nothing and were not destroyed.
    pub fn strays(&self) -> Result<Vec<(&'static str, u64)>> {
        self.driver.strays()
    }

    /// Makes a new master key, and moves everything under it.
    pub fn rotate_keys(&self) -> Result<Rotation> {
        self.driver.rotate_keys()
    }

    /// Removes the master keys that nothing needs.
    pub fn destroy_keys(&self) -> Result<KeysDestroyed> {
        self.driver.destroy_keys()
    }
}
