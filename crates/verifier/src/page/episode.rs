//! What a proof shows of one episode.

use std::collections::{HashMap, HashSet};

use astp_context::{
    EntryProof, MessageProof, Opening, Places, ProofOfRecord, Role, TurnProof,
    proof_of_record::SealRecord,
};
use astp_core::witness::Record;
use encoding::nfc;

use super::{
    content::as_text,
    context, json,
    placed::{Placed, Remark},
    turn::{Body, Turn, TurnKind},
    turn_order,
};
use crate::{contexts::Disclosed, order::Ties, proof_of_record::replies_without_context};

/// A shorter text may be the same as another agent's by chance.
const TELLING_LENGTH: usize = 16;

pub(super) struct Episode<'a> {
    pub id: String,
    /// What the document says of it, outside every hash.
    pub notes: Vec<(&'static str, &'a str)>,
    pub seal: SealRecord,
    pub extent: Extent,
    pub turns: Vec<Placed<'a>>,
    pub places: Places,
    /// How many working notes and signals the document has only as hashes.
    pub unlisted: usize,
    pub has_unknown_contexts: bool,
    pub witnesses: Vec<&'a Record>,
}

/// How much of the episode a document has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    Entry,
    Reply,
    /// A reply after all that it had before it.
    Context {
        shows_absence: bool,
    },
    SealOnly,
}

impl<'a> Episode<'a> {
    fn new(
        id: impl ToString,
        seal: SealRecord,
        author: &'a Option<String>,
        witnesses: &'a [Record],
    ) -> Self {
        let mut witnesses = Vec::from_iter(witnesses);
        let identity = |record: &&Record| {
            (record.claim.witnessed_at, record.commitment_hash, record.public_key_fingerprint)
        };
        witnesses.sort_by_key(identity);
        witnesses.dedup_by_key(|record| identity(record));
        Self {
            id: id.to_string(),
            notes: Vec::from_iter(author.as_deref().map(|author| ("Author", author))),
            seal,
            extent: Extent::SealOnly,
            turns: Vec::new(),
            places: Places::default(),
            unlisted: 0,
            has_unknown_contexts: false,
            witnesses,
        }
    }

    /// An intact proof, whose turns are numbered from `first`.
    pub(super) fn of_record(
        proof: &'a ProofOfRecord,
        openings: &'a [Opening],
        first: usize,
        ties: Ties,
    ) -> Self {
        let id = &proof.episode_id;
        let mut episode = Self::new(id, proof.seal.clone(), &proof.authored_by, &proof.witnesses);
        for (name, text) in [("Title", &proof.title), ("Notes", &proof.notes)] {
            if let Some(text) = text {
                episode.notes.push((name, text));
            }
        }
        if proof.stored.is_none() {
            return episode;
        }

        let places = Places::new(&proof.places).unwrap_or_default();
        let in_a_context =
            HashSet::<_>::from_iter((0..places.count()).map(|index| places.place(index).turn_id));
        let mut turns = turn_order::turns(proof, openings, &places, ties);
        for (number, placed) in (first..).zip(&mut turns) {
            placed.turn.number = number;
            placed.role_is_sealed = placed.turn.id.is_some_and(|id| in_a_context.contains(&id));
            placed.settle_role();
        }
        mark_filled_gaps(proof, &mut turns);
        mark_words_of_other_agents(&mut turns);
        context::describe(&mut turns, &proof.messages, &places, &Disclosed::new(&places, openings));
        Self {
            extent: Extent::Whole,
            turns,
            places,
            unlisted: proof.unlisted_asides(),
            has_unknown_contexts: replies_without_context(proof) > 0,
            ..episode
        }
    }

    pub(super) fn of_entry(proof: &'a EntryProof) -> Self {
        let seal = proof.seal.clone().into();
        let episode = Self::new(proof.episode_id, seal, &proof.authored_by, &proof.witnesses);
        let mut placed = Placed::from(entry_turn(proof));
        placed.settle_role();
        Self { extent: Extent::Entry, turns: vec![placed], ..episode }
    }

