//! SQLite's part of each migration.

use astp_core::protocol::audit::Record;
use encoding::Timestamp;

use super::{Sqlite, packed};
use crate::{
    Error, Progress, Result,
    compression::compress_record,
    driver::{Driver, VERSION},
    from_json,
    rows::{AuditRow, chain_hash, group_hash},
    sql::{Json, Sql},
};

/// The scripts at index `n` take a store from schema version `n` to `n + 1`. Released ones never change.
const SCRIPTS: [&[&str]; VERSION as usize] = [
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
    &[include_str!("schema/3.sql")],
];
/// `ctxs`, in the database header.
const APPLICATION_ID: i64 = 0x6374_7873;
/// The schema cookie of a version 1 file that no other program has rebuilt.
const COOKIE_OF_VERSION_1: i64 = 20;
/// Stands in `clean_cookie` during a migration, for whatever cookie that leaves.
const STILL_CLEAN: i64 = -1;

impl Sqlite {
    /// Makes the empty tables of an earlier `version`. A new store then migrates like any other.
    pub(super) fn create_schema(&self, version: u32) -> Result<()> {
        self.script(&SCRIPTS[..version as usize].concat().join("\n"))?;
        self.db.get()?.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(self.db.get()?.pragma_update(None, "user_version", version)?)
    }

    /// Refuses a database that is not a store of a known version.
    pub(super) fn schema_version(&self) -> Result<u32> {
        let version = self.one::<i64>("PRAGMA user_version", &[])?;
        let is_ours = self.one::<i64>("PRAGMA application_id", &[])? == APPLICATION_ID;
        match u32::try_from(version) {
            Ok(known @ 1..=VERSION) if is_ours => Ok(known),
            Ok(newer) if is_ours && newer > VERSION => Err(Error::NewerSchema(newer)),
            _ => Err(Error::NotAStore),
        }
    }

    pub(super) fn run_migrations(&self, from: u32, progress: &dyn Fn(Progress)) -> Result<()> {
        let clean_cookie = match from {
            1 => Some(COOKIE_OF_VERSION_1),
            _ => self.one("SELECT clean_cookie FROM state", &[])?,
        };
        let is_clean = clean_cookie == Some(self.cookie()?);
        self.script(&SCRIPTS[from as usize..].concat().join("\n"))?;
        self.execute("UPDATE state SET clean_cookie = ?1", &[&is_clean.then_some(STILL_CLEAN)])?;
        if from == 1 && !is_clean {
            // Schema 1 did not notice a rebuilt file, so what was erased since may have left copies.
            self.execute("UPDATE state SET scrubbed = 0", &[])?;
        }
        // A store that is only read is migrated in a temporary file, which must hold nothing erasable.
        if !self.read_only {
            self.add_label_checksums()?;
        }
        self.move_audit_records(progress)?;
        self.move_groups("memberships", "id, record_id, episode_id, ?2, active, record")?;
        self.move_groups("declarations", "id, ?2, record")
    }

    pub(super) fn finish_migrations(&self) -> Result<()> {
        self.execute(
            "UPDATE state SET clean_cookie = ?1 WHERE clean_cookie = ?2",
            &[&self.cookie()?, &STILL_CLEAN],
        )?;
        Ok(self.db.get()?.pragma_update(None, "user_version", VERSION)?)
    }

    /// A record that cannot be read is moved as it is, for `check` to find.
    fn move_audit_records(&self, progress: &dyn Fn(Progress)) -> Result<()> {
        let total = self.one("SELECT count(*) FROM audit_2", &[])?;
        let mut done = 0;
        let mut written_at = Timestamp::from_millis(0).or(Err(Error::NotAStore))?;
        let sql = "SELECT chain_key, sequence, record, packed FROM audit_2 ORDER BY id";
        self.each(sql, &[], |row| {
            let json = match row.get::<Option<Vec<u8>>>(3)? {
                Some(packed) => packed::unpack(&packed).unwrap_or(packed),
                None => row.get(2)?,
            };
            let record = from_json::<Record>(&json).ok();
            written_at = record.as_ref().map_or(written_at, |record| record.wall_clock_time);
            self.insert(&AuditRow {
                chain: chain_hash(row.get::<Vec<u8>>(0)?),
                sequence: row.get(1)?,
                record: record.as_ref().map_or(json, compress_record),
                delta_type: record.map(|record| record.delta_type).unwrap_or_default(),
                written_at,
            })?;
            done += 1;
            if done % 1024 == 0 || done == total {
                progress(Progress { what: "audit records", done, total });
            }
            Ok(())
        })?;
        self.script("DROP TABLE audit_2")
    }

    /// In `columns`, `?2` is the hash of the row's group.
    fn move_groups(&self, table: &str, columns: &str) -> Result<()> {
        let copy = format!("INSERT INTO {table} SELECT {columns} FROM {table}_2 WHERE id = ?1");
        let sql = format!("SELECT id, group_system, group_id FROM {table}_2 ORDER BY id");
        self.each(&sql, &[], |row| {
            let Json::<String>(system) = row.get(1)?;
            let Json::<String>(id) = row.get(2)?;
            self.execute(&copy, &[&row.get::<i64>(0)?, &group_hash(&system, &id)])
        })?;
        self.script(&format!("DROP TABLE {table}_2"))
    }
}
