//! Opening and creating a database.

use crate::{Db, Location, Result, postgres, sqlite::Sqlite};

impl Db {
    /// Opens the store at `location`: to write if it can be written to, else to read.
    pub fn open(location: &Location) -> Result<Self> {
        match location.folder() {
            Some(folder) => Sqlite::open(folder).map(Self::over),
            None => postgres::open(location, false),
        }
    }

    /// Opens the store at `location`, and writes nothing to it.
    pub fn open_read_only(location: &Location) -> Result<Self> {
        match location.folder() {
            Some(folder) => Sqlite::open_read_only(folder).map(Self::over),
            None => postgres::open(location, true),
        }
    }

    /// Creates a store unless there is one, and gives what `set_up` returned. That must
    /// [migrate](Self::migrate) it, and nothing can open it until then.
    pub fn create<T>(
        location: &Location,
        set_up: impl FnOnce(Self) -> Result<T>,
    ) -> Result<Option<T>> {
        match location.folder() {
            Some(folder) => Sqlite::create(folder, |draft| set_up(Self::over(draft))),
            None => postgres::create(location, set_up),
        }
    }
}
