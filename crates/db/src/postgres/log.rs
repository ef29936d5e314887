use std::{ops::Range, path::PathBuf, slice};

use encoding::Uuid;

use super::{
    Postgres,
    columns::{Columns, columns},
};
use crate::{
    Result,
    rows::{CheckpointRow, IdentityRow, LeafRow, Log},
};

columns!(LeafRow { position, episode_id, erased_id, hash, nodes, anchored_at });
columns!(IdentityRow { default_origin, public_key });
columns!(CheckpointRow { size, note, has_quorum });

impl Log for Postgres {
    fn log_size(&self) -> Result<u64> {
        self.one("SELECT coalesce(max(position) + 1, 0) FROM log_leaves", &[])
    }

    fn insert_leaves(&self, leaves: &[LeafRow]) -> Result<()> {
        self.insert("log_leaves", leaves, "").map(drop)
    }

    fn delete_leaves_from(&self, position: u64) -> Result<()> {
        self.execute("DELETE FROM log_leaves WHERE position >= $1", &[&position])
    }

    fn leaves(&self, positions: Range<u64>) -> Result<Vec<LeafRow>> {
        let from = "log_leaves WHERE position >= $1 AND position < $2 ORDER BY position";
        self.select(from, &[&positions.start, &positions.end])
    }

    fn leaves_of(&self, episode_id: Uuid) -> Result<Vec<LeafRow>> {
        let names = LeafRow::NAMES;
        let from = format!(
            "(SELECT 0 AS id, {names} FROM log_leaves UNION ALL SELECT id, {names} FROM log_queue) AS leaves
             WHERE episode_id = $1 ORDER BY position, id"
        );
        self.select(&from, &[&episode_id])
    }

    /// The server shows no commit before it is durable.
    fn sync_leaves(&self) -> Result<()> {
        Ok(())
    }

    fn log_identity(&self) -> Result<Option<IdentityRow>> {
        Ok(self.select("log_identity", &[])?.pop())
    }

    fn insert_log_identity(&self, identity: &IdentityRow) -> Result<()> {
        self.insert("log_identity", slice::from_ref(identity), "").map(drop)
    }

    fn delete_log_identity(&self) -> Result<()> {
        self.execute("DELETE FROM log_identity", &[])
    }

    fn default_key_file(&self) -> PathBuf {
        self.key_folder.path.join("log.key")
    }

    fn is_writable(&self) -> bool {
        !self.read_only
    }

    fn checkpoints(&self) -> Result<Vec<CheckpointRow>> {
        self.select("log_checkpoints ORDER BY size DESC", &[])
    }

    fn replace_checkpoints(&self, checkpoints: &[CheckpointRow]) -> Result<()> {
        self.execute("DELETE FROM log_checkpoints", &[])?;
        self.insert("log_checkpoints", checkpoints, "").map(drop)
    }
}
