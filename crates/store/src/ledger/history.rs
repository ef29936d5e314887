//! An episode as ASTP's generic layer sees it: nodes, edges, deltas and ledger entries (§4, §15).

use std::collections::{BTreeSet, HashMap};

use astp_context::Uuid;
use astp_core::{
    episode::{EPISODE, Operation, Payload, REGISTRY},
    protocol::{CognitiveNode, History, Leaf, NodePayload},
};
use ctxseal_db::{EpisodeRow, LedgerRow, NodeRow};

use super::Written;
use crate::{Error, Result};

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

pub(crate) fn creation(episode: Leaf) -> Written {
    let Leaf { node_id, content_hash, .. } = episode;
    Written { operation: Operation::EpisodeCreate, node_id, state: Some(content_hash) }
}

/// What the five-test gate looks at, with no audit chain, edges or ledger entries yet.
pub(crate) fn nodes_and_deltas(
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
    let sealed_root = episode.seal.as_ref().map(|seal| seal.spine_root);
    Ok(History {
        node,
        sealed_root,
        children,
        deltas,
        edges: Vec::new(),
        ledger: Vec::new(),
        audit: Vec::new(),
    })
}
