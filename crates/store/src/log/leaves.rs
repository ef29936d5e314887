//! The leaves that seals and erasures give the log.

use astp_context::Seal;
use astp_core::{
    anchor::{Anchor, Leaf},
    episode::Operation,
    protocol::audit::Record,
};
use ctxseal_db::{EpisodeRow, LeafRow};
use encoding::Timestamp;

use crate::{Batch, Error, Result, audit};

/// What the log commits to for a seal (ASTP §16.3.2).
fn anchor(episode: &EpisodeRow, seal: &Seal, anchored_at: Timestamp) -> Anchor {
    let subject = seal.subject(episode.episode_id, None);
    Anchor {
        node_id: episode.episode_id,
        node_type: Anchor::EPISODE.into(),
        workspace_id: episode.workspace().into(),
        root: subject.root,
        root_version: subject.root_version,
        crystallization_sequence: subject.leaf_count,
        logical_clock: 0,
        anchored_at,
    }
}

/// The anchor that opens a leaf, if it is that of the episode's seal.
pub(crate) fn anchor_of(leaf: &LeafRow, episode: &EpisodeRow) -> Option<Anchor> {
    let anchor = anchor(episode, episode.seal.as_ref()?, leaf.anchored_at?);
    (leaf.leaf().ok()? == anchor.leaf()).then_some(anchor)
}

/// The leaves of what an audit record says was destroyed.
pub(crate) fn erasure_leaves(record: &Record) -> Vec<Leaf> {
    let Ok(episode_id) = record.chain_key.parse() else { return Vec::new() };
    match &*record.delta_type {
        codicil if codicil == Operation::CodicilAppend.as_str() => {
            let delta = record.forward();
            let erased_id = delta["entry_id"].as_str().or(delta["message_id"].as_str());
            match (erased_id.map(str::parse), delta["tombstone_hash"].as_str().map(str::parse)) {
                (Some(Ok(erased_id)), Some(Ok(tombstone_hash))) => {
                    vec![Leaf::Erasure { episode_id, erased_id, tombstone_hash }]
                }
                _ => Vec::new(),
            }
        }
        audit::SOURCE_FORGOTTEN | audit::LABEL_REMOVED => {
            let ids = record.affected_nodes.iter().filter_map(|id| id.parse().ok());
            ids.map(|id| Leaf::Forgotten { episode_id, id }).collect()
        }
        _ => Vec::new(),
    }
}

impl Batch<'_> {
    /// Anchors a seal, within the transaction that makes it (G-14).
    pub(crate) fn log_seal(&self, episode: &EpisodeRow, seal: &Seal) -> Result<()> {
        let anchor = anchor(episode, seal, self.now());
        self.append_leaf(anchor.leaf(), Some(anchor.anchored_at))
    }

    pub(crate) fn log_erasures(&self, record: &Record) -> Result<()> {
        for leaf in erasure_leaves(record) {
            self.append_leaf(leaf, None)?;
        }
        Ok(())
    }

    pub(crate) fn append_leaf(&self, leaf: Leaf, anchored_at: Option<Timestamp>) -> Result<()> {
        self.has_queued.set(true);
        self.db.queue_leaf(&LeafRow::queued(leaf, anchored_at)?)
    }

    /// Logs the seals and erasures of a store that had no log. What is damaged is left for `check`.
    pub(crate) fn log_earlier_history(&self) -> Result<()> {
        let mut keys = self.db.episode_keys()?;
        // In the order of sealing, since a chain proof is held to the order of its anchors (§16.5.3).
        keys.sort_by_cached_key(|&key| Some(EpisodeRow::at(self.db, key).ok()?.seal?.sealed_at));
        for key in keys {
            let read = EpisodeRow::at(self.db, key)
                .and_then(|row| Ok((self.db.chain(&row.episode_id.to_string())?, row)));
            let (chain, row) = match read {
                Err(Error::Damaged(_)) => continue,
                read => read?,
            };
            if let Some(seal) = &row.seal {
                self.log_seal(&row, seal)?;
            }
            for record in &chain {
                self.log_erasures(record)?;
            }
        }
        Ok(())
    }
}
