//! New rows wait until a query names their table, until the commit, or until they are many. One statement
//! then adds them to all their tables, and another replaces those that were there.

use futures_util::future::join_all;
use tokio_postgres::Statement;

use super::{
    Postgres,
    connection::{Answer, Session},
};
use crate::{
    Result,
    sql::{Insert, Value, unsent::Rows},
};

/// Once this many bytes wait, the server works on them while the writer goes on. Each further lot is twice
/// as large, so that a large batch takes few statements too.
const FIRST_LOT: usize = 256 << 10;
const MOST_DOUBLINGS: u32 = 5;

type Table = (Insert, Rows);

impl Postgres {
    pub(super) fn add_row(&self, insert: Insert, values: &[Value]) -> Result<()> {
        let mut work = self.work.borrow_mut();
        work.unsent.add(insert, values);
        if work.unsent.size() < FIRST_LOT << work.lots_sent.min(MOST_DOUBLINGS) {
            return Ok(());
        }
        work.lots_sent += 1;
        let tables = work.unsent.take(|_| true);
        self.connection.start(async |session| insert_all(session, tables).await)
    }

    /// Has the server take in all rows so far of the tables which `is_needed`.
    pub(super) fn send(&self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let tables = self.work.borrow_mut().unsent.take(is_needed);
        if tables.is_empty() {
            return self.connection.wait();
        }
        self.connection.run_once(async |session| insert_all(session, tables).await)
    }
}

async fn insert_all(session: &mut Session, tables: Vec<Table>) -> Answer<()> {
    // The parts of one statement do not see each other's rows.
    let (added, replacing): (Vec<_>, Vec<_>) =
        tables.iter().partition(|(insert, _)| insert.replace_by.is_none());
    let mut statements = Vec::new();
    for tables in [added, replacing] {
        if !tables.is_empty() {
            let values = tables.iter().flat_map(|(insert, rows)| arrays(*insert, rows));
            statements.push((statement(session, &tables).await?, Vec::from_iter(values)));
        }
    }
    let sent = statements.iter().map(|(sql, values)| session.client.execute_raw(sql, values));
    // The first failure is the cause of the second.
    for answer in join_all(sent).await {
        answer?;
    }
    Ok(())
}

/// The statement that takes an array for each column of these tables.
async fn statement(session: &mut Session, tables: &[&Table]) -> Answer<Statement> {
    let mut numbers = 1..;
    let mut parts = Vec::new();
    for (index, (insert, _)) in tables.iter().enumerate() {
        let Insert { table, columns, replace_by } = insert;
        let described = session.prepared(&format!("SELECT {columns} FROM {table}")).await?;
        let typed = described.columns().iter().zip(&mut numbers);
        let arrays =
            typed.map(|(column, number)| format!("unnest(?{number}::{}[])", column.type_()));
        let arrays = Vec::from_iter(arrays).join(", ");
        let conflict = insert.replacing(replace_by.unwrap_or_default());
        parts.push(format!(
            "part{index} AS (INSERT INTO {table} ({columns}) SELECT {arrays} {conflict})"
        ));
    }
    session.prepared(&format!("WITH {} SELECT", parts.join(", "))).await
}

/// An array for each column. Of rows with one key only the last goes, since a statement may replace a row
/// only once.
fn arrays(insert: Insert, rows: &Rows) -> Vec<Value<'_>> {
    let mut kept = Vec::from_iter(0..rows.count());
    if let Some(key) = insert.replace_by {
        let column = |part| insert.columns.split(", ").position(|name| name == part);
        let columns = Vec::from_iter(key.split(", ").filter_map(column));
        let key_of = |row| columns.iter().map(move |&column| rows.value(row, column));
        kept.reverse();
        kept.sort_by(|&one, &other| key_of(one).cmp(key_of(other)));
        kept.dedup_by(|one, other| key_of(*one).eq(key_of(*other)));
    }
    let array = |column| Value::List(kept.iter().map(|&row| rows.value(row, column)).collect());
    (0..rows.width()).map(array).collect()
}
