//! The write intent log (§12) and the deltas (§7): one row for each operation, in its transaction.

mod check;
mod history;

use astp_context::{Digest, Seal, Uuid};
use astp_core::{
    episode::Operation,
    protocol::{Leaf, SpineTip, audit::Event},
};
use ctxseal_db::{Db, EpisodeKey, EpisodeRow, LedgerRow, NodeRow, Place, TipRow, Track, random};
use encoding::{json::Value, object};

use crate::{Batch, Error, RECORDER, Result, audit, record::writing::Writing};

pub(crate) use self::check::{check_coverage, check_episode};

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

    fn signal(row: &NodeRow) -> Self {
        Self {
            operation: Operation::SignalCommit,
            node_id: row.node_id,
            state: Some(row.content_hash),
        }
    }

    /// The codicil that a `CODICIL_APPEND` event with this delta binds.
    pub(crate) fn codicil(delta: &Value) -> Self {
        let text = |member| delta[member].as_str().unwrap_or_default();
        let (node_id, state) = (text("codicil_id").parse(), text("content_hash").parse());
        Self {
            operation: Operation::CodicilAppend,
            node_id: node_id.unwrap_or_default(),
            state: state.ok(),
        }
    }

    pub(crate) fn close(episode_id: Uuid) -> Self {
        Self { operation: Operation::EpisodeClose, node_id: episode_id, state: None }
    }

    /// The three operations that fix an episode's root, and the one that seals it.
    pub(crate) fn seal(episode_id: Uuid, seal: &Seal) -> [Self; 4] {
        [
            (Operation::EpisodeClose, None),
            (Operation::ManifestFinalize, Some(seal.context_manifest_hash.0)),
            (Operation::Crystallization, Some(seal.crystallization(episode_id).content_hash())),
            (Operation::EpisodeSeal, Some(seal.episode_root_hash.0)),
        ]
        .map(|(operation, state)| Self { operation, node_id: episode_id, state })
    }
}

/// Where an episode's ledger and spine end, as far as a batch has needed to know.
#[derive(Debug, Default)]
pub(crate) struct Tail {
    length: Option<u64>,
    /// The spine's right edge, and its root.
    spine: Option<(SpineTip, Option<Digest>)>,
}

impl Tail {
    /// Stores the spine's edge, if it moved.
    pub(crate) fn store(&self, db: &Db, episode: EpisodeKey) -> Result<()> {
        self.spine.as_ref().map_or(Ok(()), |(tip, _)| db.set_tip(&tip_row(episode, tip)))
    }
}

fn tip_row(episode: EpisodeKey, tip: &SpineTip) -> TipRow {
    let peaks = tip.peaks().iter().flat_map(|peak| peak.0).collect();
    TipRow { episode, leaf_count: tip.leaf_count(), peaks }
}

/// The edge of the spine over an episode's first `count` segments.
fn tip_before(db: &Db, episode: &Writing, count: u64) -> Result<SpineTip> {
    if count == 0 {
        return Ok(SpineTip::default());
    }
    let Some(row) = db.tip(episode.key)? else {
        // Its segments predate the ledger.
        return Ok(tip_over(
            episode.episode_id,
            &db.nodes(episode.key, Track::Segments, 0..count)?,
        ));
    };
    SpineTip::resume(row.leaf_count, row.peaks.as_chunks().0.iter().copied().map(Digest).collect())
        .ok_or_else(|| Error::Damaged("the edge of an episode's spine cannot be read".into()))
}

fn tip_over(episode_id: Uuid, segments: &[NodeRow]) -> SpineTip {
    let mut tip = SpineTip::default();
    tip.extend(
        segments.iter().filter(|row| !row.ephemeral).map(|row| row.leaf(episode_id).hash().0),
    );
    tip
}

/// The leaf hash of a node that is about to be written, if its type is registered (G-5).
fn leaf_hash(leaf: Leaf) -> Result<Option<Digest>> {
    Ok(Some(history::create(leaf, "")?.leaf().hash().0))
}

impl Batch<'_> {
    fn row(&self, episode: EpisodeKey, tail: &mut Tail, written: Written) -> Result<LedgerRow> {
        let position = tail.length.map_or_else(|| self.db.ledger_length(episode), Ok)?;
        tail.length = Some(position + 1);
        Ok(LedgerRow {
            place: Place { episode, position },
            intent_id: random::id()?,
            operation: written.operation,
            node_id: written.node_id,
            committed_at: self.now(),
            leaf_hash: None,
            pre_state_hash: None,
            post_state_hash: written.state,
        })
    }

    pub(crate) fn ledger(&self, episode: &mut Writing, written: Written) -> Result<()> {
        self.db.insert_operation(&self.row(episode.key, &mut episode.tail, written)?)
    }

    /// Ledgers operations that need no open episode.
    pub(crate) fn ledger_apart(&self, episode: &EpisodeRow, all: &[Written]) -> Result<()> {
        self.settle(episode.episode_id)?;
        let mut tail = Tail::default();
        all.iter().try_for_each(|&written| {
            self.db.insert_operation(&self.row(episode.key, &mut tail, written)?)
        })
    }

    pub(crate) fn ledger_creation(&self, episode: &mut Writing, workspace_id: &str) -> Result<()> {
        let leaf = history::episode_leaf(episode.episode_id, workspace_id)?;
        let row = self.row(episode.key, &mut episode.tail, history::creation(leaf))?;
        self.db.insert_operation(&LedgerRow { leaf_hash: leaf_hash(leaf)?, ..row })
    }

    /// Ledgers a signal, or a segment with its delta.
    pub(crate) fn ledger_node(&self, episode: &mut Writing, node: &NodeRow) -> Result<()> {
        if node.signal {
            return self.ledger(episode, Written::signal(node));
        }
        let (mut tip, pre_root) = match episode.tail.spine.take() {
            Some(known) => known,
            None => tip_before(self.db, episode, node.place.position).map(|tip| {
                let root = tip.root();
                (tip, root)
            })?,
        };
        let leaf_hash = leaf_hash(node.leaf(episode.episode_id))?;
        tip.extend(leaf_hash.filter(|_| !node.ephemeral));
        let state = tip.root();
        episode.tail.spine = Some((tip, state));
        let written = Written { operation: Operation::SegmentCommit, node_id: node.node_id, state };
        let row = self.row(episode.key, &mut episode.tail, written)?;
        self.db.insert_operation(&LedgerRow { leaf_hash, pre_state_hash: pre_root, ..row })
    }

    /// Lets go of the edge of a spine that no segment can follow.
    pub(crate) fn end_spine(&self, episode: &EpisodeRow) -> Result<()> {
        if let Some(writing) = self.writing.borrow_mut().get_mut(&episode.episode_id) {
            writing.tail.spine = None;
        }
        self.db.remove_tip(episode.key)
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
