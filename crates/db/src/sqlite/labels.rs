//! Labels are found by scanning their table, since an index would keep copies of them.

use astp_context::Uuid;
use rusqlite::{
    ToSql,
    types::{Assign, FromSqlError, FromSqlResult, ValueRef},
};

use super::{
    Sqlite,
    columns::{Column, Sql, column, value},
    secrets::IS_ZEROED,
};
use crate::{
    Label, Result,
    rows::{EpisodeKey, Labels},
};

impl Column for Label {
    fn read(value: ValueRef) -> FromSqlResult<Self> {
        let text = str::from_utf8(value.as_blob()?).map_err(FromSqlError::other)?;
        text.parse().map_err(FromSqlError::other)
    }

    fn write(&self, column: Assign) -> rusqlite::Result<()> {
        self.to_string().as_bytes().to_sql(column)
    }
}

impl Labels for Sqlite {
    fn insert_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.execute("INSERT INTO labels (episode, bytes) VALUES (?, ?)", (episode.0, Sql(label)))
    }

    fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        let sql = format!("UPDATE labels SET {IS_ZEROED} WHERE episode = ? AND bytes = ?");
        self.execute(&sql, (episode.0, Sql(label)))
    }

    fn labels(&self, episode: EpisodeKey) -> Result<Vec<Label>> {
        let sql =
            format!("SELECT bytes FROM labels WHERE episode = ? AND NOT {IS_ZEROED} ORDER BY id");
        self.all(&sql, [episode.0], value)
    }

    fn episodes_labelled(&self, label: &Label) -> Result<Vec<EpisodeKey>> {
        let sql = "SELECT episode FROM labels NOT INDEXED WHERE bytes = ? ORDER BY episode";
        self.all(sql, [Sql(label)], value)
    }

    fn labels_with_key(&self, key: &str, latest: i64) -> Result<Vec<(Uuid, Label)>> {
        let sql = "SELECT episode_id, bytes FROM labels JOIN episodes ON episodes.id = episode
                   WHERE episode > (SELECT max(id) FROM episodes) - ?2
                       AND substr(bytes, 1, length(?1)) = ?1
                   ORDER BY episode";
        self.all(sql, (format!("{key}=").as_bytes(), latest), |row| {
            Ok((column(row, "episode_id")?, column(row, "bytes")?))
        })
    }
}
