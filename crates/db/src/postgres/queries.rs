//! The few shapes of query. Each first sends the rows that are waiting, so it sees all that was written.

use postgres::Row;

use super::{
    Postgres,
    columns::{Boxed, Column, Columns, Param, unreadable, value},
};
use crate::Result;

pub(super) type Params<'a> = [&'a dyn Param];

impl Postgres {
    /// Every row of a query.
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: &Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.send()?;
        self.rows(sql, params.iter().map(|param| param.boxed()).collect())?
            .iter()
            .map(read)
            .collect()
    }

    /// The row of a query that has at most one.
    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: &Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// The value of a query that always has one row and one column.
    pub(super) fn one<T: Column>(&self, sql: &str, params: &Params) -> Result<T> {
        self.first(sql, params, value)?.ok_or_else(unreadable)
    }

    /// The rows that `from` names: a table, and the clauses that follow it.
    pub(super) fn select<T: Columns>(&self, from: &str, params: &Params) -> Result<Vec<T>> {
        self.all(&["SELECT ", T::NAMES, " FROM ", from].concat(), params, T::read)
    }

    pub(super) fn execute(&self, sql: &str, params: &Params) -> Result<()> {
        self.all(sql, params, |_| Ok(())).map(drop)
    }

    /// Visits the rows of a query that may have very many.
    pub(super) fn each(&self, sql: &str, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.send()?;
        self.connection.each(sql, visit)
    }

    /// Adds rows to `table` in one statement, and gives what its `tail` returns. It sends no other row.
    pub(super) fn insert<T: Columns>(
        &self,
        table: &str,
        rows: &[T],
        tail: &str,
    ) -> Result<Vec<Row>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let (types, arrays): (Vec<_>, _) = T::arrays(rows).into_iter().unzip();
        let marks =
            Vec::from_iter((1..).zip(types).map(|(number, own)| format!("${number}::{own}[]")));
        let (names, marks) = (T::NAMES, marks.join(", "));
        self.rows(
            &format!("INSERT INTO {table} ({names}) SELECT * FROM unnest({marks}) {tail}"),
            arrays,
        )
    }

    fn rows(&self, sql: &str, values: Vec<Boxed>) -> Result<Vec<Row>> {
        self.connection.rows(sql, &Vec::from_iter(values.iter().map(|value| &**value)))
    }
}
