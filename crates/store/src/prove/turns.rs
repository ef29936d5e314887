//! The proof of one turn, and of a reply with its whole context.

use std::collections::HashMap;

use astp_context::{
    Codicil, EntryProof, MessageProof, ProvenRun, ProvenTurn, Salt, Seal, TurnProof, Uuid,
};
use ctxseal_db::{Db, EntryRow, EpisodeRow, ErasureRow, Kept, NodeRow, Track};

use super::{intact, trees::Paths};
use crate::{
    Error, Kind, Result, Store,
    calls::{
        context::{Calls, call_of},
        journal::misfit,
    },
    read::{entry::Binder, ids::Located},
};

/// What a proof discloses beyond the sealed fields of its entry or message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Disclosure {
    /// Nothing.
    Commitment,
    /// The salt, for an auditor who holds the content already.
    Salt,
    /// The salt, the content, and an entry's `source_ref` and title.
    Content,
}

impl Store {
    /// The proof of one entry of a sealed episode.
    pub fn prove(&self, entry_id: Uuid, disclosure: Disclosure) -> Result<EntryProof> {
        self.proving(|db, paths| {
            let row = db.find_entry(entry_id)?.ok_or_else(|| Kind::Entry.not_found(entry_id))?;
            let episode = EpisodeRow::at(db, row.place.episode)?;
            let mut prover = Prover::new(db, Binder::new(db, &episode), paths, disclosure)?;
            let mut proof = prover.entry(&row)?;
            require_salt(entry_id, row.erased, disclosure)?;
            if disclosure == Disclosure::Content {
                row.kept().retained(&proof.entry)?;
            }
            proof.witnesses = db.witnesses(episode.episode_id)?;
            proof.authored_by = Some(episode.authored_by.to_string());
            intact(&proof.check())?;
            proof.log = self.logged(&episode, &prover.codicils)?;
            Ok(proof)
        })
    }

    /// The proof of one message of a sealed episode, or of a plain segment, which has no salt.
    pub fn prove_message(&self, message_id: Uuid, disclosure: Disclosure) -> Result<MessageProof> {
        self.proving(|db, paths| {
            let row =
                db.find_node(message_id)?.ok_or_else(|| Kind::Message.not_found(message_id))?;
            let episode = EpisodeRow::at(db, row.place.episode)?;
            let mut prover = Prover::new(db, Binder::new(db, &episode), paths, disclosure)?;
            let proof = prover.message(&row)?;
            require_salt(message_id, row.erased, disclosure)?;
            if disclosure == Disclosure::Content {
                row.retained()?;
            }
            self.finish(proof, prover)
        })
    }

    /// The proof of a reply and of every turn that the model had before it, and of no other turn.
    /// `disclosure` applies to each turn as far as the store still has it.
    pub fn prove_context(&self, reply_id: Uuid, disclosure: Disclosure) -> Result<MessageProof> {
        self.proving(|db, paths| {
            let (episode, call) = call_of(db, reply_id)?;
            let mut prover = Prover::new(db, Binder::for_all(db, &episode)?, paths, disclosure)?;
            let rows = Located::all(db, episode.key)?;
            let rows = HashMap::<_, _>::from_iter(rows.iter().map(|row| (row.id(), row)));
            let places = Calls::of(db, &episode)?.places;
            let mut runs = Vec::new();
            for &run in &call.context {
                let indices = places.indices(&[run]).ok_or_else(misfit)?;
                let mut turns = Vec::new();
                for &index in &indices {
                    let place = places.place(index).clone();
                    let turn = match rows.get(&place.turn_id).ok_or_else(misfit)? {
                        Located::Entry(row) => TurnProof::Entry(prover.entry(row)?.into()),
                        Located::Node(row) => TurnProof::Message(prover.message(row)?.into()),
                    };
                    turns.push(ProvenTurn { turn, place });
                }
                let after = places.previous(indices[0]).map(|before| places.hash(before));
                runs.push(ProvenRun { after, turns });
            }
            let Some(Located::Node(reply)) = rows.get(&reply_id) else { return Err(misfit()) };
            let mut proof = prover.message(reply)?;
            proof.context = Some(runs);
            self.finish(proof, prover)
        })
    }

