//! What an erasure changed, and what it left.

use astp_context::Uuid;
use ctxseal_db::{Db, EntryRow};
use serde::Serialize;

use super::plan::{Plan, has_content, has_source, has_text};
use crate::{FoundLabel, Result, read::ids::Located};

/// What an erasure changed, and what it left. What was erased before is not listed as erased again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Erased {
    /// The entries whose content, salt and title were destroyed.
    pub erased: Vec<Uuid>,
    /// The messages whose text and salt were destroyed.
    pub messages: Vec<Uuid>,
    /// Of all those, the ones that were not chosen, and went as copies of one that was.
    pub copies: Vec<Uuid>,
    /// The entries whose `source_ref` was destroyed.
    pub sources_forgotten: Vec<Uuid>,
    /// The labels that were destroyed.
    pub labels: Vec<FoundLabel>,
    /// The calls that were destroyed while they waited for their other parts.
    pub waiting: Vec<Uuid>,
    /// The episodes in which any of the rest was.
    pub episodes: Vec<Uuid>,
    /// Of those, the ones with no session id, which may be recorded anew if they are sent again.
    pub without_session: Vec<Uuid>,
    /// The declared gaps, which have no content to destroy.
    pub gaps_skipped: Vec<Uuid>,
    /// The episodes that keep their labels, which may be personal.
    pub labels_kept: Vec<Uuid>,
    /// The entries, segments and signals with a sealed, unsalted hash, which confirms a guess.
    pub unsalted_hashes: Vec<Uuid>,
    /// The episodes that were passed over because of a hold.
    pub held: Vec<Uuid>,
    /// Whether old files can still yield any of it, until the master key is rotated and the old one destroyed.
    pub pending: bool,
}

impl Erased {
    /// Adds what `plan` destroys and what it leaves.
    pub(crate) fn add(&mut self, plan: &Plan) {
        let episode_id = plan.episode.episode_id;
        if plan.has_work() {
            self.episodes.push(episode_id);
            if !plan.labels.iter().any(|label| label.key() == "session") {
                self.without_session.push(episode_id);
            }
        } else if !plan.is_whole && plan.turns.iter().all(Located::is_erased) {
            return;
        }
        for turn in &plan.turns {
            match turn {
                Located::Node(row) if has_text(row) => self.messages.push(row.node_id),
                Located::Node(row) if !row.erased => self.unsalted_hashes.push(row.node_id),
                Located::Node(_) => {}
                Located::Entry(row) => self.add_entry(row),
            }
        }
        if plan.is_whole {
            let keys = plan.labels.iter().map(|label| label.key().into());
            self.labels.extend(keys.map(|key| FoundLabel { episode_id, key }));
        } else if !plan.labels.is_empty() {
            self.labels_kept.push(episode_id);
        }
    }

    /// Notes whether it is final, once it has been carried out.
    pub(crate) fn note_pending(&mut self, db: &Db) -> Result<()> {
        let has_erased = !self.episodes.is_empty() || !self.waiting.is_empty();
        self.pending = has_erased && db.has_master_key()?;
        Ok(())
    }

    fn add_entry(&mut self, row: &EntryRow) {
        let is_gap = row.content_hash.is_none();
        if has_content(row) {
            self.erased.push(row.entry_id);
        }
        if has_source(row) {
            self.sources_forgotten.push(row.entry_id);
        }
        if is_gap {
            self.gaps_skipped.push(row.entry_id);
        }
        if !is_gap && !row.salted || row.source_version_hash.is_some() {
            self.unsalted_hashes.push(row.entry_id);
        }
    }
}