    pub(super) fn of_message(proof: &'a MessageProof) -> Self {
        let mut turns = Vec::new();
        for (number, proven) in (1..).zip(proof.context_turns()) {
            let mut placed = Placed::from(match &proven.turn {
                TurnProof::Entry(proof) => entry_turn(proof),
                TurnProof::Message(proof) => message_turn(proof),
            });
            placed.turn.number = number;
            placed.turn.parts = proven.place.parts.as_deref();
            placed.role_is_sealed = true;
            if proven.place.held_by_provider {
                placed.remarks.push(Remark::HeldByProvider);
            }
            turns.push(placed);
        }
        let mut reply = message_turn(proof);
        let mut extent = Extent::Reply;
        if proof.context.is_some() {
            reply.number = turns.len() + 1;
            extent = Extent::Context { shows_absence: proof.shows_absence() };
        }
        let has_unknown_contexts = reply.call.is_none();
        turns.push(reply.into());
        let seal = proof.seal.clone().into();
        let episode = Self::new(proof.episode_id, seal, &proof.authored_by, &proof.witnesses);
        Self { extent, turns, has_unknown_contexts, ..episode }
    }

    /// The short name that a receipt has for it too.
    pub(super) fn reference(&self) -> String {
        self.id.parse().map_or_else(|_| format!("{:.8}", self.id), astp_context::reference)
    }
}

fn entry_turn(proof: &EntryProof) -> Turn<'_> {
    let erasure = proof.tombstone.clone().map(|hashed| hashed.tombstone.into());
    Turn::of_entry(0, &proof.entry, Body::of_entry(&proof.entry, proof.content.as_deref(), erasure))
}

fn message_turn(proof: &MessageProof) -> Turn<'_> {
    let body = Body::of_message(proof.content.as_deref(), proof.tombstone.clone().map(Into::into));
    let Some(message) = &proof.message else {
        let body = proof.content.as_deref().map_or(Body::NotKept, Body::Shown);
        return Turn { id: Some(proof.segment.node_id), ..Turn::new(0, TurnKind::Reply, "", body) };
    };
    Turn::of_message(TurnKind::Reply, message, body)
}

fn mark_filled_gaps(proof: &ProofOfRecord, turns: &mut [Placed]) {
    let positions: HashMap<_, _> =
        turns.iter().enumerate().map(|(position, placed)| (placed.turn.id, position)).collect();
    let mut pairs = Vec::new();
    for entry in proof.sealed_entries().iter().filter(|entry| entry.resolves.is_some()) {
        pairs.extend(positions.get(&Some(entry.entry_id)).zip(positions.get(&entry.resolves)));
    }
    pairs.sort_unstable();
    for (&filler, &gap) in pairs {
        let fills = Remark::Fills(turns[gap].turn.number);
        let filled_by = Remark::FilledBy(turns[filler].turn.number);
        if !matches!(turns[filler].turn.body, Body::Gap) {
            turns[filler].remarks.push(fills);
            turns[gap].remarks.push(filled_by);
        }
    }
}

/// Finds each text in the user's role that another agent wrote, as when one instructs its subagent.
fn mark_words_of_other_agents(turns: &mut [Placed]) {
    let mut written = HashMap::new();
    for placed in turns {
        let turn = &placed.turn;
        let Some(text) = turn.bytes().and_then(as_text) else { continue };
        if turn.kind == TurnKind::Reply {
            for words in
                json::strings(text).into_iter().filter(|words| words.len() >= TELLING_LENGTH)
            {
                written.entry(words).or_insert((turn.agent, turn.number));
            }
        } else if turn.role == Some(Role::User)
            && let Some(&(author, number)) = written.get(text)
            && nfc(author) != nfc(turn.agent)
        {
            placed.remarks.push(Remark::WordsOf(author, number));
        }
    }
}
