use std::{fs::File, io, ops::Range, path::PathBuf};

use encoding::Uuid;

use super::{Sqlite, columns::columns, files::beside};
use crate::{
    Result,
    rows::{CheckpointRow, IdentityRow, LeafRow, Log},
};

columns!(LeafRow { position, episode_id, erased_id, hash, nodes, anchored_at });
columns!(IdentityRow { default_origin, public_key });
columns!(CheckpointRow { size, note, has_quorum });

impl Log for Sqlite {
    fn log_size(&self) -> Result<u64> {
        self.one("SELECT coalesce(max(position) + 1, 0) FROM log_leaves", [])
    }

    fn insert_leaves(&self, leaves: &[LeafRow]) -> Result<()> {
        leaves.iter().try_for_each(|leaf| self.insert("log_leaves", leaf, "").map(drop))
    }

    fn delete_leaves_from(&self, position: u64) -> Result<()> {
        self.execute("DELETE FROM log_leaves WHERE position >= ?", [position])
    }

    fn leaves(&self, positions: Range<u64>) -> Result<Vec<LeafRow>> {
        let from = "log_leaves WHERE position >= ? AND position < ? ORDER BY position";
        self.select(from, (positions.start, positions.end))
    }

    fn leaves_of(&self, episode_id: Uuid) -> Result<Vec<LeafRow>> {
        self.select("log_leaves WHERE episode_id = ? ORDER BY position", [episode_id])
    }

    /// A writer that is killed between writing its commit and syncing it leaves it readable.
    fn sync_leaves(&self) -> Result<()> {
        match File::options().read(true).write(!self.read_only).open(beside(&self.path, "-wal")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            opened => Ok(opened?.sync_data()?),
        }
    }

    fn log_identity(&self) -> Result<Option<IdentityRow>> {
        Ok(self.select("log_identity", [])?.pop())
    }

    fn insert_log_identity(&self, identity: &IdentityRow) -> Result<()> {
        self.insert("log_identity", identity, "").map(drop)
    }

    fn delete_log_identity(&self) -> Result<()> {
        self.execute("DELETE FROM log_identity", [])
    }

    fn default_key_file(&self) -> PathBuf {
        self.path.with_file_name("log.key")
    }

    fn is_writable(&self) -> bool {
        !self.read_only
    }

    fn checkpoints(&self) -> Result<Vec<CheckpointRow>> {
        self.select("log_checkpoints ORDER BY size DESC", [])
    }

    fn replace_checkpoints(&self, checkpoints: &[CheckpointRow]) -> Result<()> {
        self.execute("DELETE FROM log_checkpoints", [])?;
        checkpoints.iter().try_for_each(|row| self.insert("log_checkpoints", row, "").map(drop))
    }
}
