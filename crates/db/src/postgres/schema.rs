//! Creating, opening and migrating the store's schema.

use encoding::Uuid;

use super::{
    Postgres,
    address::Address,
    connection::Connection,
    key_folder::KeyFolder,
    locks::{SETUP, lock_key},
};
use crate::{
    Db, Error, Location, Result,
    driver::{Driver, VERSION},
    random,
    sql::Sql,
};

const SCHEMA: &str = "ctxseal";
/// A new store is built here and then renamed, so that it is whole from the moment it exists.
const DRAFT: &str = "ctxseal_draft";
/// The first version that PostgreSQL had. A new store begins with it, and migrates like any other.
const FIRST_VERSION: u32 = 2;
const FIRST_TABLES: &str = include_str!("schema/2.sql");
const _: () = assert!(FIRST_TABLES.is_ascii(), "the server converts even comments to its encoding");

pub(crate) fn open(location: &Location, read_only: bool) -> Result<Db> {
    let connection = Connection::open(Address::of(location)?, SCHEMA)?;
    let store_id =
        store_id(&connection, SCHEMA)?.ok_or_else(|| Error::NoStore(location.shown()))?;
    let mut store = Postgres::new(connection, KeyFolder::of(location, store_id)?, read_only);
    store.read_only |= !store.one::<bool>("SELECT has_table_privilege('audit', 'INSERT')", &[])?;
    if store.version()? < VERSION {
        let sql = "SELECT pg_has_role(relowner, 'USAGE') AND NOT pg_is_in_recovery()
                   FROM pg_class WHERE oid = 'audit'::regclass";
        if store.read_only || !store.one::<bool>(sql, &[])? {
            return Err(Error::BadValue(
                "the store is of an earlier version; to migrate it, stop the old hosts and run `ctxseal config` \
                 on the primary, as the role that owns the store",
            ));
        }
    }
    store.keyring()?;
    Ok(Db::over(store))
}

/// Creates a store unless there is one, and gives what `set_up` returned. Hosts that start together
/// take turns, and the first makes it.
pub(crate) fn create<T>(
    location: &Location,
    set_up: impl FnOnce(Db) -> Result<T>,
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
    let store_id = random::id();
    let key_folder = KeyFolder::of(location, store_id)?;
    discard_draft(&setup, location)?;
    setup.script(&format!(
        "CREATE SCHEMA {DRAFT}; {FIRST_TABLES} INSERT INTO state VALUES ({FIRST_VERSION}, '{store_id}')"
    ))?;
    let build = || {
        let draft = Postgres::new(connect()?, key_folder, false);
        draft.add_master()?;
        set_up(Db::over(draft))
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
    let query = |sql: String| connection.run(async |session| session.client.query(&sql, &[]).await);
    let found = query(format!(
        "SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'masters')
         FROM pg_namespace n WHERE nspname = '{schema}'"
    ))?;
    let Some(is_a_store) = found.first() else { return Ok(None) };
    if !is_a_store.try_get::<_, bool>(0)? {
        return Err(Error::BadValue(
            "the database has a schema named ctxseal that is no store; use another database",
        ));
    }
    let rows = query(format!("SELECT version, store_id FROM {schema}.state"))?;
    let [state] = &rows[..] else { return Err(Error::Damaged("its state is missing".into())) };
    known(state.try_get("version")?)?;
    Ok(Some(state.try_get("store_id")?))
}

/// Refuses a version that this code cannot read.
pub(super) fn known(version: i64) -> Result<u32> {
    match u32::try_from(version).unwrap_or(u32::MAX) {
        known @ FIRST_VERSION..=VERSION => Ok(known),
        other => Err(Error::NewerSchema(other)),
    }
}
