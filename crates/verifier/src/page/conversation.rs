//! Episodes that continue one another, read as one conversation.

use std::collections::{HashMap, HashSet};

use astp_context::{Message, ProofOfRecord, Role, SealedCall, Transcript};
use encoding::{Timestamp, Uuid, nfc};

use super::{
    context::Numbered,
    episode::{Episode, Extent},
    placed::{Links, Placed, Remark, Stretch},
    turn::{Body, TurnKind},
};
use crate::{Evidence, episode::meaning, order::Ties, proof::Proof};

pub(super) struct Conversation<'a> {
    pub links: Links,
    /// At least one.
    pub episodes: Vec<Episode<'a>>,
}

/// The turns that are in one state, such as erased.
pub(super) struct Tally {
    pub state: &'static str,
    pub count: usize,
    pub stretches: Vec<Stretch>,
}

impl<'a> Conversation<'a> {
    /// Those of an intact proof.
    pub(super) fn all_in(proof: &'a Proof) -> Vec<Self> {
        let episode = match proof {
            Proof::Record(proof) => Episode::of_record(proof, &[], 1, Ties::ById),
            Proof::Entry(proof) => Episode::of_entry(proof),
            Proof::Message(proof) => Episode::of_message(proof),
            Proof::Receipt(_) => return Vec::new(),
            Proof::Evidence(evidence) => return Self::of_evidence(evidence),
        };
        vec![Self { links: Links(1), episodes: vec![episode] }]
    }

    pub(super) fn of_evidence(evidence: &'a Evidence) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        // For the last episode of each conversation so far: that conversation, and its record.
        let mut ends = HashMap::<Uuid, (usize, &ProofOfRecord)>::new();
        for Transcript { record, openings, .. } in &evidence.episodes {
            let id = record.episode_id.parse().unwrap_or_default();
            let earlier = evidence.continues.get(&id).and_then(|earlier| ends.remove(earlier));
            let index = earlier.map_or(all.len(), |(index, _)| index);
            if earlier.is_none() {
                all.push(Self { links: Links(index + 1), episodes: Vec::new() });
            }
            let episodes = &mut all[index].episodes;
            let first = episodes.iter().map(|episode| episode.turns.len()).sum::<usize>() + 1;
            let mut episode = Episode::of_record(record, openings, first, Ties::AsListed);
            if let (Some(earlier), Some((_, earlier_record))) = (episodes.last(), earlier) {
                mark_copies(earlier, &mut episode);
                mark_what_was_not_carried((earlier, earlier_record), (&mut episode, record));
            }
            episodes.push(episode);
            ends.insert(id, (index, record));
        }
        all
    }

    pub(super) fn turns(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.episodes.iter().flat_map(|episode| &episode.turns)
    }

    pub(super) fn extent(&self) -> Extent {
        self.episodes[0].extent
    }

    pub(super) fn references(&self) -> String {
        Vec::from_iter(self.episodes.iter().map(Episode::reference)).join(", ")
    }

    /// The earliest time of any turn.
    pub(super) fn began(&self) -> Option<Timestamp> {
        self.turns().filter_map(|placed| placed.turn.time).min()
    }

    /// The start of the first text from outside that is shown, by which to tell it from the others.
    pub(super) fn opening_words(&self) -> Option<String> {
        let mut from_outside = self.turns().filter(|placed| placed.turn.class() == "outside");
        from_outside.find_map(|placed| placed.turn.excerpt())
    }

    /// Whether each input has to say whom it went to.
    pub(super) fn has_several_agents(&self) -> bool {
        let agents = self.turns().map(|placed| nfc(placed.turn.agent));
        let mut agents = agents.filter(|agent| !agent.is_empty());
        agents.next().is_some_and(|first| agents.any(|other| other != first))
    }

