//! What a proof shows of an episode: its turns, in an order that does not depend on the file.

use std::collections::{BTreeMap, HashMap, HashSet};

use astp_context::{
    EntryProof, Episode, Message, MessageProof, Opening, ProofOfRecord, Transcript,
    proof_of_record::{SealRecord, Stored},
};
use astp_core::witness::Record;
use encoding::{Timestamp, Uuid, sha3};

use super::turn::{Body, Erasure, Turn};
use crate::{
    Step, Verdict, document::Episodic, entry_proof, episode::meaning, message_proof, order::Inputs,
    verdict::count,
};

/// How many characters of a conversation stand in the list of them.
const OPENING_LENGTH: usize = 100;

pub(super) struct Conversation<'a> {
    pub id: String,
    /// What the document says of it, outside every hash.
    pub labels: Vec<(&'static str, &'a str)>,
    pub seal: SealRecord,
    pub extent: Extent,
    pub turns: Vec<Turn<'a>>,
    /// How many working notes and signals the document has only as hashes.
    unlisted: usize,
    pub witnesses: Vec<&'a Record>,
    /// The hashes from the one turn that is shown up to the root.
    pub path: Vec<Step>,
}

/// How much of the episode a document has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    Entry,
    /// With its sequence index.
    Segment(u64),
    SealOnly,
}

impl Episodic {
    pub(super) fn conversations(&self) -> Vec<Conversation<'_>> {
        match self {
            Self::Record(proof) => vec![Conversation::of_record(proof, &[])],
            Self::Entry(proof) => vec![Conversation::of_entry(proof)],
            Self::Message(proof) => vec![Conversation::of_message(proof)],
            Self::Receipt(_) => Vec::new(),
            Self::Evidence(evidence) => {
                evidence.episodes.iter().map(Conversation::of_transcript).collect()
            }
        }
    }
}

impl<'a> Conversation<'a> {
    fn new(
        id: impl ToString,
        seal: SealRecord,
        author: &'a Option<String>,
        witnesses: &'a [Record],
    ) -> Self {
        let mut witnesses = Vec::from_iter(witnesses);
        let identity = |own: &&Record| {
            (own.claim.witnessed_at, own.commitment_hash, own.public_key_fingerprint)
        };
        witnesses.sort_by_key(identity);
        witnesses.dedup_by_key(|own| identity(own));
        Self {
            id: id.to_string(),
            labels: Vec::from_iter(author.as_deref().map(|author| ("Author", author))),
            seal,
            extent: Extent::SealOnly,
            turns: Vec::new(),
            unlisted: 0,
            witnesses,
            path: Vec::new(),
        }
    }

    pub(super) fn of_transcript(transcript: &'a Transcript) -> Self {
        let mut own = Self::of_record(&transcript.record, &transcript.openings);
        let withheld = own.turns.iter_mut().filter(|turn| matches!(turn.body, Body::Withheld));
        withheld.for_each(Turn::doubt_origin);
        own
    }

    fn of_record(proof: &'a ProofOfRecord, openings: &'a [Opening]) -> Self {
        let mut own =
            Self::new(&proof.episode_id, proof.seal.clone(), &proof.authored_by, &proof.witnesses);
        own.labels.extend(proof.title.as_deref().map(|title| ("Title", title)));
        own.labels.extend(proof.notes.as_deref().map(|notes| ("Notes", notes)));
        let Some(stored) = &proof.stored else { return own };
        let listed = HashSet::<_>::from_iter(proof.messages.iter().map(|message| message.hash().0));
        let in_sets = stored.signal_content_hashes.iter().chain(&stored.excluded_content_hashes);
        // The oldest seals bind no set.
        let in_sets =
            HashSet::from_iter(in_sets.filter(|_| proof.seal.episode_root_hash.is_some()).copied());
        let unlisted = in_sets.difference(&listed).count();
        Self { extent: Extent::Whole, turns: turns(proof, stored, openings), unlisted, ..own }
    }

    fn of_entry(proof: &'a EntryProof) -> Self {
        let erasure = proof.tombstone.clone().map(|hashed| hashed.tombstone.into());
        let turn =
            Turn { fills: None, ..Turn::of_entry(&proof.entry, proof.content.as_deref(), erasure) };
        let own = Self::new(
            proof.episode_id,
            proof.seal.clone().into(),
            &proof.authored_by,
            &proof.witnesses,
        );
        let path = steps(|verdict| entry_proof::explain(proof, &proof.check(), verdict));
        Self { extent: Extent::Entry, turns: vec![turn], path, ..own }
    }

