use astp_context::{Digest, Timestamp, Uuid};
use astp_core::protocol::audit::{CLOCK_RESET, Record};
use encoding::sha3;

use super::{
    Postgres,
    columns::{columns, document, to_json, value},
};
use crate::{Result, rows::Audit};

pub(super) struct AuditRow {
    chain: Digest,
    chain_key: String,
    sequence: u64,
    delta_type: String,
    at: Timestamp,
    record: Vec<u8>,
}
columns!(AuditRow { chain, chain_key, sequence, delta_type, at, record });

pub(super) fn chain(chain_key: &str) -> Digest {
    sha3(chain_key)
}

/// The episode whose chain this may be.
fn episode_id(chain_key: &str) -> Option<Uuid> {
    chain_key.parse().ok().filter(|id: &Uuid| id.to_string() == chain_key)
}

impl Audit for Postgres {
    /// That of the last record, so that writers share no row.
    fn clock(&self) -> Result<Timestamp> {
        self.one("SELECT coalesce((SELECT at FROM audit ORDER BY id DESC LIMIT 1), 0)", &[])
    }

    fn set_clock(&self, _time: Timestamp) -> Result<()> {
        Ok(())
    }

    fn insert_record(&self, chain_key: &str, record: &Record) -> Result<()> {
        if let Some(id) = episode_id(chain_key)
            && let Some(locked) = self.work.borrow_mut().known_by_id(id)
        {
            locked.last_record = Some(record.clone());
        }
        let row = AuditRow {
            chain: chain(chain_key),
            chain_key: chain_key.into(),
            sequence: record.delta_sequence,
            delta_type: record.delta_type.to_string(),
            at: record.wall_clock_time,
            record: to_json(record),
        };
        self.defer(row.record.len(), |unsent| unsent.audit.push(row))
    }

    fn last_record(&self, chain_key: &str) -> Result<Option<Record>> {
        if let Some(id) = episode_id(chain_key).filter(|_| self.is_writing())
            && let Some(last) = self.locked_by_id(id, |locked| locked.last_record.clone())?
        {
            return Ok(last);
        }
        let sql = "SELECT record FROM audit WHERE chain = $1 ORDER BY sequence DESC LIMIT 1";
        self.first(sql, &[&chain(chain_key)], document)
    }

    fn chain(&self, chain_key: &str) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM audit WHERE chain = $1 ORDER BY sequence";
        self.all(sql, &[&chain(chain_key)], document)
    }

    fn chain_keys(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT chain_key FROM audit ORDER BY chain_key", &[], value)
    }

    fn chain_keys_with(&self, delta_types: &[&str]) -> Result<Vec<String>> {
        let types = Vec::from_iter(delta_types.iter().map(ToString::to_string));
        let sql =
            "SELECT DISTINCT chain_key FROM audit WHERE delta_type = ANY ($1) ORDER BY chain_key";
        self.all(sql, &[&&types[..]], value)
    }

    /// Times are compared only between two resets of the clock.
    fn each_record(&self, visit: &mut dyn FnMut(Record)) -> Result<()> {
        let sql = format!(
            "SELECT record FROM audit
             ORDER BY count(*) FILTER (WHERE delta_type = '{CLOCK_RESET}') OVER (ORDER BY id), at, id"
        );
        self.each(&sql, |row| document(row).map(&mut *visit))
    }
}
