//! Gathering the receipt of a request. Of each tombstone it holds about a hundred bytes.

use std::{collections::HashSet, rc::Rc};

use astp_context::{
    Digest, ErasedConversation, ErasureReceipt, MessageTombstone, Timestamp, Tombstone, Uuid,
};
use astp_core::anchor::Leaf;
use ctxseal_db::{Db, EpisodeRow, ErasureRow, Place, Track};

use super::{
    erasures::{each_turn, episodes_of_request, is_of_request},
    plan::is_erasable,
};
use crate::{
    Error, Result, audit,
    read::{entry::Binder, ids::Located},
};

/// A receipt whose long lists are still to be written out.
pub(super) struct Draft {
    /// All but the tombstones, their proofs and the statement.
    pub receipt: ErasureReceipt,
    /// The entries, and then the messages.
    pub turns: Vec<ErasedTurn>,
    reasons: HashSet<Rc<Reason>>,
}

/// The words that the tombstones of one erasure share.
#[derive(PartialEq, Eq, Hash)]
struct Reason {
    authority: String,
    request_id: String,
    erased_by: String,
}

/// A tombstone, and where the log has it.
pub(super) struct ErasedTurn {
    pub is_message: bool,
    pub position: u64,
    episode_id: Uuid,
    id: Uuid,
    hash: Digest,
    tombstone_id: Uuid,
    erased_at: Timestamp,
    reason: Rc<Reason>,
}

impl ErasedTurn {
    pub(super) fn as_entry(&self) -> Tombstone {
        Tombstone {
            tombstone_id: self.tombstone_id,
            episode_id: self.episode_id,
            entry_id: self.id,
            entry_hash: self.hash.into(),
            erased_at: self.erased_at,
            erasure_authority: self.reason.authority.clone(),
            erasure_request_id: self.reason.request_id.clone(),
            erased_by: self.reason.erased_by.clone(),
        }
    }

    pub(super) fn as_message(&self) -> MessageTombstone {
        MessageTombstone {
            tombstone_id: self.tombstone_id,
            episode_id: self.episode_id,
            message_id: self.id,
            message_hash: self.hash.into(),
            erased_at: self.erased_at,
            erasure_authority: self.reason.authority.clone(),
            erasure_request_id: self.reason.request_id.clone(),
            erased_by: self.reason.erased_by.clone(),
        }
    }

    pub(super) fn leaf(&self) -> Leaf {
        if self.is_message { self.as_message().leaf() } else { self.as_entry().leaf() }
    }
}

impl Draft {
    pub(super) fn of(db: &Db, request_id: Option<&str>) -> Result<Self> {
        let pending = db.pending_erasures()?;
        let receipt = ErasureReceipt::new(request_id);
        let mut draft = Self { receipt, turns: Vec::new(), reasons: HashSet::new() };
        for episode in episodes_of_request(db, request_id)? {
            draft.add_episode(db, &episode?, request_id, &pending)?;
        }
        if draft.turns.is_empty() {
            return Err(Error::NothingErased);
        }
        draft.turns.sort_unstable_by_key(|turn| (turn.is_message, turn.position));
        Ok(draft)
    }

    fn add_episode(
        &mut self,
        db: &Db,
        episode: &EpisodeRow,
        request_id: Option<&str>,
        pending: &HashSet<(Track, Place)>,
    ) -> Result<()> {
        let episode_id = episode.episode_id;
        let positions = db.tombstone_positions(episode_id)?;
        let mut binder = Binder::new(db, episode);
        let mut whole = db.labels(episode.key)?.is_empty();
        each_turn(db, episode, request_id, |turn, erasure| {
            whole &= !is_erasable(&turn);
            let Some(row) = erasure else { return Ok(()) };
            let hash = match (&turn, &episode.seal) {
                (Located::Node(message), _) => message.content_hash,
                (Located::Entry(entry), Some(_)) => binder.hash(entry)?.0,
                // Under schema 1, only the seal gave an erased entry its tombstone.
                (Located::Entry(_), None) => row.entry_hash.ok_or(Error::NotSealed(episode_id))?,
            };
            let Some(&position) = positions.get(&turn.id()) else {
                return Err(Error::Damaged(format!(
                    "a tombstone of episode {episode_id} is not in the log"
                )));
            };
            if pending.contains(&(row.track, row.place)) {
                self.receipt.pending.push(turn.id());
            }
            let erased = ErasedTurn {
                is_message: row.track != Track::Entries,
                position,
                episode_id,
                id: turn.id(),
                hash,
                tombstone_id: row.tombstone_id,
                erased_at: row.erased_at,
                reason: self.shared_reason(row),
            };
            self.turns.push(erased);
            Ok(())
        })?;

        let mut conversation =
            ErasedConversation { episode_id, whole, labels: Some(0), sources: Some(0) };
        for record in db.chain_of_type(&episode_id.to_string(), audit::SOURCE_FORGOTTEN)? {
            if is_of_request(
                request_id,
                record.forward()["erasure_request_id"].as_str().unwrap_or_default(),
            ) {
                let add = |sum: Option<u64>, name| Some(sum? + audit::number(&record, name)?);
                conversation.labels = add(conversation.labels, "labels");
                conversation.sources = add(conversation.sources, "sources");
            }
        }
        self.receipt.conversations.push(conversation);
        Ok(())
    }

    fn shared_reason(&mut self, row: ErasureRow) -> Rc<Reason> {
        let ErasureRow { authority, request_id, erased_by, .. } = row;
        let reason = Reason { authority, request_id, erased_by };
        let shared = self.reasons.get(&reason).cloned().unwrap_or_else(|| reason.into());
        self.reasons.insert(shared.clone());
        shared
    }
}
