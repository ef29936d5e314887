//! The write intent log (§12) and the deltas (§7): one entry for each operation, in its transaction.

pub(crate) mod history;

use astp_context::{Digest, Seal, Timestamp, Uuid};
use astp_core::{
    episode::Operation,
    protocol::{
        Leaf,
        audit::{Event, Record},
    },
};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, LedgerRow, NodeRow};
use encoding::{json::Value, object};

use crate::{Batch, RECORDER, Result, Store, audit};

/// What an operation wrote.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Written {
    pub operation: Operation,
    pub node_id: Uuid,
    /// The hash that it left, if it has one.
    pub state: Option<Digest>,
}

impl Written {
    pub(crate) fn entry(entry_id: Uuid) -> Self {
        Self { operation: Operation::ContextCommit, node_id: entry_id, state: None }
    }

    pub(crate) fn signal(row: &NodeRow) -> Self {
        let state = Some(row.content_hash);
        Self { operation: Operation::SignalCommit, node_id: row.node_id, state }
    }

    /// The codicil that a `CODICIL_APPEND` event with this delta binds.
    pub(crate) fn codicil(delta: &Value) -> Self {
        let text = |member| delta[member].as_str().unwrap_or_default();
        let node_id = text("codicil_id").parse().unwrap_or_default();
        let state = text("content_hash").parse().ok();
        Self { operation: Operation::CodicilAppend, node_id, state }
    }

    pub(crate) fn close(episode_id: Uuid) -> Self {
        Self { operation: Operation::EpisodeClose, node_id: episode_id, state: None }
    }

    /// The three operations that fix an episode's root.
    pub(crate) fn root_fixed(episode_id: Uuid, seal: &Seal) -> [Self; 3] {
        [
            (Operation::EpisodeClose, None),
            (Operation::ManifestFinalize, Some(seal.context_manifest_hash.0)),
            (Operation::Crystallization, Some(seal.crystallization(episode_id).content_hash())),
        ]
        .map(|(operation, state)| Self { operation, node_id: episode_id, state })
    }

    pub(crate) fn sealed(node_id: Uuid, seal: &Seal) -> Self {
        Self { operation: Operation::EpisodeSeal, node_id, state: Some(seal.episode_root_hash.0) }
    }
}

/// The leaf hash of a node that is about to be written, if its type is registered (G-5).
pub(crate) fn leaf_hash(leaf: Leaf) -> Result<Digest> {
    Ok(history::create(leaf, "")?.leaf().hash().0)
}

/// The record of where the ledger began, if the store is older than it.
pub(crate) fn beginning(db: &Db) -> Result<Option<Record>> {
    Ok(db.chain_of_type(audit::STORE_CHAIN, audit::LEDGER_BEGAN)?.pop())
}

impl Batch<'_> {
    fn next_operation(&self, episode: EpisodeKey, written: Written) -> Result<LedgerRow> {
        let (place, intent_id) = self.db.next_operation(episode)?;
        Ok(LedgerRow {
            place,
            intent_id,
            operation: written.operation,
            node_id: written.node_id,
            committed_at: self.now(),
            leaf_hash: None,
            pre_state_hash: None,
            post_state_hash: written.state,
        })
    }

    pub(crate) fn ledger(&self, episode: EpisodeKey, written: Written) -> Result<()> {
        self.db.insert_operation(&self.next_operation(episode, written)?)
    }

    /// Ledgers operations that need no open episode, after the turns so far are on its audit chain.
    pub(crate) fn ledger_apart(&self, episode: &EpisodeRow, all: &[Written]) -> Result<()> {
        self.settle(episode.episode_id)?;
        for &written in all {
            self.ledger(episode.key, written)?;
        }
        Ok(())
    }

    pub(crate) fn ledger_creation(
        &self,
        episode: EpisodeKey,
        episode_id: Uuid,
        workspace_id: &str,
    ) -> Result<()> {
        let leaf = history::episode_leaf(episode_id, workspace_id)?;
        let row = self.next_operation(episode, history::creation(leaf))?;
        self.db.insert_operation(&LedgerRow { leaf_hash: Some(leaf_hash(leaf)?), ..row })
    }

    pub(crate) fn ledger_signal(&self, signal: &NodeRow) -> Result<()> {
        self.ledger(signal.place.episode, Written::signal(signal))
    }

    /// Ledgers a segment with its delta: the spine's root before it and after it.
    pub(crate) fn ledger_segment(
        &self,
        segment: &NodeRow,
        leaf_hash: Digest,
        [before, after]: [Option<Digest>; 2],
    ) -> Result<()> {
        let written =
            Written { operation: Operation::SegmentCommit, node_id: segment.node_id, state: after };
        let row = self.next_operation(segment.place.episode, written)?;
        self.db.insert_operation(&LedgerRow {
            leaf_hash: Some(leaf_hash),
            pre_state_hash: before,
            ..row
        })
    }

    /// Records, in a store that had episodes before it had a ledger, where coverage begins (§12.4.2).
    pub(crate) fn begin_ledger(&self) -> Result<()> {
        let earlier_episodes = self.db.episode_keys()?.len() as u64;
        if earlier_episodes > 0 {
            let delta = object! { "earlier_episodes" => earlier_episodes };
            self.append(&Event::new(audit::STORE_CHAIN, audit::LEDGER_BEGAN, delta), RECORDER)?;
        }
        Ok(())
    }
}

impl Store {
    /// When the ledger began, if the store is older than it. What was done before then has no entry.
    pub fn ledger_began_at(&self) -> Result<Option<Timestamp>> {
        self.read(|db| Ok(beginning(db)?.map(|record| record.wall_clock_time)))
    }
}
