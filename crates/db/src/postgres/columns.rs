//! How our types are kept in PostgreSQL's.

use astp_context::{EntryType, Seal, TimeSource};
use astp_core::episode::Operation;
use astp_links::LinkType;
use encoding::{Digest, Text, Timestamp, Uuid};
use postgres::{
    Row,
    row::RowIndex,
    types::{FromSqlOwned, ToSql},
};
use serde::de::DeserializeOwned;

use crate::{
    Result, Ticket,
    rows::{EpisodeKey, Handle, Track},
};

pub(super) use crate::json::{from_json, to_json, unreadable};

/// A type that fills one column.
pub(super) trait Column: Sized {
    type Stored: ToSql + FromSqlOwned + Sync + 'static;
    /// The column's type in SQL.
    const TYPE: &str;
    fn read(stored: Self::Stored) -> Option<Self>;
    fn write(&self) -> Self::Stored;
}

/// Implements [`Column`] for a type, given the type that is stored and the way to and from it.
macro_rules! stored_as {
    ($($ours:ty),* => $stored:ty as $sql:literal, |$from:ident| $read:expr, |$to:ident| $write:expr) => {$(
        impl Column for $ours {
            type Stored = $stored;
            const TYPE: &str = $sql;

            fn read($from: $stored) -> Option<Self> {
                $read
            }

            fn write(&self) -> $stored {
                let $to = self;
                $write
            }
        }
    )*};
}

stored_as!(bool => Self as "boolean", |same| Some(same), |same| *same);
stored_as!(i64 => Self as "bigint", |same| Some(same), |same| *same);
stored_as!(Uuid => Self as "uuid", |same| Some(same), |same| *same);
stored_as!(Vec<u8> => Self as "bytea", |same| Some(same), |same| same.clone());
stored_as!(u32 => i64 as "bigint", |number| number.try_into().ok(), |number| (*number).into());
stored_as!(
    u64 => i64 as "bigint",
    |number| number.try_into().ok(),
    |number| (*number).try_into().unwrap_or(i64::MAX)
);
stored_as!(EpisodeKey, Handle, Ticket => i64 as "bigint", |id| Some(Self(id)), |key| key.0);
stored_as!(
    Timestamp => i64 as "bigint",
    |millis| Self::from_millis(u64::read(millis)?).ok(),
    |time| time.millis().write()
);
stored_as!(Digest => Vec<u8> as "bytea", |bytes| bytes.try_into().ok().map(Self), |hash| hash.0.into());
stored_as!(Seal => Vec<u8> as "bytea", |bytes| from_json(&bytes).ok(), |seal| to_json(seal));
stored_as!(
    String, Text => Vec<u8> as "bytea",
    |bytes| str::from_utf8(&bytes).ok().map(Self::from),
    |text| text.as_bytes().into()
);
stored_as!(
    EntryType, LinkType, Operation, TimeSource, Track => String as "text",
    |term| term.parse().ok(),
    |term| term.as_str().into()
);

impl<T: Column> Column for Option<T> {
    type Stored = Option<T::Stored>;
    const TYPE: &str = T::TYPE;

    fn read(stored: Self::Stored) -> Option<Self> {
        stored.map_or(Some(None), |stored| T::read(stored).map(Some))
    }

    fn write(&self) -> Self::Stored {
        self.as_ref().map(T::write)
    }
}

/// One column of a row.
pub(super) fn column<T: Column>(row: &Row, name: impl RowIndex + std::fmt::Display) -> Result<T> {
    row.try_get(name).ok().and_then(T::read).ok_or_else(unreadable)
}

/// Reads a row that has one column.
pub(super) fn value<T: Column>(row: &Row) -> Result<T> {
    column(row, 0)
}

/// Reads a row whose one column is JSON.
pub(super) fn document<T: DeserializeOwned>(row: &Row) -> Result<T> {
    from_json(&value::<Vec<u8>>(row)?)
}

pub(super) type Boxed = Box<dyn ToSql + Sync>;

/// A query's parameter: a [`Column`], or a list of them as an array.
pub(super) trait Param {
    fn boxed(&self) -> Boxed;
}

impl<T: Column> Param for T {
    fn boxed(&self) -> Boxed {
        Box::new(self.write())
    }
}

impl<T: Column> Param for &[T] {
    fn boxed(&self) -> Boxed {
        Box::new(Vec::from_iter(self.iter().map(T::write)))
    }
}

/// A struct that fills a row. [`columns!`] implements it.
pub(super) trait Columns: Sized {
    /// The columns' names, between commas.
    const NAMES: &str;
    fn read(row: &Row) -> Result<Self>;
    /// For each column, its type and the array of its values in `rows`.
    fn arrays(rows: &[Self]) -> Vec<(&'static str, Boxed)>;
}

pub(super) fn array<R, T: Column>(rows: &[R], field: fn(&R) -> &T) -> (&'static str, Boxed) {
    (T::TYPE, Box::new(Vec::from_iter(rows.iter().map(|row| field(row).write()))))
}

/// Gives each field of a struct the column of its name, or the one after `in`. A field after `at`
/// is a [`Place`](crate::rows::Place), in the columns `episode` and `position`.
macro_rules! columns {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $column:ident) => { stringify!($column) };
    (@place $field:ident) => { ", episode, position" };
    ($row:ident $(at $place:ident)? { $($field:ident $(in $column:ident)?),* $(,)? }) => {
        impl $crate::postgres::columns::Columns for $row {
            const NAMES: &str = concat!(
                $(columns!(@place $place),)? $(", ", columns!(@name $field $($column)?)),*
            ).split_at(2).1;

            fn read(row: &postgres::Row) -> $crate::Result<Self> {
                use $crate::postgres::columns::column;
                Ok(Self {
                    $($place: $crate::rows::Place {
                        episode: column(row, "episode")?,
                        position: column(row, "position")?,
                    },)?
                    $($field: column(row, columns!(@name $field $($column)?))?),*
                })
            }

            fn arrays(rows: &[Self]) -> Vec<(&'static str, $crate::postgres::columns::Boxed)> {
                use $crate::postgres::columns::array;
                vec![
                    $(array(rows, |row| &row.$place.episode), array(rows, |row| &row.$place.position),)?
                    $(array(rows, |row| &row.$field)),*
                ]
            }
        }
    };
}
pub(super) use columns;
