//! Running statements. They cost no round trip here, so each row and each value of a list has its own.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use rusqlite::{Connection, types::ValueRef};

use super::Sqlite;
use crate::{
    Result,
    sql::{Insert, Row, Statements, Unsent, Value, Visit},
};

/// The text of each kind of `INSERT` so far.
static INSERTS: Mutex<BTreeMap<Insert, Arc<str>>> = Mutex::new(BTreeMap::new());

/// Whether the table's key is `id`, which is `episode << 32 | position`.
pub(super) fn has_packed_key(table: &str) -> bool {
    matches!(table, "entries" | "segments" | "signals" | "ledger_2")
}

/// `value` in the run of a statement that takes item `index` of each list.
fn to_sqlite<'a>(value: &'a Value, index: usize) -> ValueRef<'a> {
    match value {
        Value::Null => ValueRef::Null,
        Value::Integer(number) => ValueRef::Integer(*number),
        Value::Text(text) => ValueRef::Text(text),
        Value::Bytes(bytes) => ValueRef::Blob(bytes),
        Value::List(items) => to_sqlite(&items[index], 0),
    }
}

fn from_sqlite(value: ValueRef<'_>) -> Option<Value<'_>> {
    match value {
        ValueRef::Null => Some(Value::Null),
        ValueRef::Integer(number) => Some(Value::Integer(number)),
        ValueRef::Text(text) => Some(Value::Text(text.into())),
        ValueRef::Blob(bytes) => Some(Value::Bytes(bytes.into())),
        ValueRef::Real(_) => None,
    }
}

fn insert_sql(insert: Insert) -> String {
    let mut columns = Vec::from_iter(insert.columns.split(", "));
    let mut marks = Vec::from_iter((1..=columns.len()).map(|number| format!("?{number}")));
    let mut key = insert.replace_by.unwrap_or_default();
    if has_packed_key(insert.table) {
        columns.splice(..2, ["id"]);
        marks.splice(..2, ["?1 << 32 | ?2".to_owned()]);
        key = "id";
    }
    let conflict = insert.replacing(key);
    format!(
        "INSERT INTO {} ({}) VALUES ({}) {conflict}",
        insert.table,
        columns.join(", "),
        marks.join(", ")
    )
}

pub(super) fn insert_all(db: &Connection, mut unsent: Unsent) -> Result<()> {
    for (insert, rows) in unsent.take(|_| true) {
        let sql = INSERTS
            .lock()
            .expect("nothing panics")
            .entry(insert)
            .or_insert_with(|| insert_sql(insert).into())
            .clone();
        let mut statement = db.prepare_cached(&sql)?;
        for row in 0..rows.count() {
            for column in 0..rows.width() {
                statement.raw_bind_parameter(column + 1, to_sqlite(&rows.value(row, column), 0))?;
            }
            statement.raw_execute()?;
        }
    }
    Ok(())
}

impl Sqlite {
    fn run_times(
        &self,
        times: usize,
        sql: &str,
        params: &[Value],
        visit: &mut Visit,
    ) -> Result<()> {
        let db = self.db.get()?;
        let mut statement = db.prepare_cached(sql)?;
        for index in 0..times {
            for (number, value) in (1..).zip(params) {
                statement.raw_bind_parameter::<usize, _>(number, to_sqlite(value, index))?;
            }
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                visit(&Row(&|column| from_sqlite(row.get_ref(column).ok()?)))?;
            }
        }
        Ok(())
    }
}

impl Statements for Sqlite {
    fn run(&self, sql: &str, params: &[Value], visit: &mut Visit) -> Result<()> {
        let list_length =
            |value: &Value| if let Value::List(items) = value { Some(items.len()) } else { None };
        match params.iter().filter_map(list_length).min() {
            Some(length) => self.run_times(length, &sql.replace("= ANY (", "= ("), params, visit),
            None => self.run_times(1, sql, params, visit),
        }
    }

    fn add(&self, insert: Insert, values: &[Value]) -> Result<()> {
        self.db.insert(insert, values)
    }
}
