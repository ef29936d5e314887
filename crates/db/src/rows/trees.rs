use super::{EpisodeKey, Track};
use crate::Result;

/// The trees kept for large sealed episodes, in numbered blocks. They only save time, and may be lost.
pub trait Trees {
    /// Adds or replaces a block of the tree over one track.
    fn set_block(&self, episode: EpisodeKey, track: Track, number: u64, bytes: &[u8])
    -> Result<()>;
    fn block(&self, episode: EpisodeKey, track: Track, number: u64) -> Result<Option<Vec<u8>>>;
    /// Begins a transaction that only sets blocks. Fails at once where it would have to wait.
    fn begin_blocks(&self) -> Result<()>;
}
