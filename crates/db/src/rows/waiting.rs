//! Calls that wait for their other parts. Their labels and bytes are erasable.

use encoding::{Digest, Timestamp, sha3};

use crate::{
    Db, Label, Result,
    driver::Sealed,
    formats::unreadable,
    from_json,
    sql::{List, Params, Sql, Table, table},
    to_json,
};

/// The most bytes that are read at once, beside the first call's.
const MOST_BYTES: u64 = 32 << 20;

/// What has arrived of one call.
#[derive(Clone, PartialEq, Eq)]
pub struct Waiting {
    /// What [`Self::name_of`] gave for it.
    pub name: Digest,
    /// The labels that its episode will have.
    pub labels: Vec<Label>,
    /// Its parts.
    pub bytes: Vec<u8>,
    /// When the first of them arrived.
    pub arrived_at: Timestamp,
    /// When it is to be recorded as it is.
    pub due: Timestamp,
}

impl Waiting {
    /// The name of the call with this id, which is stored in the clear and so must not be personal.
    pub fn name_of(call_id: &str) -> Digest {
        sha3(format!("call {call_id}"))
    }
}

impl std::fmt::Debug for Waiting {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Waiting").field("name", &self.name).finish_non_exhaustive()
    }
}

/// The erasable value is the labels as JSON, a line feed, and the bytes.
struct WaitingRow {
    name: Digest,
    arrived_at: Timestamp,
    due: Timestamp,
    length: usize,
    master: i64,
    sealed: Vec<u8>,
}
table!(WaitingRow in "waiting" { name, arrived_at, due, length, master, sealed });

impl Db {
    /// Keeps a call under a name that has none: take that name first.
    pub fn put_waiting(&self, call: &Waiting) -> Result<()> {
        let Waiting { name, arrived_at, due, .. } = *call;
        let value = [&to_json(&call.labels), &b"\n"[..], &call.bytes].concat();
        let Sealed { master, sealed } = self.driver.seal(WaitingRow::NAME, name, &value)?;
        self.insert(&WaitingRow { name, arrived_at, due, length: call.bytes.len(), master, sealed })
    }

    /// Locks these names, and removes and gives the calls that have them.
    pub fn take_waiting(&self, names: &[Digest]) -> Result<Vec<Waiting>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        self.lock_keys(&Vec::from_iter(names.iter().map(|name| name.0.as_chunks().0[0])))?;
        self.take_where("name = ANY (?1)", &[&List(names)])
    }

    /// Removes and gives up to `limit` calls that are due by `now`, longest due first.
    pub fn take_due_waiting(&self, now: Timestamp, limit: usize) -> Result<Vec<Waiting>> {
        let mut calls = self.take_where(
            "name IN (SELECT name FROM (
                 SELECT name, sum(length) OVER (ORDER BY due, name) - length AS earlier
                 FROM (SELECT name, due, length FROM waiting WHERE due <= ?1 ORDER BY due LIMIT ?2) AS oldest
             ) AS sized WHERE CAST(earlier AS bigint) < ?3)",
            &[&now, &limit, &MOST_BYTES],
        )?;
        calls.sort_by_key(|call| call.due);
        Ok(calls)
    }

    fn take_where(&self, condition: &str, params: &Params) -> Result<Vec<Waiting>> {
        let sql =
            format!("DELETE FROM waiting WHERE {condition} RETURNING {}", WaitingRow::COLUMNS);
        let mut calls = Vec::new();
        for row in self.all(&sql, params, WaitingRow::read)? {
            let (call, value) = self.open_waiting(row)?;
            self.driver.discard(&value)?;
            calls.push(call);
        }
        Ok(calls)
    }

    fn open_waiting(&self, row: WaitingRow) -> Result<(Waiting, Sealed)> {
        let WaitingRow { name, arrived_at, due, master, sealed, .. } = row;
        let stored = Sealed { master, sealed };
        let value = self.driver.open(WaitingRow::NAME, name, &stored)?;
        let end = value.iter().position(|&byte| byte == b'\n').ok_or_else(unreadable)?;
        let call = Waiting {
            name,
            labels: from_json(&value[..end])?,
            bytes: value[end + 1..].into(),
            arrived_at,
            due,
        };
        Ok((call, stored))
    }

    /// Visits every call that waits. `visit` may use the database.
    pub fn each_waiting(&self, mut visit: impl FnMut(Waiting) -> Result<()>) -> Result<()> {
        let mut after = Vec::new();
        loop {
            let rows: Vec<WaitingRow> =
                self.select("WHERE name > ?1 ORDER BY name LIMIT 32", &[&after])?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = last.name.0.to_vec();
            for row in rows {
                visit(self.open_waiting(row)?.0)?;
            }
        }
    }

    /// How many calls wait, how many bytes they hold, and when the first is due.
    pub fn waiting_totals(&self) -> Result<(u64, u64, Option<Timestamp>)> {
        let sql =
            "SELECT count(*), CAST(coalesce(sum(length), 0) AS bigint), min(due) FROM waiting";
        self.all(sql, &[], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
            .pop()
            .ok_or_else(unreadable)
    }
}
