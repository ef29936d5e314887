//! The audit chains, and the store's clock. Chain keys are given in NFC.

use astp_core::protocol::audit::{CLOCK_RESET, Record};
use encoding::{Digest, Timestamp, Uuid, nfc, sha3};

use crate::{
    Db, Result,
    compression::{compress_record, decompress_record},
    sql::{List, Row, Sql, table},
};

/// What stands for a chain's key, which may be too long for an index.
pub(crate) fn chain_hash(chain_key: impl AsRef<[u8]>) -> [u8; 16] {
    sha3(chain_key).0.as_chunks().0[0]
}

pub(crate) struct AuditRow {
    pub chain: [u8; 16],
    pub sequence: u64,
    pub delta_type: String,
    pub written_at: Timestamp,
    pub record: Vec<u8>,
}
table!(AuditRow in "audit" { chain, sequence, delta_type, written_at, record });

impl AuditRow {
    pub(crate) fn of(chain_key: &str, record: &Record) -> Self {
        Self {
            chain: chain_hash(chain_key),
            sequence: record.delta_sequence,
            delta_type: record.delta_type.clone(),
            written_at: record.wall_clock_time,
            record: compress_record(record),
        }
    }
}

/// Where a chain ends.
#[derive(Debug, Clone, Copy)]
pub struct ChainEnd {
    /// The last record's sequence number.
    pub sequence: u64,
    /// Its hash.
    pub hash: Digest,
    /// Its time.
    pub at: Timestamp,
}

/// Reads a row whose first column is `record`.
fn read_record(row: &Row) -> Result<Record> {
    decompress_record(&row.get::<Vec<u8>>(0)?)
}

/// The episode whose chain this may be.
fn episode_id(chain_key: &str) -> Option<Uuid> {
    let id: Uuid = chain_key.parse().ok()?;
    (id.hyphenated().encode_lower(&mut Uuid::encode_buffer()) == chain_key).then_some(id)
}

impl Db {
    /// The time of the last record that was written.
    pub fn clock(&self) -> Result<Timestamp> {
        self.one("SELECT coalesce((SELECT written_at FROM audit ORDER BY id DESC LIMIT 1), 0)", &[])
    }

    /// Appends a record to its chain.
    pub fn insert_record(&self, chain_key: &str, record: &Record) -> Result<()> {
        if let Some(episode_id) = episode_id(chain_key)
            && let Some(episode) = self.find_episode(episode_id)?
        {
            self.update_episode(episode.key, |row| {
                row.audit_sequence = record.delta_sequence;
                row.audit_hash = Some(record.record_hash.0);
                row.audit_at = Some(record.wall_clock_time);
            })?;
        }
        self.insert(&AuditRow::of(chain_key, record))
    }

    /// Where a chain ends, if it has a record. For an episode that is loaded, this takes no statement.
    pub fn chain_end(&self, chain_key: &str) -> Result<Option<ChainEnd>> {
        if let Some(episode_id) = episode_id(chain_key)
            && let Some(row) = self.find_episode(episode_id)?
        {
            let last = row.audit_hash.zip(row.audit_at);
            return Ok(last.map(|(hash, at)| ChainEnd { sequence: row.audit_sequence, hash, at }));
        }
        let sql = "SELECT record FROM audit WHERE chain = ?1 ORDER BY sequence DESC LIMIT 1";
        Ok(self.all(sql, &[&chain_hash(chain_key)], read_record)?.pop().map(|last| ChainEnd {
            sequence: last.delta_sequence,
            hash: last.record_hash.0,
            at: last.wall_clock_time,
        }))
    }

    /// A whole chain.
    pub fn chain(&self, chain_key: &str) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM audit WHERE chain = ?1 ORDER BY sequence";
        self.all(sql, &[&chain_hash(chain_key)], read_record)
    }

    /// The records of one type in a chain.
    pub fn chain_of_type(&self, chain_key: &str, delta_type: &str) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM audit WHERE chain = ?1 AND delta_type = ?2 ORDER BY sequence";
        self.all(sql, &[&chain_hash(chain_key), &delta_type], read_record)
    }

    /// The keys of the chains with a record of one of these types, or with none given of all, ascending.
    pub fn chain_keys(&self, delta_types: &[&'static str]) -> Result<Vec<String>> {
        let types = format!("WHERE delta_type IN ('{}')", delta_types.join("', '"));
        let condition = if delta_types.is_empty() { "" } else { &types };
        let sql = format!(
            "SELECT record FROM audit WHERE id IN (SELECT min(id) FROM audit {condition} GROUP BY chain)"
        );
        let mut keys: Vec<String> =
            self.all(&sql, &[], |row| Ok(nfc(&read_record(row)?.chain_key).into()))?;
        keys.sort_unstable();
        keys.dedup();
        Ok(keys)
    }

    /// Visits every record of every chain, in the order written. Those of transactions that
    /// overlapped come in the order of their times, between two resets of the clock.
    pub fn each_record(&self, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let by_time = format!(
            "count(*) FILTER (WHERE delta_type = '{CLOCK_RESET}') OVER (ORDER BY id), written_at, id"
        );
        let order = if self.is_shared() { &by_time } else { "id" };
        let sql = format!("SELECT record FROM audit ORDER BY {order}");
        self.each(&sql, &[], |row| visit(read_record(row)?))
    }

    /// The last record of each of these chains, unless it cannot be read.
    pub(crate) fn last_records(&self, chain_keys: &[String]) -> Result<Vec<Record>> {
        let chains = Vec::from_iter(chain_keys.iter().map(chain_hash));
        let sql = "SELECT record FROM audit
                   WHERE id IN (SELECT max(id) FROM audit WHERE chain = ANY (?1) GROUP BY chain)";
        let records = self.all(sql, &[&List(&chains)], |row| Ok(read_record(row).ok()))?;
        Ok(records.into_iter().flatten().collect())
    }
}
