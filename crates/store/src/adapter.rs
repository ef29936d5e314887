//! The store as ASTP's `Adapter` (§15).

use astp_context::Uuid;
use astp_core::{
    episode::{EPISODE, SEGMENT},
    protocol::{Adapter, CognitiveEdge, CognitiveNode, History, audit::Record},
};
use ctxseal_db::{EpisodeRow, LedgerRow, Track};
use encoding::{json::Value, object};

use crate::{
    Error, NewMessage, Result, Store, audit,
    ledger::{Written, history::nodes_and_deltas},
};

/// Edges are derived, never stored. Each has the id of the node that brought it about.
fn edges(episode_id: Uuid, children: &[CognitiveNode], chain: &[Record]) -> Vec<CognitiveEdge> {
    let contains = |child: &CognitiveNode| CognitiveEdge {
        edge_id: child.node_id,
        edge_type: "CONTAINS",
        source_node_id: episode_id,
        target_node_id: child.node_id,
        source_type: EPISODE,
        target_type: SEGMENT,
        weight: 1.0,
        created_at: child.created_at,
    };
    let witnesses = |record: &Record| {
        let delta = record.forward();
        let target = |member, kind| Some((delta[member].as_str()?.parse().ok()?, kind));
        let (erased, target_type) =
            target("entry_id", "context_entry").or(target("message_id", SEGMENT))?;
        let codicil_id = Written::codicil(&delta).node_id;
        Some(CognitiveEdge {
            edge_id: codicil_id,
            edge_type: "TOMBSTONE_WITNESSES",
            source_node_id: codicil_id,
            target_node_id: erased,
            source_type: "codicil",
            target_type,
            weight: 1.0,
            created_at: Some(record.wall_clock_time),
        })
    };
    children
        .iter()
        .map(contains)
        .chain(audit::codicil_appends(chain).filter_map(witnesses))
        .collect()
}

impl Adapter for Store {
    type Error = Error;

    fn create_node(&mut self, author: &str) -> Result<Uuid> {
        self.begin(author)
    }

    fn append(&mut self, episode_id: Uuid, author: &str, content: &[u8]) -> Result<u64> {
        self.batch_retrying(|batch| {
            batch.recorder(episode_id)?.message(&NewMessage::new(author, content))?;
            Ok(EpisodeRow::get(batch.db, episode_id)?.segments - 1)
        })
    }

    fn history(&self, episode_id: Uuid) -> Result<History> {
        self.read(|db| {
            let row = EpisodeRow::get(db, episode_id)?;
            let ledger = db.operations(row.key)?;
            let mut history = nodes_and_deltas(&row, &row.nodes(db, Track::Segments)?, &ledger)?;
            for child in &mut history.children {
                // No signal is tracked as read (§4.5).
                child.payload = object! { "signal_versions_read" => Value::Array(Vec::new()) };
            }
            history.ledger = ledger.iter().map(LedgerRow::entry).collect();
            history.audit = db.chain(&episode_id.to_string())?;
            history.edges = edges(episode_id, &history.children, &history.audit);
            Ok(history)
        })
    }

    fn get_spine_snapshot_index(&self, episode_id: Uuid) -> Result<Option<u64>> {
        let length =
            self.read(|db| db.track_length(EpisodeRow::get(db, episode_id)?.key, Track::Segments))?;
        Ok(length.checked_sub(1))
    }
}
