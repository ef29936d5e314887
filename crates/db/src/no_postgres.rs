//! What stands for PostgreSQL in a build without it.

use crate::{Error, Location, Result, rows::Db};

const NOT_BUILT: Error =
    Error::BadValue("a store in PostgreSQL needs the `postgres` feature of ctxseal-store");

pub fn open(_: &Location, _read_only: bool) -> Result<Box<Db>> {
    Err(NOT_BUILT)
}

pub fn create<T>(_: &Location, _: impl FnOnce(Box<Db>) -> Result<T>) -> Result<Option<T>> {
    Err(NOT_BUILT)
}
