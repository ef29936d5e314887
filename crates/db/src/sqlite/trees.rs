use std::time::Duration;

use super::{Sqlite, columns::value};
use crate::{
    Error, Result,
    rows::{EpisodeKey, Track, Trees},
};

impl Trees for Sqlite {
    fn set_block(
        &self,
        episode: EpisodeKey,
        track: Track,
        number: u64,
        bytes: &[u8],
    ) -> Result<()> {
        let sql =
            "INSERT OR REPLACE INTO trees (episode, track, number, bytes) VALUES (?, ?, ?, ?)";
        self.execute(sql, (episode.0, track.as_str(), number, bytes))
    }

    fn block(&self, episode: EpisodeKey, track: Track, number: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM trees WHERE episode = ? AND track = ? AND number = ?";
        self.first(sql, (episode.0, track.as_str(), number), value)
    }

    fn begin_blocks(&self) -> Result<()> {
        if self.read_only {
            return Err(Error::ReadOnly);
        }
        self.within(Duration::ZERO, || self.execute("BEGIN IMMEDIATE", []))
    }
}