    fn of_message(proof: &'a MessageProof) -> Self {
        let (content, erasure) =
            (proof.content.as_deref(), proof.tombstone.clone().map(Into::into));
        let turn = match &proof.message {
            Some(message) => Turn::of_message(message, content, erasure),
            None => Turn::plain(Some(proof.segment.node_id), None, content),
        };
        let own = Self::new(
            proof.episode_id,
            proof.seal.clone().into(),
            &proof.authored_by,
            &proof.witnesses,
        );
        let path = steps(|verdict| message_proof::explain(proof, &proof.check(), verdict));
        Self {
            extent: Extent::Segment(proof.segment.sequence_index),
            turns: vec![turn],
            path,
            ..own
        }
    }

    /// The earliest time of any turn.
    pub(super) fn began(&self) -> Option<Timestamp> {
        self.turns.iter().filter_map(|turn| Some(turn.time?.1)).min()
    }

    /// The start of the first text from outside that is shown, by which to tell it from the others.
    pub(super) fn opening_words(&self) -> Option<String> {
        let mut from_outside = self.turns.iter().filter(|turn| turn.class == "outside");
        let text = from_outside.find_map(|turn| match &turn.body {
            Body::Shown(content) => Some(content.blocks.first()?.text.trim()),
            _ => None,
        })?;
        let words = String::from_iter(text.chars().take(OPENING_LENGTH));
        Some(if words.len() < text.len() { words + "…" } else { words })
    }

    pub(super) fn length(&self) -> String {
        count(self.turns.len(), "turn", "turns")
    }

    /// Whether each input has to say whom it went to.
    pub(super) fn has_several_agents(&self) -> bool {
        let mut agents = self.turns.iter().filter_map(|turn| turn.agent.as_ref());
        agents.next().is_some_and(|first| agents.any(|other| other != first))
    }

    /// How much of the episode is here, and how complete it claims to be.
    pub(super) fn summary(&self) -> String {
        let shown = self.turns.iter().filter(|turn| matches!(turn.body, Body::Shown(_))).count();
        let gaps = self.turns.iter().filter(|turn| matches!(turn.body, Body::Gap(_))).count();
        let erased = self.turns.iter().filter(|turn| matches!(turn.body, Body::Erased(_))).count();
        let left_out = match self.turns.len() - shown - gaps - erased {
            0 => String::new(),
            turns => format!(" {turns} left out of this file,"),
        };
        let mut summary = match self.extent {
            Extent::Whole => format!(
                "{}: {shown} shown,{left_out} {gaps} not captured, {erased} erased†.",
                self.length()
            ),
            Extent::Entry => "The other turns are not in this file.".into(),
            Extent::Segment(index) => format!(
                "It is number {} of what the agents wrote. The other turns are not in this file.",
                index.saturating_add(1)
            ),
            Extent::SealOnly => "This file holds only the seal, and none of the turns.".into(),
        };
        if let Some(meaning) = self.seal.capture_posture.map(meaning) {
            // Only a document that recomputes the manifest binds the posture.
            let mark =
                if matches!(self.extent, Extent::Whole | Extent::Entry) { "" } else { "†" };
            summary += &format!(" Completeness{mark}: {meaning}.");
        }
        if self.unlisted > 0 {
            let unlisted =
                count(self.unlisted, "working note or signal", "working notes or signals");
            summary += &format!(" Of {unlisted}, only a fingerprint is here.");
        }
        summary
    }
}

fn steps(explain: impl FnOnce(&mut Verdict)) -> Vec<Step> {
    let mut verdict = Verdict::new(true);
    explain(&mut verdict);
    verdict.explanation().to_vec()
}

/// What stands between two segments of the spine, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// With the working notes among them.
    Inputs,
    Segment,
    Signals,
}

