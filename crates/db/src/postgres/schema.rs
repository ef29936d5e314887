//! Creating and opening the store's schema.

use encoding::Uuid;

use super::{
    Postgres,
    address::Address,
    connection::Connection,
    key_folder::KeyFolder,
    shared::{SETUP, lock_key},
};
use crate::{Error, Location, Result, random, rows::Db};

const SCHEMA: &str = "ctxseal";
/// A new store is built here and then renamed, so that it is whole from the moment it exists.
const DRAFT: &str = "ctxseal_draft";
/// The tables are those of SQLite's schema of this version.
const VERSION: i64 = 2;
const TABLES: &str = include_str!("schema.sql");
const _: () = assert!(TABLES.is_ascii(), "the server converts even comments to its own encoding");

pub fn open(location: &Location, read_only: bool) -> Result<Box<Db>> {
    let connection = Connection::open(Address::of(location)?, SCHEMA)?;
    let store_id =
        store_id(&connection, SCHEMA)?.ok_or_else(|| Error::NoStore(location.shown()))?;
    let mut store = Postgres::new(connection, KeyFolder::of(location, store_id)?, read_only);
    store.read_only |= !store.one::<bool>("SELECT has_table_privilege('audit', 'INSERT')", &[])?;
    store.keyring()?;
    Ok(Box::new(store))
}

/// Creates a store unless there is one, and gives what `set_up` returned. Hosts that start together
/// take turns, and the first makes it.
pub fn create<T>(
    location: &Location,
    set_up: impl FnOnce(Box<Db>) -> Result<T>,
) -> Result<Option<T>> {
    let connect = || Connection::open(Address::of(location)?, DRAFT).map(Connection::for_good);
    // Closing it lets go of the lock.
    let setup = connect()?;
    if store_id(&setup, SCHEMA)?.is_some() {
        return Ok(None);
    }
    setup.script(&format!("SELECT pg_advisory_lock({})", lock_key(SETUP)))?;
    if store_id(&setup, SCHEMA)?.is_some() {
        return Ok(None);
    }
    let store_id = random::id()?;
    let key_folder = KeyFolder::of(location, store_id)?;
    discard_draft(&setup, location)?;
    setup.script(&format!(
        "CREATE SCHEMA {DRAFT}; {TABLES} INSERT INTO state VALUES ({VERSION}, '{store_id}')"
    ))?;
    let build = || {
        let draft = Postgres::new(connect()?, key_folder, false);
        draft.add_master()?;
        set_up(Box::new(draft))
    };
    let built = build().inspect_err(|_| drop(discard_draft(&setup, location)))?;
    setup.script(&format!("ALTER SCHEMA {DRAFT} RENAME TO {SCHEMA}"))?;
    Ok(Some(built))
}

/// Removes what an attempt left, with its master key, which would open the rows that it wrote.
fn discard_draft(setup: &Connection, location: &Location) -> Result<()> {
    let Some(store_id) = store_id(setup, DRAFT)? else { return Ok(()) };
    KeyFolder::of(location, store_id)?.destroy_below(i64::MAX)?;
    setup.script(&format!("DROP SCHEMA {DRAFT} CASCADE"))
}

/// The id of the store in `schema`, if that exists. Refuses one that is not a store of a known version.
fn store_id(connection: &Connection, schema: &str) -> Result<Option<Uuid>> {
    let sql =
        "SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'masters')
               FROM pg_namespace n WHERE nspname = $1::text";
    match connection.rows(sql, &[&schema])?.first().map(|row| row.try_get(0)).transpose()? {
        None => return Ok(None),
        Some(false) => {
            return Err(Error::BadValue(
                "the database has a schema named ctxseal that is no store; use another database",
            ));
        }
        Some(true) => {}
    }
    let rows = connection.rows(&format!("SELECT version, store_id FROM {schema}.state"), &[])?;
    let [state] = &rows[..] else { return Err(Error::Damaged("its state is missing".into())) };
    match state.try_get("version")? {
        VERSION => Ok(Some(state.try_get("store_id")?)),
        later => Err(Error::NewerSchema(u32::try_from(later).unwrap_or(u32::MAX))),
    }
}
