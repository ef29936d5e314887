//! The trees kept for large sealed episodes, in numbered blocks. They only save time, and may be lost.

use crate::{
    Db, EpisodeKey, Result, Track,
    sql::{Sql, table},
};

struct Block {
    episode: EpisodeKey,
    track: Track,
    number: u64,
    bytes: Vec<u8>,
}
table!(Block in "trees" { episode, track, number, bytes });

impl Db {
    /// Adds or replaces a block of the tree over one track.
    pub fn set_block(
        &self,
        episode: EpisodeKey,
        track: Track,
        number: u64,
        bytes: Vec<u8>,
    ) -> Result<()> {
        self.upsert(&Block { episode, track, number, bytes }, "episode, track, number")
    }

    /// One block, if it is kept.
    pub fn block(&self, episode: EpisodeKey, track: Track, number: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM trees WHERE episode = ?1 AND track = ?2 AND number = ?3";
        Ok(self.column(sql, &[&episode, &track, &number])?.pop())
    }
}