fn turns<'a>(
    proof: &'a ProofOfRecord,
    stored: &'a Stored,
    openings: &'a [Opening],
) -> Vec<Turn<'a>> {
    let contents: HashMap<_, _> = openings.iter().map(|own| (own.id, &*own.content)).collect();
    let mut erasures = erasures(proof);
    let spine: BTreeMap<_, _> =
        stored.segments.iter().filter_map(|own| Some((own.position()?, own))).collect();
    // Each turn goes before the next segment of the spine, or at the end.
    let place = |index: Option<u64>| {
        index.and_then(|index| spine.range(index..).next()).map_or(u64::MAX, |(index, _)| *index)
    };
    let mut placed = BTreeMap::<_, Vec<Turn>>::new();

    let mut recipients = HashMap::new();
    let entries = proof.sealed_entries();
    let outlines = Vec::from_iter(entries.iter().map(astp_context::Entry::outline));
    for run in Inputs::of(&outlines, &proof.messages).iter().flat_map(Inputs::runs) {
        let run = Vec::from_iter(run.iter().map(|&position| &entries[position]));
        let before = run[0].provided_before_sequence_index;
        recipients.insert(before, &*run[0].provided_to);
        let turns = placed.entry((place(before), Slot::Inputs)).or_default();
        for (number, entry) in run.iter().enumerate() {
            let id = &entry.entry_id;
            let turn = Turn::of_entry(entry, contents.get(id).copied(), erasures.remove(id));
            turns.push(Turn { unordered: if number == 0 { run.len() } else { 0 }, ..turn });
        }
    }

    let mut notes = HashMap::<_, Vec<Turn>>::new();
    let mut messages = Vec::from_iter(&proof.messages);
    messages.sort_by_key(|own| (own.sequence_index, own.written_at, own.message_id));
    for message @ Message { message_id: id, sequence_index: index, .. } in messages {
        let turn = Turn::of_message(message, contents.get(id).copied(), erasures.remove(id));
        let (label, turns) = match index {
            Some(index) if spine.contains_key(index) => {
                ("Agent", placed.entry((*index, Slot::Segment)).or_default())
            }
            Some(_) => ("Agent's working note", notes.entry(place(*index)).or_default()),
            None => (
                "Signal, with no sealed place",
                placed.entry((u64::MAX, Slot::Signals)).or_default(),
            ),
        };
        turns.push(Turn { label: label.into(), ..turn });
    }
    for (place, notes) in notes {
        let inputs = placed.entry((place, Slot::Inputs)).or_default();
        *inputs = by_time(std::mem::take(inputs), notes);
    }

    let closing = sha3(Episode::CLOSING_SEGMENT);
    for (&index, segment) in spine.iter().filter(|(_, own)| own.content_hash != closing) {
        let id = segment.node_id().filter(|_| proof.seal.spine_algorithm_version >= 2);
        let plain = || vec![Turn::plain(id, recipients.get(&Some(index)).copied(), None)];
        placed.entry((index, Slot::Segment)).or_insert_with(plain);
    }

    let mut turns = Vec::from_iter(placed.into_values().flatten());
    mark_filled_gaps(&mut turns);
    turns
}

/// Each list keeps its order. A note binds no inputs, so only its time can put it before one.
fn by_time<'a>(inputs: Vec<Turn<'a>>, mut notes: Vec<Turn<'a>>) -> Vec<Turn<'a>> {
    let time = |turn: &Turn| turn.time.map(|(_, at)| at);
    let times = HashSet::<_>::from_iter(inputs.iter().map(time));
    for note in notes.iter_mut().filter(|note| times.contains(&time(note))) {
        note.label += ", in no sealed order with the inputs of the same time";
    }
    let (mut turns, mut notes) = (Vec::new(), notes.into_iter().peekable());
    for input in inputs {
        turns.extend(std::iter::from_fn(|| notes.next_if(|note| time(note) < time(&input))));
        turns.push(input);
    }
    turns.extend(notes);
    turns
}

fn erasures(proof: &ProofOfRecord) -> HashMap<Uuid, Erasure> {
    let of_entries = proof.codicils.iter().flatten().filter_map(|codicil| codicil.tombstone());
    let of_messages = proof.message_tombstones().map(|own| (own.message_id, own.into()));
    of_entries.map(|own| (own.entry_id, own.into())).chain(of_messages).collect()
}

fn mark_filled_gaps(turns: &mut [Turn]) {
    let captured = turns.iter().filter(|turn| !matches!(turn.body, Body::Gap(_)));
    let fillers: HashMap<_, _> =
        captured.filter_map(|turn| Some((Some(turn.fills?), turn.id?))).collect();
    for turn in turns {
        if let Body::Gap(filler) = &mut turn.body {
            *filler = fillers.get(&turn.id).copied();
        }
    }
}
