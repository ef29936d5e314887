//! An episode as ASTP's generic layer sees it: nodes, edges, deltas and ledger entries (§4, §15).

use std::collections::{BTreeSet, HashMap};

use astp_context::{Timestamp, Uuid};
use astp_core::{
    episode::{EPISODE, Operation, Payload, REGISTRY, SEGMENT},
    protocol::{Adapter, CognitiveEdge, CognitiveNode, History, Leaf, NodePayload, audit::Record},
};
use ctxseal_db::{EpisodeRow, LedgerRow, NodeRow, Track};
use encoding::{json::Value, object};

use super::Written;
use crate::{Error, NewMessage, Result, Store, audit};

pub(super) fn create(leaf: Leaf, author: &str) -> Result<CognitiveNode> {
    REGISTRY.create(leaf, author).map_err(|error| Error::Damaged(error.to_string()))
}

pub(super) fn episode_leaf(node_id: Uuid, workspace_id: &str) -> Result<Leaf<'static>> {
    let content_hash = Payload::new(workspace_id).content_hash();
    Ok(Leaf {
        node_id,
        node_type: EPISODE,
        schema_version: "2.0.0",
        sequence_index: 0,
        content_hash: content_hash.map_err(|error| Error::Damaged(error.to_string()))?,
        parent_node_id: None,
    })
}

pub(super) fn creation(episode: Leaf) -> Written {
    let Leaf { node_id, content_hash, .. } = episode;
    Written { operation: Operation::EpisodeCreate, node_id, state: Some(content_hash) }
}

/// What the five-test gate looks at, with no audit chain, edges or ledger entries yet.
pub(super) fn nodes_and_deltas(
    episode: &EpisodeRow,
    segments: &[NodeRow],
    ledger: &[LedgerRow],
) -> Result<History> {
    let id = episode.episode_id;
    let mut payload = Payload::new(episode.workspace());
    let authors = BTreeSet::from_iter(segments.iter().map(|row| &*row.author));
    payload.participants = authors.into_iter().map(Into::into).collect();
    payload.segment_count = segments.len() as u64;
    let of = |operation| ledger.iter().filter(move |row| row.operation == operation);
    let mut node = create(episode_leaf(id, episode.workspace())?, &episode.authored_by)?;
    node.created_at = Some(episode.opened_at);
    node.sealed_at = episode.final_seal().ok().map(|seal| seal.sealed_at);
    node.payload = payload.to_dict();
    node.leaf_hash = of(Operation::EpisodeCreate).find_map(|row| row.leaf_hash).map(Into::into);

    let commits: HashMap<_, _> =
        of(Operation::SegmentCommit).map(|row| (row.node_id, row)).collect();
    let mut children = Vec::new();
    let mut deltas = Vec::new();
    let mut leaf_indices = 0..;
    for row in segments {
        let mut child = create(row.leaf(id), &row.author)?;
        let commit = commits.get(&row.node_id);
        child.tree_leaf_index = if row.ephemeral { None } else { leaf_indices.next() };
        child.created_at = row.written_at;
        child.leaf_hash = commit.and_then(|commit| commit.leaf_hash).map(Into::into);
        children.push(child);
        deltas.extend(commit.map(|commit| commit.delta(id, row)));
    }
    let (edges, ledger, audit) = Default::default();
    let sealed_root = episode.seal.as_ref().map(|seal| seal.spine_root);
    Ok(History { node, sealed_root, children, edges, deltas, ledger, audit })
}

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
        self.batch(|batch| {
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

impl Store {
    /// When the ledger began, if the store is older than it. What was done before then has no entry.
    pub fn ledger_began_at(&self) -> Result<Option<Timestamp>> {
        self.read(|db| Ok(super::check::beginning(db)?.map(|record| record.wall_clock_time)))
    }
}
