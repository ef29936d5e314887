//! The checkpoints that date the log's leaves.

use std::ops::Range;

use encoding::Timestamp;

use crate::{
    Db, Result,
    sql::{Sql, table},
};

/// A checkpoint that an authority stamped, or that a quorum of witnesses cosigned.
#[derive(Debug, Clone)]
pub struct StampRow {
    /// Which of the two it is.
    pub is_cosigned: bool,
    /// How many leaves it covers.
    pub size: u64,
    /// Its text, with the signatures.
    pub note: String,
    /// The authority's RFC 3161 token.
    pub token: Option<Vec<u8>>,
}
table!(StampRow in "log_stamps" { is_cosigned, size, note, token });

impl Db {
    /// Keeps it, unless an earlier one of its kind has this size.
    pub fn insert_stamp(&self, row: &StampRow) -> Result<()> {
        self.execute(
            "INSERT INTO log_stamps (is_cosigned, size, note, token) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO NOTHING",
            &[&row.is_cosigned, &row.size, &row.note, &row.token],
        )
    }

    /// The first of one kind that covers the leaf at `position`.
    pub fn first_stamp_past(&self, position: u64, is_cosigned: bool) -> Result<Option<StampRow>> {
        let clauses = "WHERE is_cosigned = ?1 AND size > ?2 ORDER BY size LIMIT 1";
        Ok(self.select(clauses, &[&is_cosigned, &position])?.pop())
    }

    /// The largest that an authority stamped.
    pub fn last_stamp(&self) -> Result<Option<StampRow>> {
        Ok(self.select("WHERE is_cosigned = false ORDER BY size DESC LIMIT 1", &[])?.pop())
    }

    /// Those of these sizes, in order.
    pub fn stamps(&self, sizes: Range<u64>) -> Result<Vec<StampRow>> {
        // Naming both kinds lets the primary key serve.
        let clauses = "WHERE is_cosigned IN (false, true) AND size >= ?1 AND size < ?2 ORDER BY size, is_cosigned";
        self.select(clauses, &[&sizes.start, &sizes.end])
    }

    /// When the first seal from the leaf at `position` on was made.
    pub fn first_seal_time_from(&self, position: u64) -> Result<Option<Timestamp>> {
        let sql = "SELECT anchored_at FROM log_leaves
                   WHERE position >= ?1 AND anchored_at IS NOT NULL ORDER BY position LIMIT 1";
        Ok(self.column(sql, &[&position])?.pop())
    }
}
