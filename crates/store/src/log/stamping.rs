//! Having an authority stamp the log, and telling what is still to be stamped.

use std::time::Duration;

use ctxseal_db::{Db, StampRow};
use encoding::Timestamp;
use serde::Serialize;
use timestamp::{Roots, Token, imprint};
use tlog::Checkpoint;

use super::authority::{Authority, Post};
use crate::{Error, Result, Store, clock};

/// A stamp that the store holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stamped {
    /// How many leaves of the log it covers.
    pub size: u64,
    /// When, by the authority's clock.
    pub time: Timestamp,
    /// The authority's name. Unless that is a known one, it is text from its certificate, so escape it.
    pub authority: String,
    /// Whether its root is a pinned one. If not, whoever verifies must be given that root.
    pub is_pinned: bool,
}

impl Stamped {
    /// Checks a token against the checkpoint that it is kept with.
    pub(super) fn of(checkpoint: &Checkpoint, token: &[u8]) -> Result<Self, timestamp::Error> {
        let token = Token::read(token)?;
        let imprint = imprint(checkpoint.note().text().as_bytes());
        let pinned = token.verify(&imprint, Roots::pinned());
        let is_pinned = pinned.is_ok();
        let stamp = pinned.or_else(|_| token.verify_without_root(&imprint))?;
        let size = checkpoint.head().size;
        Ok(Self { size, time: stamp.time, authority: stamp.authority, is_pinned })
    }
}

fn last(db: &Db) -> Result<Option<Stamped>> {
    let Some(row) = db.last_stamp()? else { return Ok(None) };
    let stamped = row.note.parse().ok().zip(row.token);
    let stamped = stamped.and_then(|(checkpoint, token)| Stamped::of(&checkpoint, &token).ok());
    stamped.map(Some).ok_or_else(|| Error::Damaged("the log's last stamp does not verify".into()))
}

fn stamped_size(db: &Db) -> Result<u64> {
    Ok(db.last_stamp()?.map_or(0, |row| row.size))
}

impl Store {
    /// The least time between two stamps that [`Self::stamp_if_due`] asks for.
    pub const STAMP_INTERVAL: Duration = Duration::from_secs(60);

    /// Has the authority of `timestamp_authority` stamp a checkpoint of the whole log, and keeps the stamp.
    /// Gives none, and asks nobody, if the log has not grown since the last.
    ///
    /// No transaction is open meanwhile, so a slow authority delays no writer.
    pub fn stamp(&mut self, post: impl Post) -> Result<Option<Stamped>> {
        let setting = self.settings()?.timestamp_authority.ok_or(Error::BadValue(
            "no authority is set; run `ctxseal config timestamp_authority digicert`, or give it a URL",
        ))?;
        if !self.has_unstamped_leaves()? {
            return Ok(None);
        }
        let checkpoint = self.log_checkpoint()?;
        let token = Some(Authority::named(&setting)?.stamp(&checkpoint, post)?);
        let size = checkpoint.head().size;
        let row = StampRow { is_cosigned: false, size, note: checkpoint.to_string(), token };
        self.batch_alone(|batch| batch.db.insert_stamp(&row))?;
        self.last_stamp()
    }

    /// As [`Self::stamp`], but only if an authority is set, and no process has had the log stamped within
    /// [`Self::STAMP_INTERVAL`].
    pub fn stamp_if_due(&mut self, post: impl Post) -> Result<Option<Stamped>> {
        if self.settings()?.timestamp_authority.is_none() || !self.has_unstamped_leaves()? {
            return Ok(None);
        }
        let now = clock::system_time().map_or(0, Timestamp::millis);
        let is_recent = |last: Stamped| {
            Duration::from_millis(now.abs_diff(last.time.millis())) < Self::STAMP_INTERVAL
        };
        if self.last_stamp()?.is_some_and(is_recent) { Ok(None) } else { self.stamp(post) }
    }

    /// The stamp that covers the most leaves.
    pub fn last_stamp(&self) -> Result<Option<Stamped>> {
        self.read(last)
    }

    /// When the oldest seal that no stamp covers was made, if there is one.
    pub fn oldest_unstamped_seal(&self) -> Result<Option<Timestamp>> {
        self.read_log(|db| db.first_seal_time_from(stamped_size(db)?))
    }

    fn has_unstamped_leaves(&self) -> Result<bool> {
        self.read_log(|db| Ok(stamped_size(db)? < db.log_size()?))
    }
}
