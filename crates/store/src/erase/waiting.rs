//! Erasing calls that wait for their other parts. They are in no episode yet, so they leave no tombstone.

use astp_context::{Timestamp, Uuid};
use ctxseal_db::{Db, Waiting};

use crate::{Batch, Error, Kind, Label, Result, Store};

/// The id by which `find` names a waiting call, and `erase` takes it.
pub(crate) fn id_of(call: &Waiting) -> Uuid {
    Uuid::from_bytes(call.name.0.as_chunks().0[0])
}

/// Whether `call` may go on with the conversation that has these labels, and so repeat its turns.
pub(super) fn may_continue(call: &Waiting, labels: &[Label]) -> bool {
    let has_its_session =
        call.labels.iter().any(|label| label.key() == "session" && labels.contains(label));
    let differs =
        |label: &Label| labels.iter().any(|other| other.key() == label.key() && other != label);
    has_its_session && !call.labels.iter().any(differs)
}

/// Every waiting call, without its bytes.
pub(super) fn all(db: &Db) -> Result<Vec<Waiting>> {
    let mut calls = Vec::new();
    db.each_waiting(|call| {
        calls.push(Waiting { bytes: Vec::new(), ..call });
        Ok(())
    })?;
    Ok(calls)
}

pub(super) fn is_due(call: &Waiting, cutoff: Option<Timestamp>) -> bool {
    cutoff.is_none_or(|cutoff| call.arrived_at <= cutoff)
}

impl Batch<'_> {
    /// Destroys the waiting calls whose ids are wanted.
    pub(crate) fn erase_waiting(&self, is_wanted: impl Fn(Uuid) -> bool) -> Result<()> {
        let mut calls = all(self.db)?;
        calls.retain(|call| is_wanted(id_of(call)));
        for call in calls {
            self.db.take_waiting(&[call.name])?;
            self.has_destroyed.set(true);
        }
        Ok(())
    }
}

impl Store {
    /// As [`Self::resolve`], for whatever [`Self::erase`] takes: an entry, a message, or by its whole id a
    /// waiting call.
    pub fn resolve_to_erase(&self, prefix: &str) -> Result<Uuid> {
        let found = self.resolve(Kind::Turn, prefix);
        if let (Err(Error::NotFound(..)), Ok(id)) = (&found, prefix.trim().parse())
            && self.read(all)?.iter().any(|call| id_of(call) == id)
        {
            return Ok(id);
        }
        found
    }
}
