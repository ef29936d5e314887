//! Labels, by which people find episodes. No hash, audit record or index holds a value, so they can be erased.

use std::collections::BTreeMap;

use astp_context::Uuid;
use astp_core::protocol::audit::Event;
use ctxseal_db::{Db, EpisodeKey, EpisodeRow};
use encoding::{Digest, Preimage, object};
use serde::Serialize;

use crate::{
    Batch, Error, Label, RECORDER, Result, Store, audit,
    holds::{self, Holds},
};

/// An episode's labels: one value for each key.
pub type Labels = BTreeMap<String, String>;

/// A label that a search found, or that an erasure destroyed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FoundLabel {
    /// Its episode.
    pub episode_id: Uuid,
    /// The label's key.
    pub key: String,
}

pub(crate) fn of(db: &Db, episode: EpisodeKey) -> Result<Labels> {
    let labels = db.labels(episode)?;
    Ok(labels.iter().map(|label| (label.key().into(), label.value().into())).collect())
}

/// How the log names the removal of an episode's label with this `key`, so that a restore can redo it:
/// the first 16 bytes of `SHA3-256("CTXSEAL_LABEL_KEY:v1:" ‖ UUID(audit_id) ‖ STRING(key))`.
///
/// The `audit_id` is that of the episode's opening, which every backup has and no reader of the log.
pub(crate) fn removal_id(db: &Db, episode_id: Uuid, key: &str) -> Result<Uuid> {
    let opening = db.chain_of_type(&episode_id.to_string(), audit::EPISODE_OPENED)?.pop();
    let opening = opening
        .ok_or_else(|| Error::Damaged(format!("episode {episode_id} has no audit chain")))?;
    let hash: Digest =
        Preimage::new("CTXSEAL_LABEL_KEY:v1:").field(opening.audit_id).field(key).finish();
    Ok(Uuid::from_bytes(hash.0.as_chunks().0[0]))
}

impl Batch<'_> {
    /// Removes an episode's labels that have a key in `remove`, then gives it those of `set`, each in
    /// place of one with the same key. The episode may be sealed, but cannot be taken out of a hold.
    pub fn label(&self, episode_id: Uuid, set: &[Label], remove: &[&str]) -> Result<()> {
        self.step(|| {
            let episode = EpisodeRow::get(self.db, episode_id)?;
            let old = self.db.labels(episode.key)?;
            let replaces =
                |new: &Label| old.iter().any(|label| label.key() == new.key() && label != new);
            if remove.is_empty() && !set.iter().any(replaces) {
                // A hold asks only for labels that are there, so none needs to be read.
                return self.relabel(&episode, set, remove);
            }
            let lost =
                Holds::lost_through(self.db, &episode, || self.relabel(&episode, set, remove))?;
            holds::refuse(&episode, lost)
        })
    }

    pub(crate) fn relabel(
        &self,
        episode: &EpisodeRow,
        set: &[Label],
        remove: &[&str],
    ) -> Result<()> {
        let old = self.db.labels(episode.key)?;
        let is_removed =
            |label: &Label| remove.iter().any(|key| Label::normalized(key) == label.key());
        let new = old.iter().filter(|label| !is_removed(label)).chain(set);
        let mut new = BTreeMap::from_iter(new.map(|label| (label.key(), label)));
        let mut removed = Vec::new();
        for label in &old {
            if new.get(label.key()) == Some(&label) {
                new.remove(label.key());
            } else {
                self.destroy_label(episode.key, label)?;
                removed.push(removal_id(self.db, episode.episode_id, label.key())?);
            }
        }
        if !removed.is_empty() {
            let event = Event::new(episode.episode_id, audit::LABEL_REMOVED, object! {});
            self.append(&event.affecting(&removed), RECORDER)?;
        }
        for label in new.values() {
            self.db.insert_label(episode.key, label)?;
        }
        Ok(())
    }

    pub(crate) fn destroy_label(&self, episode: EpisodeKey, label: &Label) -> Result<()> {
        self.has_destroyed.set(true);
        self.db.destroy_label(episode, label)
    }

    /// An episode's labels, as they stand in this batch.
    pub fn labels(&self, episode_id: Uuid) -> Result<Labels> {
        of(self.db, EpisodeRow::get(self.db, episode_id)?.key)
    }

    /// The episodes that have this label, oldest first.
    pub fn episodes_with(&self, label: &Label) -> Result<Vec<Uuid>> {
        let id = |key| Ok(EpisodeRow::at(self.db, key)?.episode_id);
        self.db.episodes_labelled(label)?.into_iter().map(id).collect()
    }
}

impl Store {
    /// As [`Batch::label`]. It succeeds only once a label that went is in no file of the store.
    pub fn label(&mut self, episode_id: Uuid, set: &[Label], remove: &[&str]) -> Result<()> {
        let has_destroyed = self.batch_retrying(|batch| {
            batch.label(episode_id, set, remove).map(|()| batch.has_destroyed.get())
        })?;
        if has_destroyed || !remove.is_empty() { self.finish_erasures() } else { Ok(()) }
    }

    /// An episode's labels.
    pub fn labels(&self, episode_id: Uuid) -> Result<Labels> {
        self.read(|db| of(db, EpisodeRow::get(db, episode_id)?.key))
    }
}
