//! The tables of erasable bytes. Their rows are only appended, or overwritten with as many zeros:
//! anything else lets SQLite leave a stale copy behind when it moves a row.

use std::time::Duration;

use super::{Sqlite, columns::value};
use crate::{
    Result,
    rows::{CHUNK, EpisodeKey, Handle, Secret, Secrets, Shelf},
};

pub(super) const IS_ZEROED: &str = "bytes = zeroblob(length(bytes))";

/// Each erasable table, and a query for the ids of its rows that something points to.
pub(super) fn erasable_tables() -> Vec<(&'static str, String)> {
    let of_turns = |columns| {
        let select = |table| format!("SELECT {columns} FROM {table}");
        ["entries", "segments", "signals"].map(select).join(" UNION ALL ")
    };
    let chunks = format!(
        "WITH RECURSIVE chunks (id, rest) AS (
             {} UNION ALL SELECT id + 1, rest - {CHUNK} FROM chunks WHERE rest BETWEEN {CHUNK} + 1 AND 1 << 32
         ) SELECT id FROM chunks",
        of_turns("content_row, content_length")
    );
    let labels = format!(
        "SELECT labels.id FROM labels JOIN episodes ON episodes.id = episode WHERE NOT {IS_ZEROED}"
    );
    let tables = [
        ("contents", chunks),
        ("salts", of_turns("salt_row AS id")),
        ("sources", "SELECT source_row AS id FROM entries".into()),
        ("titles", "SELECT title_row AS id FROM entries".into()),
        ("labels", labels),
        ("holds", format!("SELECT id FROM holds WHERE NOT {IS_ZEROED}")),
    ];
    tables.map(|(table, ids)| (table, format!("SELECT id FROM ({ids}) WHERE id NOT NULL"))).into()
}

fn table(shelf: Shelf) -> &'static str {
    match shelf {
        Shelf::Content => "contents",
        Shelf::Salt => "salts",
        Shelf::Source => "sources",
        Shelf::Title => "titles",
    }
}

/// A value's chunks are consecutive rows.
fn row(secret: Secret, chunk: usize) -> i64 {
    secret.handle.0.saturating_add(chunk as i64)
}

impl Secrets for Sqlite {
    fn keep(&self, episode: EpisodeKey, shelf: Shelf, bytes: &[u8]) -> Result<Secret> {
        self.execute(&["INSERT INTO ", table(shelf), " (bytes) VALUES (?)"].concat(), [bytes])?;
        Ok(Secret { episode, shelf, handle: Handle(self.db.last_insert_rowid()) })
    }

    fn keep_chunk(&self, secret: Secret, number: usize, bytes: &[u8]) -> Result<()> {
        let sql = format!("INSERT INTO {} (id, bytes) VALUES (?, ?)", table(secret.shelf));
        self.execute(&sql, (row(secret, number), bytes))
    }

    fn chunk(&self, secret: Secret, number: usize) -> Result<Option<Vec<u8>>> {
        let sql = ["SELECT bytes FROM ", table(secret.shelf), " WHERE id = ?"].concat();
        self.first(&sql, [row(secret, number)], value)
    }

    fn destroy(&self, secret: Secret, chunks: usize) -> Result<()> {
        let sql = format!("UPDATE {} SET {IS_ZEROED} WHERE id = ?", table(secret.shelf));
        (0..chunks).try_for_each(|number| self.execute(&sql, [row(secret, number)]))
    }

    fn note_erasure(&self) -> Result<()> {
        self.execute("UPDATE state SET erasures = erasures + 1", [])
    }

    fn has_unfinished_erasure(&self) -> Result<bool> {
        Ok(self.unscrubbed()?.is_some())
    }

    fn finish_erasures(&self, patience: Duration) -> Result<()> {
        self.scrub(patience)
    }

    fn compact(&self, patience: Duration) -> Result<()> {
        let erasures: i64 = self.one("SELECT erasures FROM state", [])?;
        self.rebuild()?;
        self.empty_log(patience)?;
        self.scrub(patience)?;
        self.execute("UPDATE state SET compacted = ?", [erasures])
    }

    fn has_space_to_give_back(&self) -> Result<bool> {
        self.one("SELECT compacted < erasures FROM state", [])
    }

    fn strays(&self) -> Result<Vec<(&'static str, u64)>> {
        let count = |(table, held): (&'static str, String)| {
            let sql = format!(
                "SELECT count(*) FROM {table} WHERE id NOT IN ({held}) AND NOT {IS_ZEROED}"
            );
            Ok((table, self.one(&sql, [])?))
        };
        erasable_tables().into_iter().map(count).collect()
    }
}
