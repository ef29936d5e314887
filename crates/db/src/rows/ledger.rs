//! The write intent log (§12). The operations that one transaction adds to an episode share a row.
//!
//! ```text
//! operation = kind (1 byte) ‖ flags (1) ‖ [intent_id (16)] ‖ [node_id (16)] ‖ [committed_at (8)]
//!             ‖ [leaf_hash (32)] ‖ [pre_state_hash (32)] ‖ [post_state_hash (32)]
//! ```
//!
//! The flags say which parts are there. An id, a time or an earlier state that follows from the
//! operations before it in the row is left out.

use astp_core::{
    episode::Operation,
    protocol::{ContentDelta, ledger},
};
use encoding::{Digest, Timestamp, Uuid, sha3};

use crate::{
    Db, EpisodeKey, LedgerRow, NodeRow, Place, Result,
    formats::unreadable,
    random,
    sql::{Sql, table},
};

/// A kind is stored as its index here, so this list may only grow.
const KINDS: [Operation; 9] = [
    Operation::EpisodeCreate,
    Operation::SegmentCommit,
    Operation::SignalCommit,
    Operation::ContextCommit,
    Operation::EpisodeClose,
    Operation::ManifestFinalize,
    Operation::Crystallization,
    Operation::EpisodeSeal,
    Operation::CodicilAppend,
];
const HAS_TIME: u8 = 1;
const HAS_LEAF: u8 = 2;
const HAS_PRE_STATE: u8 = 4;
const HAS_POST_STATE: u8 = 8;
/// Its earlier state is the last state that an operation of this row left.
const FOLLOWS_ON: u8 = 16;
const HAS_ID: u8 = 32;
const HAS_NODE: u8 = 64;
/// The most operations in one row.
pub(crate) const LONGEST_RUN: usize = 1024;

impl LedgerRow {
    /// The operation, as ASTP's generic layer sees it.
    pub fn entry(&self) -> ledger::Entry {
        let mut entry =
            ledger::Entry::completed(self.intent_id, self.operation.as_str(), self.committed_at);
        entry.node_id = self.node_id;
        entry.pre_state_hash = self.pre_state_hash;
        entry.post_state_hash = self.post_state_hash;
        entry
    }

    /// The delta of a segment. The rest of it is what `segment` says itself.
    pub fn delta(&self, episode_id: Uuid, segment: &NodeRow) -> ContentDelta {
        ContentDelta {
            delta_id: self.intent_id,
            node_id: episode_id,
            segment_id: self.node_id,
            sequence_index: segment.place.position,
            previous_content_hash: None,
            new_content_hash: segment.content_hash,
            pre_root: self.pre_state_hash.map(Into::into),
            post_root: self.post_state_hash.map(Into::into),
            wall_clock: self.committed_at,
            logical_clock: self.place.position,
            author: segment.author.clone(),
        }
    }

    /// Whether it can follow `run` in one row.
    pub(crate) fn continues(&self, run: &[Self]) -> bool {
        let next = run.last().map(|last| Place { position: last.place.position + 1, ..last.place });
        run.len() < LONGEST_RUN && next.is_none_or(|next| next == self.place)
    }
}

/// An id as unguessable as `id`, which takes no room after it.
fn id_after(id: Uuid) -> Uuid {
    uuid::Builder::from_random_bytes(sha3(id.as_bytes()).0.as_chunks().0[0]).into_uuid()
}

/// Consecutive operations, from `place` on.
pub(crate) struct Run {
    place: Place,
    operations: Vec<u8>,
}
table!(Run in "ledger" at place { operations });

impl Run {
    /// None if there is no operation.
    pub(crate) fn encode(rows: &[LedgerRow]) -> Option<Self> {
        let mut bytes = Vec::with_capacity(rows.len() * 128);
        let mut id = None;
        let mut node = None;
        let mut time = None;
        let mut state = None;
        for row in rows {
            let follows_on = state.is_some() && row.pre_state_hash == state;
            let pre_state = row.pre_state_hash.filter(|_| !follows_on);
            let has_time = time.replace(row.committed_at) != Some(row.committed_at);
            let has_id = id.replace(row.intent_id).map(id_after) != Some(row.intent_id);
            let has_node = node.replace(row.node_id) != Some(row.node_id);
            let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
            let kind = KINDS.iter().position(|&kind| kind == row.operation);
            bytes.push(kind.expect("every operation has a kind") as u8);
            bytes.push(
                flag(has_id, HAS_ID)
                    | flag(has_node, HAS_NODE)
                    | flag(has_time, HAS_TIME)
                    | flag(row.leaf_hash.is_some(), HAS_LEAF)
                    | flag(pre_state.is_some(), HAS_PRE_STATE)
                    | flag(row.post_state_hash.is_some(), HAS_POST_STATE)
                    | flag(follows_on, FOLLOWS_ON),
            );
            if has_id {
                bytes.extend(row.intent_id.as_bytes());
            }
            if has_node {
                bytes.extend(row.node_id.as_bytes());
            }
            if has_time {
                bytes.extend(row.committed_at.millis().to_be_bytes());
            }
            for hash in [row.leaf_hash, pre_state, row.post_state_hash].iter().flatten() {
                bytes.extend(hash.0);
            }
            state = row.post_state_hash.or(state);
        }
        Some(Self { place: rows.first()?.place, operations: bytes })
    }

