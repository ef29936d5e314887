//! Rows, and the structs that fill them.

use super::{Column, Value};
use crate::{Result, formats::unreadable};

/// One row of a query's answer.
pub(crate) struct Row<'a>(pub &'a dyn Fn(usize) -> Option<Value<'a>>);

impl Row<'_> {
    /// The column at `index`, from 0.
    pub(crate) fn get<T: Column>(&self, index: usize) -> Result<T> {
        (self.0)(index).and_then(|value| T::read(&value)).ok_or_else(unreadable)
    }
}

/// A struct that fills a row. [`table!`] implements it.
pub(crate) trait Table: Sized {
    const NAME: &str;
    /// The columns' names, between commas.
    const COLUMNS: &str;
    /// Reads a row that was selected as [`Self::COLUMNS`].
    fn read(row: &Row) -> Result<Self>;
    fn values(&self) -> Vec<Value<'_>>;
}

/// Gives each field of a struct the column of its name, or the one after `in`. The field after `at`
/// is a [`Place`](crate::Place), in the columns `episode` and `position`.
macro_rules! table {
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $column:ident) => { stringify!($column) };
    (@place $field:ident) => { ", episode, position" };
    ($row:ident in $table:literal $(at $place:ident)? { $($field:ident $(in $column:ident)?),* $(,)? }) => {
        impl $crate::sql::Table for $row {
            const NAME: &str = $table;
            const COLUMNS: &str = concat!(
                $(table!(@place $place),)? $(", ", table!(@name $field $($column)?)),*
            ).split_at(2).1;

            fn read(row: &$crate::sql::Row) -> $crate::Result<Self> {
                let mut columns_read = 0;
                let mut next = || {
                    columns_read += 1;
                    columns_read - 1
                };
                Ok(Self {
                    $($place: $crate::Place { episode: row.get(next())?, position: row.get(next())? },)?
                    $($field: row.get(next())?),*
                })
            }

            fn values(&self) -> Vec<$crate::sql::Value<'_>> {
                use $crate::sql::Param;
                vec![
                    $(Param::value(&self.$place.episode), Param::value(&self.$place.position),)?
                    $(Param::value(&self.$field)),*
                ]
            }
        }
    };
}
pub(crate) use table;

/// Where new rows go, and what happens to a row that they collide with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Insert {
    pub table: &'static str,
    /// The columns of the key by which a new row replaces an old one. With none, a collision fails.
    pub replace_by: Option<&'static str>,
    pub columns: &'static str,
}

impl Insert {
    /// The `ON CONFLICT` clause, given the table's `key` as the database names it.
    pub(crate) fn replacing(&self, key: &str) -> String {
        let Some(replace_by) = self.replace_by else { return String::new() };
        let mut changes = Vec::new();
        for column in self.columns.split(", ") {
            // These never change, and SQLite would rewrite their indexes all the same.
            let is_fixed = ["episode_id", "entry_id", "node_id"].contains(&column);
            if !is_fixed && !replace_by.split(", ").any(|part| part == column) {
                changes.push(format!("{column} = excluded.{column}"));
            }
        }
        format!("ON CONFLICT ({key}) DO UPDATE SET {}", changes.join(", "))
    }
}
