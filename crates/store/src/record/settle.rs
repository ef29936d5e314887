//! Beginning to write to an episode in a batch, and ending.

use std::collections::btree_map::Entry;

use astp_context::Uuid;
use astp_core::protocol::audit::Event;

use super::writing::Writing;
use crate::{Batch, Result, audit};

impl Batch<'_> {
    /// Lets `write` add rows to an episode that is still open.
    pub(crate) fn writing<T>(
        &self,
        episode_id: Uuid,
        write: impl FnOnce(&mut Writing) -> Result<T>,
    ) -> Result<T> {
        match self.writing.borrow_mut().entry(episode_id) {
            Entry::Occupied(known) => write(known.into_mut()),
            Entry::Vacant(unknown) => write(unknown.insert(Writing::start(self.db, episode_id)?)),
        }
    }

    /// Puts what was written to an episode in its head, and on its audit chain.
    pub(crate) fn settle(&self, episode_id: Uuid) -> Result<()> {
        let Some(writing) = self.writing.borrow_mut().remove(&episode_id) else { return Ok(()) };
        let authored_by = writing.authored_by.clone();
        let Some(delta) = writing.finish(self.db)? else { return Ok(()) };
        self.append(&Event::new(episode_id, audit::CONTEXT_RECORDED, delta), &authored_by).map(drop)
    }

    /// Settles an episode that this batch is unlikely to need again, and hands its head to the database.
    pub(crate) fn put_away(&self, episode_id: Uuid) -> Result<()> {
        let Some(key) = self.writing.borrow().get(&episode_id).map(|writing| writing.key) else {
            return Ok(());
        };
        self.settle(episode_id)?;
        self.db.put_away(key)
    }

    pub(crate) fn settle_all(&self) -> Result<()> {
        let mut episodes =
            Vec::from_iter(self.writing.borrow().iter().map(|(id, writing)| (writing.key, *id)));
        episodes.sort_unstable();
        for page in episodes.chunks(1024) {
            // A long batch has let go of the heads of its earlier episodes.
            self.db.episodes_at(&Vec::from_iter(page.iter().map(|&(key, _)| key)))?;
            page.iter().try_for_each(|&(_, episode_id)| self.settle(episode_id))?;
        }
        Ok(())
    }
}
