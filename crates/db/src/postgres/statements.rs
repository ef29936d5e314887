//! Running statements, and the values that they carry.

use bytes::BytesMut;
use futures_util::TryStreamExt;
use tokio_postgres::{
    RowStream,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};

use super::{Postgres, connection::Answer};
use crate::{
    Result,
    sql::{Insert, Row, Statements, Value, Visit},
};

/// Past this many bytes or rows, those that were received are visited.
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

    fn add(&self, insert: Insert, values: &[Value]) -> Result<()> {
        self.add_row(insert, values)
    }
}
