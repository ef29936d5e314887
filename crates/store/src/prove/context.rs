//! The proof of a reply with its whole context.

use std::collections::HashMap;

use astp_context::{
    Codicil, ContextTree, EntryHash, EntryProof, MessageProof, ProvenRun, ProvenTurn, Seal,
    Segment, TurnProof, Uuid, entry_hashes,
};
use astp_core::protocol::InclusionProof;
use ctxseal_db::{Db, EpisodeRow, ErasureRow, Kept, Track};
use encoding::{Digest, sha3_batch};
use merkle::{Astp, Path, Tree};

use super::{Disclosure, intact};
use crate::{
    Result, Store,
    calls::{
        context::{Calls, call_of},
        journal::misfit,
    },
    read::episode::Loaded,
};

impl Store {
    /// The proof of a reply and of every turn that the model had before it, and of no other turn.
    /// `disclosure` applies to each turn as far as the store still has it.
    pub fn prove_context(&self, reply_id: Uuid, disclosure: Disclosure) -> Result<MessageProof> {
        self.read_log(|db| {
            let (row, call) = call_of(db, reply_id)?;
            let prover = Prover::new(db, &row, disclosure)?;
            let places = Calls::of(db, &row)?.places;
            let mut codicils = Vec::new();
            let mut runs = Vec::new();
            for &run in &call.context {
                let indices = places.indices(&[run]).ok_or_else(misfit)?;
                let mut turns = Vec::new();
                for &index in &indices {
                    let place = places.place(index).clone();
                    turns.push(ProvenTurn {
                        turn: prover.turn(place.turn_id, &mut codicils)?,
                        place,
                    });
                }
                let after = places.previous(indices[0]).map(|before| places.hash(before));
                runs.push(ProvenRun { after, turns });
            }

            let mut proof = prover.message(reply_id, &mut codicils)?;
            proof.context = Some(runs);
            proof.witnesses = db.witnesses(row.episode_id)?;
            proof.authored_by = Some(row.authored_by.clone());
            intact(&proof.check())?;
            // A reply may be in a context twice, in different parts.
            codicils.sort_by_key(|codicil| codicil.codicil_id);
            codicils.dedup_by_key(|codicil| codicil.codicil_id);
            proof.log = self.logged(&row, &codicils)?;
            Ok(proof)
        })
    }
}

/// A sealed episode with both of its trees, so that each turn's path costs little.
struct Prover<'a> {
    db: &'a Db,
    row: &'a EpisodeRow,
    seal: Seal,
    disclosure: Disclosure,
    loaded: Loaded,
    entry_hashes: Vec<EntryHash>,
    entry_tree: ContextTree,
    leaves: Vec<Digest>,
    spine: Tree<Astp>,
    /// The index of each turn among the entries, the spine's segments, and the messages.
    entries: HashMap<Uuid, usize>,
    segments: HashMap<Uuid, usize>,
    messages: HashMap<Uuid, usize>,
}

impl<'a> Prover<'a> {
    fn new(db: &'a Db, row: &'a EpisodeRow, disclosure: Disclosure) -> Result<Self> {
        let seal = row.final_seal()?;
        let loaded = Loaded::of(db, row)?;
        let episode = &loaded.episode;
        let entry_hashes = entry_hashes(row.episode_id, &episode.entries)?;
        let leaves = sha3_batch(&episode.segments, Segment::preimage);
        Ok(Self {
            entry_tree: ContextTree::new(&entry_hashes),
            spine: Tree::new(&leaves).ok_or_else(|| row.not_as_sealed())?,
            entries: episode.entries.iter().map(|entry| entry.entry_id).zip(0..).collect(),
            segments: episode.segments.iter().map(|segment| segment.node_id).zip(0..).collect(),
            messages: loaded.messages.iter().map(|message| message.node_id).zip(0..).collect(),
            db,
            row,
            seal,
            disclosure,
            loaded,
            entry_hashes,
            leaves,
        })
    }

    /// The proof of one turn. Its tombstone, if it has one, is added to `codicils`.
    fn turn(&self, id: Uuid, codicils: &mut Vec<Codicil>) -> Result<TurnProof> {
        let Some(&index) = self.entries.get(&id) else {
            return Ok(TurnProof::Message(Box::new(self.message(id, codicils)?)));
        };
        let hash = self.entry_hashes[index];
        let kept = self.loaded.kept[index];
        let inclusion = self.entry_tree.inclusion(hash).ok_or_else(misfit)?;
        let mut proof = EntryProof::new(
            self.seal.clone(),
            self.loaded.episode.entries[index].clone(),
            inclusion,
        );
        if proof.entry.is_erased() {
            let place = ctxseal_db::Place { episode: self.row.key, position: index as u64 };
            let tombstone = ErasureRow::get(self.db, Track::Entries, place)?.of_entry(
                self.row.episode_id,
                id,
                hash,
            );
            codicils.push(tombstone.codicil());
            proof.tombstone = Some(tombstone.into());
        }
        if self.disclosure >= Disclosure::Salt {
            proof.salt = kept.salt(self.db)?;
        }
        if self.disclosure >= Disclosure::Content {
            proof.content = self.content(kept)?;
            kept.describe(self.db, &mut proof.entry)?;
        }
        Ok(TurnProof::Entry(Box::new(proof)))
    }

    fn message(&self, id: Uuid, codicils: &mut Vec<Codicil>) -> Result<MessageProof> {
        let (&index, &message) =
            self.segments.get(&id).zip(self.messages.get(&id)).ok_or_else(misfit)?;
        let node = &self.loaded.messages[message];
        let segment = &self.loaded.episode.segments[index..=index];
        let mut proof = MessageProof::new(self.row.episode_id, self.seal.clone(), segment, id)
            .ok_or_else(misfit)?;
        let Path { leaf_index, leaf_count, siblings } =
            self.spine.path(index).ok_or_else(misfit)?;
        let leaf_hash = self.leaves[index].into();
        proof.proof = InclusionProof {
            leaf_index,
            leaf_count,
            leaf_hash,
            siblings,
            spine_root: self.seal.spine_root,
        };
        proof.message = Some(node.message()?);
        if node.erased {
            let tombstone = ErasureRow::get(self.db, Track::Segments, node.place)?
                .of_message(self.row.episode_id, node);
            codicils.push(tombstone.codicil());
            proof.tombstone = Some(tombstone);
        }
        if self.disclosure >= Disclosure::Salt {
            proof.salt = node.kept().salt(self.db)?;
        }
        if self.disclosure >= Disclosure::Content {
            proof.content = self.content(node.kept())?;
        }
        Ok(proof)
    }

    fn content(&self, kept: Kept) -> Result<Option<Vec<u8>>> {
        kept.content().map(|content| content.bytes(self.db)).transpose()
    }
}
