//! How our types are kept in SQLite's, and the few shapes of query that read and write them.

use astp_context::{EntryType, Seal, TimeSource};
use astp_core::episode::Operation;
use astp_links::LinkType;
use encoding::{Digest, Text, Timestamp, Uuid, json};
use rusqlite::{
    OptionalExtension, Params, Row, Statement, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::Sqlite;
use crate::{
    Result,
    rows::{EpisodeKey, Handle, Place, Track},
};

/// A type that fills one column.
pub(super) trait Column: Sized {
    fn read(value: ValueRef) -> FromSqlResult<Self>;
    fn write(&self, column: Assign) -> rusqlite::Result<()>;
}

/// A [`Column`] as a query's parameter.
pub(super) struct Sql<'a, T>(pub &'a T);

impl<T: Column> ToSql for Sql<'_, T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.write(column)
    }
}

/// Implements [`Column`] for a type, given the type that SQLite stores and the way to and from it.
macro_rules! stored_as {
    ($($ours:ty),* => $stored:ty, |$from:ident| $read:expr, |$to:ident| $write:expr) => {$(
        impl Column for $ours {
            fn read(value: ValueRef) -> FromSqlResult<Self> {
                let $from = <$stored>::column_result(value)?;
                $read
            }

            fn write(&self, column: Assign) -> rusqlite::Result<()> {
                let $to = self;
                $write.to_sql(column)
            }
        }
    )*};
}

stored_as!(bool, u32, u64, i64, String, Uuid, Vec<u8> => Self, |same| Ok(same), |same| same);
stored_as!(Digest => [u8; 32], |bytes| Ok(Self(bytes)), |digest| digest.0);
stored_as!(EpisodeKey, Handle => i64, |id| Ok(Self(id)), |key| key.0);
stored_as!(Seal => Json<Self>, |json| Ok(json.0), |seal| Json(seal));
stored_as!(
    Timestamp => u64,
    |millis| Self::from_millis(millis).map_err(FromSqlError::other),
    |time| time.millis()
);
stored_as!(
    Text, EntryType, LinkType, Operation, TimeSource, Track => Parsed<Self>,
    |parsed| Ok(parsed.0),
    |text| text.as_str()
);
// An episode is thus a range of row ids.
stored_as!(
    Place => i64,
    |id| Ok(Self { episode: EpisodeKey(id >> 32), position: (id as u32).into() }),
    |place| (place.episode.0 << 32).saturating_add_unsigned(place.position)
);

impl<T: Column> Column for Option<T> {
    fn read(value: ValueRef) -> FromSqlResult<Self> {
        if value == ValueRef::Null { Ok(None) } else { T::read(value).map(Some) }
    }

    fn write(&self, column: Assign) -> rusqlite::Result<()> {
        match self {
            Some(value) => value.write(column),
            None => column.assign_null(),
        }
    }
}

struct Parsed<T>(T);

impl<T: std::str::FromStr<Err: std::error::Error + Send + Sync + 'static>> FromSql for Parsed<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(FromSqlError::other)
    }
}

/// A column of JSON text.
pub(super) struct Json<T>(pub T);

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(column)
    }
}

struct Read<T>(T);

impl<T: Column> FromSql for Read<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        T::read(value).map(Self)
    }
}

/// One column of a row.
pub(super) fn column<T: Column>(row: &Row, name: impl rusqlite::RowIndex) -> rusqlite::Result<T> {
    row.get(name).map(|Read(value)| value)
}

/// Reads a row that has one column.
pub(super) fn value<T: Column>(row: &Row) -> rusqlite::Result<T> {
    column(row, 0)
}

/// Reads a row whose one column is JSON.
pub(super) fn document<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    row.get(0).map(|Json(value)| value)
}

/// A struct that fills a row. [`columns!`] implements it.
pub(super) trait Columns: Sized {
    /// The columns' names, between commas.
    const NAMES: &str;
    /// A `?` for each.
    const MARKS: &str;
    /// Reads a row selected as [`Self::NAMES`].
    fn read(row: &Row) -> rusqlite::Result<Self>;
    fn bind(&self, statement: &mut Statement) -> rusqlite::Result<()>;
}

/// Pairs each field of a struct with its column, which has the field's name unless `in` gives
/// another. Queries list their columns from here, so no position is ever written by hand.
macro_rules! columns {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $column:ident) => { stringify!($column) };
    (@mark $field:ident) => { ", ?" };
    ($row:ty { $($field:ident $(in $column:ident)?),* $(,)? }) => {
        impl $crate::sqlite::columns::Columns for $row {
            const NAMES: &str = concat!($(", ", columns!(@name $field $($column)?)),*).split_at(2).1;
            const MARKS: &str = concat!($(columns!(@mark $field)),*).split_at(2).1;

            fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                let mut read = 0;
                Ok(Self { $($field: {
                    read += 1;
                    $crate::sqlite::columns::column(row, read - 1)?
                }),* })
            }

            fn bind(&self, statement: &mut rusqlite::Statement) -> rusqlite::Result<()> {
                let mut bound = 0;
                $(
                    bound += 1;
                    statement.raw_bind_parameter(bound, $crate::sqlite::columns::Sql(&self.$field))?;
                )*
                Ok(())
            }
        }
    };
}
pub(super) use columns;

impl Sqlite {
    /// Every row of a query.
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    /// The first row of a query, if it has one.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// The value of a query that always has one row and one column.
    pub(super) fn one<T: Column>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.db.prepare_cached(sql)?.query_row(params, value)?)
    }

    /// The rows that `from` names: a table, and the clauses that follow it.
    pub(super) fn select<T: Columns>(&self, from: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(&["SELECT ", T::NAMES, " FROM ", from].concat(), params, T::read)
    }

    /// Adds a row to `table`. With `ON CONFLICT … DO NOTHING` as the `tail`, says whether it did.
    pub(super) fn insert<T: Columns>(&self, table: &str, row: &T, tail: &str) -> Result<bool> {
        let sql = ["INSERT INTO ", table, " (", T::NAMES, ") VALUES (", T::MARKS, ") ", tail];
        let mut statement = self.db.prepare_cached(&sql.concat())?;
        row.bind(&mut statement)?;
        Ok(statement.raw_execute()? > 0)
    }

    /// Runs a statement, and says whether it changed a row.
    pub(super) fn changes(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.execute(params)? > 0)
    }

    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.changes(sql, params).map(drop)
    }
}