    /// None if it is damaged.
    fn decode(&self) -> Option<Vec<LedgerRow>> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        let bytes = &mut &self.operations[..];
        let mut rows = Vec::new();
        let mut id = None;
        let mut node = None;
        let mut time = None;
        let mut state = None;
        while !bytes.is_empty() {
            let [kind, flags] = take(bytes)?;
            let intent_id =
                if flags & HAS_ID == 0 { id_after(id?) } else { Uuid::from_bytes(take(bytes)?) };
            id = Some(intent_id);
            if flags & HAS_NODE != 0 {
                node = Some(Uuid::from_bytes(take(bytes)?));
            }
            if flags & HAS_TIME != 0 {
                time = Timestamp::from_millis(u64::from_be_bytes(take(bytes)?)).ok();
            }
            let mut hash = |flag: u8| {
                if flags & flag == 0 { Some(None) } else { take(bytes).map(Digest).map(Some) }
            };
            let row = LedgerRow {
                place: Place { position: self.place.position + rows.len() as u64, ..self.place },
                intent_id,
                operation: *KINDS.get(usize::from(kind))?,
                node_id: node?,
                committed_at: time?,
                leaf_hash: hash(HAS_LEAF)?,
                pre_state_hash: if flags & FOLLOWS_ON == 0 { hash(HAS_PRE_STATE)? } else { state },
                post_state_hash: hash(HAS_POST_STATE)?,
            };
            state = row.post_state_hash.or(state);
            rows.push(row);
        }
        Some(rows)
    }
}

impl Db {
    /// Adds an operation at the end of its episode's ledger.
    pub fn insert_operation(&self, row: &LedgerRow) -> Result<()> {
        let full = self.change_held(row.place.episode, |held| {
            let full = if row.continues(&held.operations) {
                Vec::new()
            } else {
                held.operations.split_off(0)
            };
            held.row.operations = row.place.position + 1;
            held.operations.push(row.clone());
            full
        })?;
        self.insert_run(&full)
    }

    pub(crate) fn insert_run(&self, rows: &[LedgerRow]) -> Result<()> {
        Run::encode(rows).map_or(Ok(()), |run| self.insert(&run))
    }

    /// The position and the id for an episode's next operation.
    pub fn next_operation(&self, episode: EpisodeKey) -> Result<(Place, Uuid)> {
        let (position, last_id) = self.with_held(episode, |held| {
            (held.row.operations, held.operations.last().map(|last| last.intent_id))
        })?;
        Ok((Place { episode, position }, last_id.map(id_after).unwrap_or_else(random::id)))
    }

    /// An episode's operations, in the order of their positions.
    pub fn operations(&self, episode: EpisodeKey) -> Result<Vec<LedgerRow>> {
        let mut rows = Vec::new();
        for run in self.select::<Run>("WHERE episode = ?1 ORDER BY position", &[&episode])? {
            rows.extend(run.decode().ok_or_else(unreadable)?);
        }
        Ok(rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_operation_comes_back_and_a_row_that_is_cut_does_not() {
        assert!(Operation::ALL.iter().all(|kind| KINDS.contains(kind)));
        let hashes = [None, Some(Digest([1; 32])), Some(Digest([2; 32]))];
        let rows = Vec::from_iter((0..243).map(|index: usize| LedgerRow {
            place: Place { episode: EpisodeKey(1), position: 5 + index as u64 },
            intent_id:
                (0..index % 5).fold(Uuid::from_u128(index as u128 / 5), |id, _| id_after(id)),
            operation: KINDS[index % KINDS.len()],
            node_id: Uuid::from_u128(!(index as u128 / 2)),
            committed_at: Timestamp::from_millis(index as u64 / 4).unwrap(),
            leaf_hash: hashes[index / 9 % 3],
            pre_state_hash: hashes[index % 3],
            post_state_hash: hashes[index / 3 % 3],
        }));
        let mut run = Run::encode(&rows).unwrap();
        assert_eq!(run.decode(), Some(rows));
        run.operations.pop();
        assert_eq!(run.decode(), None);
    }
}
