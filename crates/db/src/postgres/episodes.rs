use std::collections::HashMap;

use astp_context::{Seal, TimeSource, Timestamp, Uuid};

use super::{
    Postgres,
    cipher::Key,
    columns::{Columns, column, columns, value},
    work::{Begun, Locked},
};
use crate::{
    Kind, Result,
    rows::{EpisodeKey, EpisodeRow, Episodes},
};

columns!(EpisodeRow {
    key in id, episode_id, authored_by, opened_at, first_turn_at, first_turn_source, workspace_id,
    seal, awaits_witnesses, seal_is_lost,
});

impl Postgres {
    fn update_episode(&self, key: EpisodeKey, change: impl FnOnce(&mut EpisodeRow)) -> Result<()> {
        let row = self.locked(key, |locked| {
            change(&mut locked.row);
            locked.row.clone()
        })?;
        self.defer(0, |unsent| _ = unsent.episodes.insert(key, row))
    }

    pub(super) fn send_episode(&self, row: &EpisodeRow) -> Result<()> {
        let sql = "UPDATE episodes SET first_turn_at = $2, first_turn_source = $3, seal = $4,
                       awaits_witnesses = $5, seal_is_lost = $6 WHERE id = $1";
        let EpisodeRow { key, first_turn_at: at, first_turn_source: source, seal, .. } = row;
        self.execute(sql, &[key, at, source, seal, &row.awaits_witnesses, &row.seal_is_lost])
    }
}

impl Episodes for Postgres {
    fn insert_episode(
        &self,
        episode_id: Uuid,
        authored_by: &str,
        workspace_id: Option<&str>,
        at: Timestamp,
    ) -> Result<bool> {
        let sql = format!(
            "INSERT INTO episodes (episode_id, authored_by, workspace_id, opened_at, master, sealed)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (episode_id) DO NOTHING RETURNING {}",
            EpisodeRow::NAMES
        );
        let (keyring, key) = (self.keyring()?, Key::random()?);
        let (author, workspace) = (authored_by.to_owned(), workspace_id.map(str::to_owned));
        let wrapped = keyring.wrap(episode_id, &key)?;
        let inserted = self.first(
            &sql,
            &[&episode_id, &author, &workspace, &at, &keyring.current, &wrapped],
            EpisodeRow::read,
        )?;
        let Some(row) = inserted else { return Ok(false) };
        let mut work = self.work.borrow_mut();
        work.begun = Some(Begun { episode: row.key, entries: Vec::new(), nodes: Vec::new() });
        let tracks = HashMap::new();
        work.remember(Locked {
            row,
            key,
            tracks,
            ledger_length: 0,
            next_handle: 0,
            last_record: None,
        });
        Ok(true)
    }

    fn find_episode(&self, episode_id: Uuid) -> Result<Option<EpisodeRow>> {
        if self.is_writing() {
            return self.locked_by_id(episode_id, |locked| locked.row.clone());
        }
        Ok(self.select("episodes WHERE episode_id = $1", &[&episode_id])?.pop())
    }

    fn episode_at(&self, key: EpisodeKey) -> Result<Option<EpisodeRow>> {
        if let Some(locked) = self.work.borrow_mut().known(key) {
            return Ok(Some(locked.row.clone()));
        }
        Ok(self.select("episodes WHERE id = $1", &[&key])?.pop())
    }

    fn episode_keys(&self) -> Result<Vec<EpisodeKey>> {
        let mut keys = Vec::new();
        self.each("SELECT id FROM episodes ORDER BY id", |row| {
            value(row).map(|key| keys.push(key))
        })?;
        Ok(keys)
    }

    fn unsealed_episodes(&self) -> Result<Vec<(EpisodeKey, Uuid)>> {
        let sql = "SELECT id, episode_id FROM episodes WHERE seal IS NULL ORDER BY id";
        self.all(sql, &[], |row| Ok((column(row, "id")?, column(row, "episode_id")?)))
    }

    fn set_first_turn(
        &self,
        key: EpisodeKey,
        at: Timestamp,
        source: Option<TimeSource>,
    ) -> Result<()> {
        self.update_episode(key, |row| {
            (row.first_turn_at, row.first_turn_source) = (Some(at), source)
        })
    }

    fn set_seal(&self, key: EpisodeKey, seal: &Seal) -> Result<()> {
        self.update_episode(key, |row| row.seal = Some(seal.clone()))
    }

    fn set_awaits_witnesses(&self, key: EpisodeKey, awaits: bool) -> Result<()> {
        self.update_episode(key, |row| row.awaits_witnesses = awaits)
    }

    fn set_seal_is_lost(&self, key: EpisodeKey) -> Result<()> {
        self.update_episode(key, |row| row.seal_is_lost = true)
    }

    fn ids_between(&self, kind: Kind, low: Uuid, high: Uuid) -> Result<Vec<Uuid>> {
        let mut ids = Vec::new();
        for (table, id) in kind.id_columns() {
            let sql = format!(
                "SELECT {id} FROM {table} WHERE {id} BETWEEN $1 AND $2 ORDER BY {id} LIMIT 2"
            );
            ids.extend(self.all(&sql, &[&low, &high], value::<Uuid>)?);
        }
        ids.truncate(2);
        Ok(ids)
    }
}
