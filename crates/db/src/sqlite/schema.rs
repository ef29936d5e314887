//! The schema, and its migrations.

use super::Sqlite;
use crate::{Error, Result};

/// The scripts at index `n` take a store from schema version `n` to `n + 1`. Released ones never change.
const MIGRATIONS: &[&[&str]] = &[
    &[include_str!("schema/1.sql")],
    &[
        include_str!("schema/2-turns.sql"),
        include_str!("schema/2-erasures.sql"),
        include_str!("schema/2-ledger.sql"),
        include_str!("schema/2-trees.sql"),
        include_str!("schema/2-labels.sql"),
        include_str!("schema/2-settings.sql"),
        include_str!("schema/2-privacy.sql"),
        include_str!("schema/2-log.sql"),
        include_str!("schema/2-receipts.sql"),
    ],
];
/// `ctxs`, in the database header.
const APPLICATION_ID: i64 = 0x6374_7873;
/// The schema cookie of a version 1 file that no other program has rebuilt.
const COOKIE_OF_VERSION_1: i64 = 20;

impl Sqlite {
    /// Makes the tables of version 1. A new store then migrates like any other.
    pub(super) fn create_tables(&self) -> Result<()> {
        self.db.execute_batch(MIGRATIONS[0][0])?;
        self.db.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(self.db.pragma_update(None, "user_version", 1)?)
    }

    /// The migrations still to run. Refuses a database that is not a store of a known version.
    pub(super) fn pending_migrations(&self) -> Result<&'static [&'static [&'static str]]> {
        let version: u32 = self.one("PRAGMA user_version", [])?;
        if self.one::<i64>("PRAGMA application_id", [])? != APPLICATION_ID || version == 0 {
            return Err(Error::NotAStore);
        }
        MIGRATIONS.get(version as usize..).ok_or(Error::NewerSchema(version))
    }

    pub(super) fn run_migrations(&self) -> Result<()> {
        let was_rebuilt = self.cookie()? != COOKIE_OF_VERSION_1;
        for script in self.pending_migrations()?.iter().copied().flatten() {
            self.db.execute_batch(script)?;
        }
        if was_rebuilt {
            // What was erased since then may have left copies.
            self.execute("UPDATE state SET scrubbed = 0", [])?;
        } else {
            self.mark_clean(self.cookie()?)?;
        }
        Ok(self.db.pragma_update(None, "user_version", MIGRATIONS.len())?)
    }
}
