//! Running statements. New rows wait until a query names their table, or until the commit, and then go
//! in one statement for each table, all in one round trip.

use bytes::BytesMut;
use futures_util::{TryStreamExt, future::join_all};
use tokio_postgres::{
    RowStream, Statement,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};

use super::{
    Postgres,
    connection::{Answer, Session},
};
use crate::{
    Result,
    sql::{Insert, Row, Statements, Value, Visit},
};

/// Past this many bytes, the rows that wait are sent, and those that were received are visited.
const MOST_BYTES: usize = 8 << 20;
const MOST_ROWS_RECEIVED: usize = 256;

type Failure = Box<dyn std::error::Error + Sync + Send>;

/// Text, bytes and ids all travel as their bytes.
impl ToSql for Value<'_> {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(flag) if *wanted == Type::BOOL => (*flag != 0).to_sql(wanted, out),
            Self::Integer(number) if *wanted == Type::INT4 => {
                i32::try_from(*number)?.to_sql(wanted, out)
            }
            Self::Integer(number) => number.to_sql_checked(wanted, out),
            Self::Text(bytes) | Self::Bytes(bytes) => (&**bytes).to_sql(wanted, out),
            Self::List(items) => items.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(given: &Type, raw: &'a [u8]) -> Result<Self, Failure> {
        Ok(match *given {
            Type::BOOL => Self::Integer(bool::from_sql(given, raw)?.into()),
            Type::INT4 => Self::Integer(i32::from_sql(given, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(given, raw)?),
            _ => Self::Bytes(raw.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

fn owned(value: Value) -> Value<'static> {
    match value {
        Value::Null => Value::Null,
        Value::Integer(number) => Value::Integer(number),
        Value::Text(bytes) | Value::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        Value::List(items) => Value::List(items.into_iter().map(owned).collect()),
    }
}

/// The statement that takes an array for each column.
async fn insert_statement(session: &mut Session, insert: Insert) -> Answer<Statement> {
    let Insert { table, columns, replace_by } = insert;
    let described = session.prepared(&format!("SELECT {columns} FROM {table}")).await?;
    let arrays = (1..)
        .zip(described.columns())
        .map(|(number, column)| format!("?{number}::{}[]", column.type_()));
    let arrays = Vec::from_iter(arrays).join(", ");
    let conflict = insert.replacing(replace_by.unwrap_or_default());
    session
        .prepared(&format!(
            "INSERT INTO {table} ({columns}) SELECT * FROM unnest({arrays}) {conflict}"
        ))
        .await
}

/// The next rows of an answer, and whether more may follow.
async fn receive(
    stream: &mut std::pin::Pin<Box<RowStream>>,
) -> Answer<(Vec<tokio_postgres::Row>, bool)> {
    let mut rows = Vec::new();
    let mut bytes = 0;
    while rows.len() < MOST_ROWS_RECEIVED && bytes < MOST_BYTES {
        let Some(row) = stream.try_next().await? else { return Ok((rows, false)) };
        bytes += row.raw_size_bytes();
        rows.push(row);
    }
    Ok((rows, true))
}

impl Postgres {
    /// Sends the rows that wait for the tables which `is_needed`.
    pub(super) fn send(&self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let mut batches = Vec::new();
        {
            let unsent = &mut self.work.borrow_mut().unsent;
            for (insert, rows) in unsent.tables.extract_if(.., |insert, _| is_needed(insert.table))
            {
                unsent.bytes -= rows.bytes;
                batches.push((insert, Vec::from_iter(rows.columns.into_iter().map(Value::List))));
            }
        }
        if batches.is_empty() {
            return Ok(());
        }
        self.connection.run_once(async |session| {
            let mut statements = Vec::new();
            for (insert, _) in &batches {
                statements.push(insert_statement(session, *insert).await?);
            }
            let sent = statements.iter().zip(&batches);
            let sent =
                sent.map(|(statement, (_, arrays))| session.client.execute_raw(statement, arrays));
            // The first failure is the cause of those after it.
            for answer in join_all(sent).await {
                answer?;
            }
            Ok(())
        })
    }
}

impl Statements for Postgres {
    fn run(&self, sql: &str, params: &[Value], visit: &mut Visit) -> Result<()> {
        self.send(|table| sql.contains(table))?;
        let (mut stream, mut received) = self.connection.run(async |session| {
            let statement = session.prepared(sql).await?;
            let mut stream = Box::pin(session.client.query_raw(&statement, params).await?);
            receive(&mut stream).await.map(|first| (stream, first))
        })?;
        loop {
            let (rows, may_be_more) = received;
            for row in &rows {
                visit(&Row(&|column| row.try_get(column).ok()))?;
            }
            if !may_be_more {
                return Ok(());
            }
            received = self.connection.run_once(async |_| receive(&mut stream).await)?;
        }
    }

    fn add(&self, insert: Insert, values: Vec<Value>) -> Result<()> {
        let bytes: usize = values
            .iter()
            .map(|value| size_of::<Value>() + value.bytes().map_or(0, <[u8]>::len))
            .sum();
        let is_full = {
            let unsent = &mut self.work.borrow_mut().unsent;
            let rows = unsent.tables.entry(insert).or_default();
            rows.add(insert, values.into_iter().map(owned).collect());
            rows.bytes += bytes;
            unsent.bytes += bytes;
            unsent.bytes > MOST_BYTES
        };
        if is_full { self.send(|_| true) } else { Ok(()) }
    }
}
