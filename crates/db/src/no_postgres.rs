//! What stands for PostgreSQL in a build without it.

use crate::{Db, Error, Location, Result};

const NOT_BUILT: Error =
    Error::BadValue("a store in PostgreSQL needs the `postgres` feature of ctxseal-store");

pub(crate) fn open(_: &Location, _read_only: bool) -> Result<Db> {
    Err(NOT_BUILT)
}

pub(crate) fn create<T>(_: &Location, _: impl FnOnce(Db) -> Result<T>) -> Result<Option<T>> {
    Err(NOT_BUILT)
}
