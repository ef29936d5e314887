use super::{Postgres, columns::value};
use crate::{
    Result,
    rows::{EpisodeKey, Track, Transactions, Trees},
};

impl Trees for Postgres {
    fn set_block(
        &self,
        episode: EpisodeKey,
        track: Track,
        number: u64,
        bytes: &[u8],
    ) -> Result<()> {
        let sql = "INSERT INTO trees (episode, track, number, bytes) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (episode, track, number) DO UPDATE SET bytes = $4";
        self.execute(sql, &[&episode, &track, &number, &bytes.to_vec()])
    }

    fn block(&self, episode: EpisodeKey, track: Track, number: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM trees WHERE episode = $1 AND track = $2 AND number = $3";
        self.first(sql, &[&episode, &track, &number], value)
    }

    fn begin_blocks(&self) -> Result<()> {
        self.begin_write(&|| ())?;
        self.connection.script("SET LOCAL lock_timeout = '1ms'").inspect_err(|_| self.roll_back())
    }
}
