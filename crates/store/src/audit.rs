//! The audit chains. Their records can never be erased, so they hold no content, salt or source.

use astp_core::audit::{Event, Record, Stamp};
use encoding::{Uuid, nfc};
use rusqlite::{Connection, params};

use crate::{
    Batch, Error, Result,
    columns::{self, Json},
    ids,
};

pub(crate) const EPISODE_OPENED: &str = "EPISODE_OPENED";
pub(crate) const CONTEXT_RECORDED: &str = "CONTEXT_RECORDED";
pub(crate) const EPISODE_SEALED: &str = "EPISODE_SEALED";
pub(crate) const WITNESS_ADDED: &str = "WITNESS_ADDED";
pub(crate) const CONTENT_ERASED: &str = "CONTENT_ERASED";
pub(crate) const SOURCE_FORGOTTEN: &str = "SOURCE_FORGOTTEN";

impl Batch<'_> {
    /// Appends `event` to its chain, and returns the record's id.
    pub(crate) fn append(&self, event: &Event, agent_id: &str) -> Result<Uuid> {
        let key = nfc(&event.chain_key);
        let sql = "SELECT record FROM audit WHERE chain_key = ? ORDER BY sequence DESC LIMIT 1";
        let head: Option<Record> = columns::first(&self.db, sql, [&key], columns::document)?;
        let stamp = Stamp {
            audit_id: ids::random()?,
            agent_id,
            session_id: self.session_id,
            at: self.now(),
        };
        let record =
            event.after(head.as_ref(), stamp).map_err(|error| Error::Database(error.into()))?;
        let sql = "INSERT INTO audit (chain_key, sequence, record) VALUES (?, ?, ?)";
        columns::execute(&self.db, sql, params![key, record.delta_sequence, Json(&record)])?;
        Ok(record.audit_id)
    }
}

pub(crate) fn chain(db: &Connection, chain_key: &str) -> Result<Vec<Record>> {
    columns::all(
        db,
        "SELECT record FROM audit WHERE chain_key = ? ORDER BY sequence",
        [chain_key],
        columns::document,
    )
}
