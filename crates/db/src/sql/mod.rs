//! SQL that both databases accept, written once.
//!
//! Parameters are `?1`, `?2` and so on, and a [`List`] is matched with `= ANY (?1)`. A closure that
//! reads rows must not use the same database.

mod table;
pub(crate) mod unsent;
mod value;

pub(crate) use self::{
    table::{Insert, Row, Table, table},
    unsent::Unsent,
    value::{Column, Json, List, Param, Value, stored_as},
};
use crate::{Result, formats::unreadable};

pub(crate) type Params<'a> = [&'a dyn Param];
pub(crate) type Visit<'a> = dyn FnMut(&Row) -> Result<()> + 'a;

/// The two things that a database does.
pub(crate) trait Statements {
    /// Runs one statement, which sees every row that was added before it.
    fn run(&self, sql: &str, params: &[Value], visit: &mut Visit) -> Result<()>;

    /// Adds a row. It may wait for the commit, and then go with the others in one statement.
    fn add(&self, insert: Insert, values: &[Value]) -> Result<()>;
}

impl<T: Statements> Sql for T {}

/// The shapes of statement that follow from those two.
pub(crate) trait Sql: Statements {
    /// Visits the rows of a query as they arrive.
    fn each(
        &self,
        sql: &str,
        params: &Params,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        self.run(sql, &Vec::from_iter(params.iter().map(|param| param.value())), &mut visit)
    }

    fn execute(&self, sql: &str, params: &Params) -> Result<()> {
        self.each(sql, params, |_| Ok(()))
    }

    /// Every row of a query.
    fn all<T>(
        &self,
        sql: &str,
        params: &Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    /// The values of a query that has one column.
    fn column<T: Column>(&self, sql: &str, params: &Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }

    /// The value of a query that always has one row and one column.
    fn one<T: Column>(&self, sql: &str, params: &Params) -> Result<T> {
        self.column(sql, params)?.pop().ok_or_else(unreadable)
    }

    /// The rows of `T`'s table, chosen by `clauses` such as `WHERE`.
    fn select<T: Table>(&self, clauses: &str, params: &Params) -> Result<Vec<T>> {
        self.all(
            &["SELECT ", T::COLUMNS, " FROM ", T::NAME, " ", clauses].concat(),
            params,
            T::read,
        )
    }

    fn insert<T: Table>(&self, row: &T) -> Result<()> {
        self.add(Insert { table: T::NAME, replace_by: None, columns: T::COLUMNS }, &row.values())
    }

    /// Adds a row, in place of any that has the same `key`: the names of columns, between commas.
    fn upsert<T: Table>(&self, row: &T, key: &'static str) -> Result<()> {
        self.add(
            Insert { table: T::NAME, replace_by: Some(key), columns: T::COLUMNS },
            &row.values(),
        )
    }
}