    /// The turns that are not shown, by why not.
    pub(super) fn missing(&self) -> Vec<Tally> {
        let mut tallies = Vec::new();
        for body in [Body::Withheld, Body::NotKept, Body::Gap, Body::Erased(None)] {
            let state = body.in_words();
            let turns = self.turns().filter(|placed| placed.turn.body.in_words() == state);
            let numbers = Vec::from_iter(turns.map(|placed| placed.turn.number));
            let stretch = |run: &[usize]| Stretch {
                last: run[run.len() - 1],
                length: run.len(),
                ..Stretch::of(run[0], String::new())
            };
            let stretches =
                numbers.chunk_by(|left, right| left + 1 == *right).map(stretch).collect();
            if !numbers.is_empty() {
                tallies.push(Tally { state, count: numbers.len(), stretches });
            }
        }
        tallies
    }

    /// How complete the record claims to be. With several episodes, it is each different claim.
    pub(super) fn completeness(&self) -> Vec<&'static str> {
        let postures = self.episodes.iter().filter_map(|episode| episode.seal.capture_posture);
        let mut claims = Vec::from_iter(postures.map(meaning));
        claims.sort_unstable();
        claims.dedup();
        claims
    }

    pub(super) fn has_unknown_contexts(&self) -> bool {
        self.episodes.iter().any(|episode| episode.has_unknown_contexts)
    }

    pub(super) fn last_call(&self) -> Option<&'a SealedCall> {
        self.turns().filter_map(|placed| placed.turn.call).last()
    }

    pub(super) fn unlisted(&self) -> usize {
        self.episodes.iter().map(|episode| episode.unlisted).sum()
    }
}

/// A continuation opens with copies of the turns that it uses. Equal bytes show which those are.
fn mark_copies(earlier: &Episode, episode: &mut Episode) {
    let mut originals = HashMap::<_, Vec<usize>>::new();
    for placed in earlier.turns.iter().rev() {
        if let Some(bytes) = placed.turn.bytes() {
            originals.entry(bytes).or_default().push(placed.turn.number);
        }
    }
    let inputs =
        episode.turns.iter().take_while(|placed| placed.turn.kind != TurnKind::Reply).count();
    // The input that the first reply answers is new, even if it was said before.
    for placed in &mut episode.turns[..inputs.saturating_sub(1)] {
        let original = placed.turn.bytes().and_then(|bytes| originals.get_mut(bytes)?.pop());
        if let Some(number) = original {
            placed.remarks.push(Remark::CopyOf(number));
        }
    }
}

/// Says at a continuation's first call which inputs of its author's call before were no longer there.
fn mark_what_was_not_carried(
    (earlier, earlier_record): (&Episode, &ProofOfRecord),
    (episode, record): (&mut Episode, &ProofOfRecord),
) -> Option<()> {
    let is_a_call = |message: &&Message| message.call().is_some();
    let first =
        record.messages.iter().filter(is_a_call).min_by_key(|reply| reply.sequence_index)?;
    let by_its_author = earlier_record.messages.iter().filter(|reply| reply.author == first.author);
    let last = by_its_author.filter(is_a_call).max_by_key(|reply| reply.sequence_index)?;

    let mut carried = HashSet::new();
    for placed in context_of(episode, first)? {
        // A turn that is kept from the reader may be any of them.
        if matches!(placed.turn.body, Body::Withheld | Body::NotKept) {
            return None;
        }
        carried.insert(placed.turn.bytes());
    }
    let had = context_of(earlier, last)?.into_iter().map(|placed| &placed.turn);
    let inputs =
        had.filter(|turn| turn.kind != TurnKind::Reply && turn.role != Some(Role::HeldHistory));
    let left = inputs.filter(|turn| turn.bytes().is_some() && !carried.contains(&turn.bytes()));
    let left = Numbered::new(&earlier.turns).stretches(left.filter_map(|turn| turn.id));
    let reply = episode.turns.iter_mut().find(|placed| placed.turn.id == Some(first.message_id))?;
    if !left.is_empty() {
        reply.remarks.push(Remark::Left(left));
    }
    Some(())
}

fn context_of<'a, 'b>(episode: &'b Episode<'a>, reply: &Message) -> Option<Vec<&'b Placed<'a>>> {
    let places = episode.places.context(&reply.call()?.context)?;
    let ids = HashSet::<_>::from_iter(places.iter().map(|place| Some(place.turn_id)));
    Some(episode.turns.iter().filter(|placed| ids.contains(&placed.turn.id)).collect())
}
