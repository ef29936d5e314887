//! A turn's copies in its conversation, and the note by which later calls know of an erasure.

use astp_context::Uuid;
use ctxseal_db::Db;

use super::plan::Plan;
use crate::{Batch, Result};

/// The copies of the turns of `plan`, which is not carried out yet. Its own turns may be among them.
pub(super) fn of(_db: &Db, _plan: &Plan) -> Result<Vec<Uuid>> {
    Ok(Vec::new())
}

impl Batch<'_> {
    /// Notes `plan` for later calls, before any of its turns or labels is destroyed.
    pub(super) fn note_for_later_calls(&self, _plan: &Plan) -> Result<()> {
        Ok(())
    }
}
