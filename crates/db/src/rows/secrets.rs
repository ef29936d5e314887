use std::time::Duration;

use super::EpisodeKey;
use crate::Result;

/// Content is kept in chunks of this many bytes, so that it can be streamed.
pub const CHUNK: usize = 1 << 20;

/// The kinds of erasable value. Only content has more than one chunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    Content,
    Salt,
    Source,
    Title,
}

/// The database's own name for an erasable value. The rules only store it and hand it back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub i64);

/// Where an erasable value lies.
#[derive(Debug, Clone, Copy)]
pub struct Secret {
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has no keys"))]
    pub episode: EpisodeKey,
    pub shelf: Shelf,
    pub handle: Handle,
}

/// Erasable values, and removing their bytes.
pub trait Secrets {
    /// Keeps a value, or the first chunk of one.
    fn keep(&self, episode: EpisodeKey, shelf: Shelf, bytes: &[u8]) -> Result<Secret>;
    /// Keeps the next chunk of the value kept last.
    fn keep_chunk(&self, secret: Secret, number: usize, bytes: &[u8]) -> Result<()>;
    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>>;
    /// Puts a value beyond any query. Copies may remain until [`Self::finish_erasures`], or
    /// under a key that is still to be destroyed.
    fn destroy(&self, secret: Secret, chunks: usize) -> Result<()>;

    /// Notes, in the transaction that destroys values, that there is an erasure to finish.
    fn note_erasure(&self) -> Result<()>;
    fn has_unfinished_erasure(&self) -> Result<bool>;
    /// Removes the last copies of what was destroyed, waiting up to `patience` for readers.
    fn finish_erasures(&self, patience: Duration) -> Result<()>;
    /// Gives back the space of destroyed values, and leaves no copy of them.
    fn compact(&self, patience: Duration) -> Result<()>;
    /// Whether a value was destroyed since the last [`Self::compact`].
    fn has_space_to_give_back(&self) -> Result<bool>;
    /// For each place where values are kept, how many belong to nothing and were not destroyed.
    fn strays(&self) -> Result<Vec<(&'static str, u64)>>;
}
