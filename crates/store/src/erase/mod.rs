//! Destroying content and salts, and making sure that the bytes are gone (§4.9.2, G-43).

pub(crate) mod copies;
mod destroy;
pub(crate) mod erasures;
mod later_calls;
pub(crate) mod outcome;
pub(crate) mod plan;
pub(crate) mod receipt;
pub(crate) mod request;
pub(crate) mod retention;
pub(crate) mod tombstones;
pub(crate) mod waiting;
mod walk;

use std::collections::HashSet;

use astp_context::Uuid;
use ctxseal_db::{KeysDestroyed, Rotation};

use self::{
    outcome::Erased,
    request::Erasure,
    walk::{Target, walk},
};
use crate::{Error, Result, Selector, Store, open::READER_TIMEOUT};

impl Store {
    /// Destroys the content, salt, source and title of each entry or message, all or none, and leaves
    /// every root as it was.
    ///
    /// It succeeds only once the bytes are in no file of the store; see [`Error::ErasureUnfinished`].
    /// In PostgreSQL they are then beyond any query, and the erasure is pending until
    /// [`Self::rotate_keys`] and [`Self::destroy_keys`].
    pub fn erase(&mut self, ids: &[Uuid], erasure: &Erasure) -> Result<Erased> {
        self.erase_target(Target::Turns(ids), erasure)
    }

    /// As [`Self::erase`], for every turn and label of the chosen episodes. A label or an agent that
    /// matches nothing is [`Error::NoMatch`]. Only an erasure by age may have no condition.
    pub fn erase_episodes(&mut self, selector: &Selector, erasure: &Erasure) -> Result<Erased> {
        if selector.is_empty() && erasure.older_than.is_none() {
            return Err(Error::BadValue("say what to erase, by ids or by choosing episodes"));
        }
        self.erase_target(Target::Episodes(selector, None), erasure)
    }

    /// As [`Self::erase_episodes`], once `agrees` has seen what would go. An episode that arrives
    /// meanwhile is left. It gives `None` if that is declined, and does not ask if nothing would go.
    pub fn erase_episodes_if(
        &mut self,
        selector: &Selector,
        erasure: &Erasure,
        agrees: impl FnOnce(&Erased) -> bool,
    ) -> Result<Option<Erased>> {
        let preview = self.erase_episodes(selector, &erasure.clone().dry_run(true))?;
        if preview.episodes.is_empty() && preview.waiting.is_empty() {
            // An earlier erasure may still have to be finished.
            return self.erase(&[], erasure).map(|_| Some(preview));
        }
        if !agrees(&preview) {
            return Ok(None);
        }
        let shown = HashSet::from_iter([preview.episodes, preview.waiting].concat());
        let mut erased = self.erase_target(Target::Episodes(selector, Some(&shown)), erasure)?;
        erased.held.extend(preview.held);
        Ok(Some(erased))
    }

    fn erase_target(&mut self, target: Target, erasure: &Erasure) -> Result<Erased> {
        let words = [&erasure.authority, &erasure.request, &erasure.by];
        let erased = if erasure.dry_run {
            self.read(|db| walk(db, target, erasure, |_| Ok(())))
        } else if words.iter().any(|word| word.trim().is_empty()) {
            Err(Error::BadName("an erasure needs an authority, a request and who erases"))
        } else {
            self.batch_alone(|batch| {
                let erased =
                    walk(batch.db, target, erasure, |plan| batch.carry_out(plan, erasure))?;
                let waiting = HashSet::<_>::from_iter(&erased.waiting);
                batch.erase_waiting(|id| waiting.contains(&id))?;
                Ok(erased)
            })
        };
        let mut erased = match erased {
            // The run that was cut short took the labels by which this one would find its episodes.
            Err(Error::NoMatch)
                if self.had_unfinished_erasure || self.db.has_unfinished_erasure()? =>
            {
                Erased::default()
            }
            erased => erased?,
        };
        if erasure.dry_run {
            return Ok(erased);
        }
        self.db.finish_erasures(erasure.timeout)?;
        self.had_unfinished_erasure = false;
        erased.note_pending(&self.db)?;
        if erasure.give_space_back && self.db.has_space_to_give_back()? {
            self.compact()?;
        }
        Ok(erased)
    }

    /// Rebuilds the store without the space that erased values took, and leaves no copy of them.
    /// It needs free space of about twice the store's size meanwhile, in the store's folder.
    pub fn compact(&mut self) -> Result<()> {
        self.db.compact(READER_TIMEOUT)
    }

    /// In PostgreSQL, makes a new master key and moves everything under it, while other hosts go on
    /// writing. If it is interrupted, the next call finishes it.
    pub fn rotate_keys(&mut self) -> Result<Rotation> {
        self.db.rotate_keys()
    }

    /// Removes the master keys that nothing needs. The erasures from before the last rotation are
    /// then final, and **the server's backups from before it lose all their content**.
    pub fn destroy_keys(&mut self) -> Result<KeysDestroyed> {
        self.db.destroy_keys()
    }
}