    /// Adds what the outermost proof says of its episode.
    fn finish(&self, mut proof: MessageProof, mut prover: Prover) -> Result<MessageProof> {
        let episode = prover.binder.episode;
        proof.witnesses = self.db.witnesses(episode.episode_id)?;
        proof.authored_by = Some(episode.authored_by.to_string());
        intact(&proof.check())?;
        // A reply may be in a context twice, in different parts.
        prover.codicils.sort_by_key(|codicil| codicil.codicil_id);
        prover.codicils.dedup_by_key(|codicil| codicil.codicil_id);
        proof.log = self.logged(episode, &prover.codicils)?;
        Ok(proof)
    }
}

fn require_salt(id: Uuid, is_erased: bool, disclosure: Disclosure) -> Result<()> {
    if is_erased && disclosure >= Disclosure::Salt {
        return Err(Error::NoContent(id, "was erased, and its salt with it"));
    }
    Ok(())
}

/// Proves turns of one sealed episode, and discloses as much of each as is asked for and still there.
struct Prover<'a> {
    db: &'a Db,
    binder: Binder<'a>,
    paths: &'a mut Paths,
    seal: Seal,
    disclosure: Disclosure,
    /// The tombstones of the turns so far.
    codicils: Vec<Codicil>,
}

impl<'a> Prover<'a> {
    fn new(
        db: &'a Db,
        binder: Binder<'a>,
        paths: &'a mut Paths,
        disclosure: Disclosure,
    ) -> Result<Self> {
        let seal = binder.episode.final_seal()?;
        Ok(Self { db, binder, paths, seal, disclosure, codicils: Vec::new() })
    }

    fn entry(&mut self, row: &EntryRow) -> Result<EntryProof> {
        let episode = self.binder.episode;
        let hash = self.binder.hash(row)?;
        let inclusion = self.paths.of_entry(self.db, episode, &self.seal, hash)?;
        let mut proof = EntryProof::new(self.seal.clone(), self.binder.entry(row)?, inclusion);
        proof.resolves_entry_hash = self.binder.resolved(row)?;
        if row.erased {
            let erasure = ErasureRow::get(self.db, Track::Entries, row.place)?;
            let tombstone = erasure.of_entry(episode.episode_id, row.entry_id, hash);
            self.codicils.push(tombstone.codicil());
            proof.tombstone = Some(tombstone.into());
        }
        proof.salt = self.salt(row.kept())?;
        proof.content = self.content(row.kept())?;
        if self.disclosure == Disclosure::Content {
            row.kept().describe(self.db, &mut proof.entry)?;
        }
        Ok(proof)
    }

    fn message(&mut self, row: &NodeRow) -> Result<MessageProof> {
        let episode = self.binder.episode;
        let leaf = if row.signal { Vec::new() } else { episode.spine(std::slice::from_ref(row)) };
        let mut proof =
            MessageProof::new(episode.episode_id, self.seal.clone(), &leaf, row.node_id)
                .ok_or(Error::NotInSpine(row.node_id))?;
        proof.proof = self.paths.of_segment(self.db, episode, &self.seal, &leaf[0])?;
        proof.message = row.text_hash.map(|_| row.message()).transpose()?;
        if row.erased {
            let erasure = ErasureRow::get(self.db, Track::Segments, row.place)?;
            let tombstone = erasure.of_message(episode.episode_id, row);
            self.codicils.push(tombstone.codicil());
            proof.tombstone = Some(tombstone);
        }
        proof.salt = self.salt(row.kept())?;
        proof.content = self.content(row.kept())?;
        Ok(proof)
    }

    fn salt(&self, kept: Kept) -> Result<Option<Salt>> {
        if self.disclosure >= Disclosure::Salt { kept.salt(self.db) } else { Ok(None) }
    }

    fn content(&self, kept: Kept) -> Result<Option<Vec<u8>>> {
        let content = kept.content().filter(|_| self.disclosure == Disclosure::Content);
        content.map(|content| content.bytes(self.db)).transpose()
    }
}
