//! The three tables of erasable bytes. See the schema for why rows are only appended or zeroed.

use std::ops::Range;

use rusqlite::Connection;

use crate::{Error, Result, columns};

/// Content is kept in rows of this many bytes, so that it can be streamed.
pub(crate) const CHUNK: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Secrets {
    pub name: &'static str,
    insert: &'static str,
    select: &'static str,
    zero: &'static str,
    live: &'static str,
}

macro_rules! table {
    ($name:literal) => {
        Secrets {
            name: $name,
            insert: concat!("INSERT INTO ", $name, " (bytes) VALUES (?)"),
            select: concat!("SELECT bytes FROM ", $name, " WHERE id = ?"),
            zero: concat!("UPDATE ", $name, " SET bytes = zeroblob(length(bytes)) WHERE id = ?"),
            live: concat!("SELECT id FROM ", $name, " WHERE bytes != zeroblob(length(bytes))"),
        }
    };
}

pub(crate) const CONTENTS: Secrets = table!("contents");
pub(crate) const SALTS: Secrets = table!("salts");
pub(crate) const SOURCES: Secrets = table!("sources");

impl Secrets {
    pub(crate) fn append(self, db: &Connection, bytes: &[u8]) -> Result<i64> {
        columns::execute(db, self.insert, [bytes])?;
        Ok(db.last_insert_rowid())
    }

    pub(crate) fn get<T: rusqlite::types::FromSql>(self, db: &Connection, row: i64) -> Result<T> {
        let bytes = columns::first(db, self.select, [row], |row| row.get(0))?;
        bytes.ok_or_else(|| Error::Damaged(format!("row {row} of {} is missing", self.name)))
    }

    pub(crate) fn zero(self, db: &Connection, row: i64) -> Result<()> {
        columns::execute(db, self.zero, [row]).map(drop)
    }

    /// The rows that hold anything but zeros.
    pub(crate) fn live_rows(self, db: &Connection) -> Result<Vec<i64>> {
        columns::all(db, self.live, [], |row| row.get(0))
    }
}

/// Where an entry's retained content lies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Content {
    pub first_row: i64,
    pub length: u32,
}

impl Content {
    /// Empty content still has a row.
    pub(crate) fn rows(self) -> Range<i64> {
        self.first_row
            ..self.first_row.saturating_add((self.length as usize).div_ceil(CHUNK).max(1) as i64)
    }

    pub(crate) fn chunks(self, db: &Connection) -> impl Iterator<Item = Result<Vec<u8>>> {
        self.rows().map(move |row| CONTENTS.get(db, row))
    }
}
