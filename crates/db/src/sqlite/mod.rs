//! The store in one SQLite file. Each trait of [`crate::rows`] has the file of the same name here.

mod audit;
mod columns;
mod copies;
mod episodes;
mod erasures;
mod files;
mod groups;
mod holds;
mod labels;
mod ledger;
mod links;
mod log;
mod packed;
mod read_only;
mod receipts;
mod schema;
mod scrub;
mod secrets;
mod settings;
mod transactions;
mod trees;
mod turns;
mod witnesses;

use std::{path::PathBuf, time::Duration};

use rusqlite::{Connection, ErrorCode};

use crate::{
    Error,
    rows::{Backend, Copies},
};

/// How long a write waits for other writers, who may be recording gigabytes.
const WRITE_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Sqlite {
    db: Connection,
    /// The database file, as an absolute path.
    path: PathBuf,
    read_only: bool,
}

impl Backend for Sqlite {
    fn copies(&self) -> Option<&dyn Copies> {
        Some(self)
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        match (&error, error.sqlite_error_code()) {
            (
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..),
                _,
            ) => Self::Damaged(format!("a stored value cannot be read ({error})")),
            (_, Some(ErrorCode::DatabaseCorrupt)) => {
                Self::Damaged("the database file is cut short or corrupt".into())
            }
            (_, Some(ErrorCode::NotADatabase)) => Self::NotAStore,
            (_, Some(ErrorCode::ReadOnly)) => Self::ReadOnly,
            (_, Some(ErrorCode::DatabaseBusy)) => Self::Busy,
            _ => Self::Database(error.into()),
        }
    }
}
