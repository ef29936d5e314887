//! Replacing the master key, a few rows at a time, and destroying the old one.

use std::{thread, time::Duration};

use encoding::Uuid;

use super::{
    Postgres,
    cipher::Key,
    locks::{WRITERS, lock_key},
};
use crate::{
    EpisodeKey, KeysDestroyed, Result, Rotation,
    driver::{Driver, Vault},
    sql::{Sql, Statements, Value},
};

/// How long to leave rows that writers have locked.
const PAUSE: Duration = Duration::from_millis(100);
/// The tables whose values lie directly under a master key, beside `episodes`.
const NAMED: [&str; 3] = ["holds", "store_secret", "waiting"];

impl Postgres {
    /// Makes a master key. Its file precedes the commit, so that the store never names a key that is nowhere.
    pub(super) fn add_master(&self) -> Result<()> {
        // A number is never used twice: a lost primary may hold values under a key unknown here.
        let in_store: Option<i64> = self.one("SELECT max(master) FROM masters", &[])?;
        let number = in_store.max(self.key_folder.numbers()?.pop()).unwrap_or(0).saturating_add(1);
        let key = Key::random()?;
        let sql = "INSERT INTO masters (master, fingerprint) VALUES (?1, ?2)";
        self.execute(sql, &[&number, &key.fingerprint()])?;
        self.key_folder.write(number, &key)
    }

    pub(super) fn rotate(&self) -> Result<Rotation> {
        self.pause_writers()?;
        let resumed = self.writing(|| {
            // The pause is lost if the connection was, and this is not.
            self.connection
                .script(&format!("SELECT pg_advisory_xact_lock({})", lock_key(WRITERS)))?;
            let resumed = self.keyring()?.is_rotating();
            if resumed { Ok(true) } else { self.add_master().map(|()| false) }
        });
        self.resume_writers();
        let mut rotation = Rotation { resumed: resumed?, ..Rotation::default() };
        loop {
            let rewrapped = self.writing(|| self.rewrap_some())?;
            rotation.rewrapped += rewrapped;
            match self.writing(|| self.retire())? {
                Some(master_key) => return Ok(Rotation { master_key, ..rotation }),
                None if rewrapped == 0 => thread::sleep(PAUSE),
                None => {}
            }
        }
    }

    /// Moves some rows under the current key, and says how many were episodes. It waits for no lock.
    fn rewrap_some(&self) -> Result<u64> {
        const OLD: &str = "WHERE master < ?1 LIMIT 256 FOR UPDATE SKIP LOCKED";
        let keyring = self.keyring()?;
        for table in NAMED {
            let sql = format!("SELECT name, master, sealed FROM {table} {OLD}");
            let read =
                |row: &crate::sql::Row| Ok((row.get::<Vec<u8>>(0)?, keyring.open_row(table, row)?));
            for (name, bytes) in self.all(&sql, &[&keyring.current], read)? {
                let sql = format!("UPDATE {table} SET master = ?1, sealed = ?2 WHERE name = ?3");
                let sealed = keyring.seal(table, &name, &bytes)?.sealed;
                self.execute(&sql, &[&keyring.current, &sealed, &name])?;
            }
        }
        let sql = format!("SELECT episode_id, master, sealed, id FROM episodes {OLD}");
        let episodes = self.all(&sql, &[&keyring.current], |row| {
            let old = keyring.episode_key(row)?;
            Ok(Rewrapped { episode: row.get(3)?, episode_id: row.get(0)?, new: old.clone(), old })
        })?;
        self.rewrap(&episodes).map(|()| episodes.len() as u64)
    }

    /// Stores the new keys of locked episodes under the current master key, and renews their labels.
    pub(super) fn rewrap(&self, episodes: &[Rewrapped]) -> Result<()> {
        let keyring = self.keyring()?;
        let mut keys = Vec::new();
        let mut wrapped = Vec::new();
        for change in episodes {
            keys.push(Value::Integer(change.episode.0));
            wrapped.push(Value::Bytes(keyring.wrap(change.episode_id, &change.new)?.sealed.into()));
        }
        let sql = "UPDATE episodes SET master = ?1, sealed = new.sealed
                   FROM unnest(?2::bigint[], ?3::bytea[]) AS new (id, sealed) WHERE episodes.id = new.id";
        let params = [Value::Integer(keyring.current), Value::List(keys), Value::List(wrapped)];
        self.run(sql, &params, &mut |_| Ok(()))?;
        self.renew_labels(episodes)
    }

    /// Once nothing lies under the older keys, marks them as not needed, and gives the current one.
    fn retire(&self) -> Result<Option<u64>> {
        let current = self.keyring()?.current;
        for table in NAMED.into_iter().chain(["episodes"]) {
            let sql = format!("SELECT min(master) FROM {table}");
            if self.one::<Option<i64>>(&sql, &[])?.is_some_and(|oldest| oldest < current) {
                return Ok(None);
            }
        }
        self.execute("UPDATE masters SET retired = true WHERE master < ?1", &[&current])?;
        Ok(Some(current.unsigned_abs()))
    }

    /// The files go before the commit, so that no erasure is called final while its key exists.
    pub(super) fn destroy_retired(&self) -> Result<KeysDestroyed> {
        self.writing(|| {
            let pending = || {
                let sql = "SELECT count(*) FROM erasures WHERE master >= ?1";
                self.one::<u64>(sql, &[&self.oldest_master()?])
            };
            // Reading the keys shows that this folder is the store's.
            let needed = self.keyring()?.oldest();
            let were_pending = pending()?;
            let retired = self.column::<i64>(
                "DELETE FROM masters WHERE master < ?1 RETURNING master",
                &[&needed],
            )?;
            let mut destroyed = [retired, self.key_folder.destroy_below(needed)?].concat();
            destroyed.sort_unstable();
            destroyed.dedup();
            let still_pending = pending()?;
            Ok(KeysDestroyed {
                destroyed: destroyed.into_iter().map(i64::unsigned_abs).collect(),
                made_final: were_pending.saturating_sub(still_pending),
                still_pending,
                other_keys: self.key_folder.others()?,
            })
        })
    }
}

/// An episode, with the key that its values are under and the one that they are to be under.
pub(super) struct Rewrapped {
    pub episode: EpisodeKey,
    pub episode_id: Uuid,
    pub old: Key,
    pub new: Key,
}
