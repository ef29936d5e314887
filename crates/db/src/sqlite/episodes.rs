use astp_context::{Seal, TimeSource, Timestamp, Uuid};

use super::{
    Sqlite,
    columns::{Sql, column, columns, value},
};
use crate::{
    Kind, Result,
    rows::{EpisodeKey, EpisodeRow, Episodes},
};

columns!(EpisodeRow {
    key in id, episode_id, authored_by, opened_at, first_turn_at, first_turn_source, workspace_id,
    seal, awaits_witnesses, seal_is_lost,
});

impl Episodes for Sqlite {
    fn insert_episode(
        &self,
        episode_id: Uuid,
        authored_by: &str,
        workspace_id: Option<&str>,
        at: Timestamp,
    ) -> Result<bool> {
        let sql = "INSERT INTO episodes (episode_id, authored_by, workspace_id, opened_at) VALUES (?, ?, ?, ?)
                   ON CONFLICT (episode_id) DO NOTHING";
        self.changes(sql, (episode_id, authored_by, workspace_id, Sql(&at)))
    }

    fn find_episode(&self, episode_id: Uuid) -> Result<Option<EpisodeRow>> {
        Ok(self.select("episodes WHERE episode_id = ?", [episode_id])?.pop())
    }

    fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>> {
        Ok(self.select("episodes WHERE id = ?", [key.0])?.pop())
    }

    fn episode_keys(&self) -> Result<Vec<EpisodeKey>> {
        // Keys run from 1 with no gap unless the store is damaged, and counting them reads no row.
        let count: i64 = self.one("SELECT count(*) FROM episodes", [])?;
        let sql =
            "SELECT (SELECT min(id) FROM episodes) IS 1 AND (SELECT max(id) FROM episodes) IS ?";
        if self.one(sql, [count])? {
            return Ok((1..=count).map(EpisodeKey).collect());
        }
        self.all("SELECT id FROM episodes ORDER BY id", [], value)
    }

    fn unsealed_episodes(&self) -> Result<Vec<(EpisodeKey, Uuid)>> {
        let sql = "SELECT id, episode_id FROM episodes WHERE seal IS NULL ORDER BY id";
        self.all(sql, [], |row| Ok((column(row, "id")?, column(row, "episode_id")?)))
    }

    fn set_first_turn(
        &self,
        key: EpisodeKey,
        at: Timestamp,
        source: Option<TimeSource>,
    ) -> Result<()> {
        let sql = "UPDATE episodes SET first_turn_at = ?, first_turn_source = ? WHERE id = ?";
        self.execute(sql, (Sql(&at), Sql(&source), key.0))
    }

    fn set_seal(&self, key: EpisodeKey, seal: &Seal) -> Result<()> {
        self.execute("UPDATE episodes SET seal = ? WHERE id = ?", (Sql(seal), key.0))
    }

    fn set_awaits_witnesses(&self, key: EpisodeKey, awaits: bool) -> Result<()> {
        self.execute("UPDATE episodes SET awaits_witnesses = ? WHERE id = ?", (awaits, key.0))
    }

    fn set_seal_is_lost(&self, key: EpisodeKey) -> Result<()> {
        self.execute("UPDATE episodes SET seal_is_lost = 1 WHERE id = ?", [key.0])
    }

    fn ids_between(&self, kind: Kind, low: Uuid, high: Uuid) -> Result<Vec<Uuid>> {
        let mut ids = Vec::new();
        for (table, id) in kind.id_columns() {
            let sql = format!(
                "SELECT {id} FROM {table} WHERE {id} BETWEEN ? AND ? ORDER BY {id} LIMIT 2"
            );
            ids.extend(self.all(&sql, [low, high], value::<Uuid>)?);
        }
        ids.truncate(2);
        Ok(ids)
    }
}
