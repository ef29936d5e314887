//! The `context` member of a message proof: every turn that the reply had before it, and no other.

use serde::{Deserialize, Serialize};

use crate::{
    EntryProof, Findings, Member, MessageProof, Place, PlaceHash, Reply, Role, Run, Violation,
};

/// One run of a context, turn by turn.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProvenRun {
    /// The hash of the place before its first, which discloses nothing of that place.
    pub after: Option<PlaceHash>,
    /// Its turns.
    pub turns: Vec<ProvenTurn>,
}

/// A turn in its place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProvenTurn {
    /// How it stood in the context.
    pub place: Place,
    /// The turn, under the reply's seal, with no witnesses or log of its own.
    pub turn: TurnProof,
}

/// The proof of an entry or of a message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TurnProof {
    /// Something given.
    Entry(Box<EntryProof>),
    /// An earlier reply.
    Message(Box<MessageProof>),
}

impl Place {
    /// Whether a reader can tell that a text was *not* sent in this place: they have the turn's content, and the
    /// provider neither held nor fetched it. A context shows absence if each of its places does.
    pub fn shows_absence(&self, has_content: bool) -> bool {
        has_content && !self.held_by_provider && self.role != Role::Provider
    }
}

impl ProvenTurn {
    /// The whole turn's bytes, if they are disclosed. See also [`Place::parts`].
    pub fn content(&self) -> Option<&[u8]> {
        match &self.turn {
            TurnProof::Entry(proof) => proof.content.as_deref(),
            TurnProof::Message(proof) => proof.content.as_deref(),
        }
    }

    /// Whether the turn is the one that the place names, and was on record before `reply`.
    fn fits(&self, reply: &MessageProof) -> bool {
        let Place { turn_id, role, parts, .. } = &self.place;
        let index = reply.segment.sequence_index;
        match &self.turn {
            TurnProof::Entry(proof) => {
                let entry = &proof.entry;
                let is_bare = proof.authored_by.is_none()
                    && proof.witnesses.is_empty()
                    && proof.log.is_none();
                is_bare
                    && (proof.episode_id, &proof.seal) == (reply.episode_id, &reply.seal)
                    && (entry.entry_id, entry.side.role) == (*turn_id, Some(*role))
                    && entry.provided_before_sequence_index.is_some_and(|before| before <= index)
                    && *role != Role::Assistant
                    && parts.is_none()
            }
            TurnProof::Message(proof) => {
                let is_bare = proof.authored_by.is_none()
                    && proof.witnesses.is_empty()
                    && proof.log.is_none();
                let has_parts = match (parts, &proof.content) {
                    (Some(parts), Some(text)) => Reply::select(text, parts).is_some(),
                    _ => true,
                };
                is_bare
                    && (proof.episode_id, &proof.seal) == (reply.episode_id, &reply.seal)
                    && proof.segment.node_id == *turn_id
                    && proof.segment.sequence_index < index
                    && proof.context.is_none()
                    && *role == Role::Assistant
                    && has_parts
            }
        }
    }
}

impl MessageProof {
    /// The turns of its context, in order. There are none without that member.
    pub fn context_turns(&self) -> impl Iterator<Item = &ProvenTurn> {
        self.context.iter().flatten().flat_map(|run| &run.turns)
    }

    /// Whether an intact proof shows that a text was *not* sent to the model: every turn is disclosed,
    /// and none is a gap, erased or the provider's.
    pub fn shows_absence(&self) -> bool {
        let is_shown = |turn: &ProvenTurn| turn.place.shows_absence(turn.content().is_some());
        self.context.is_some() && self.context_turns().all(is_shown)
    }

    pub(crate) fn check_context(&self, runs: &[ProvenRun], findings: &mut Findings) {
        let Some(call) = self.message.as_ref().and_then(|message| message.call()) else {
            return findings.fail(Violation::Unexpected("context"));
        };
        let wrong = Violation::WrongContext(self.segment.node_id);
        if runs.len() != call.context.len() {
            return findings.fail(wrong);
        }
        for (proven, &sealed) in runs.iter().zip(&call.context) {
            let mut last = proven.after;
            for turn in &proven.turns {
                last = Some(turn.place.hash(last));
            }
            let run = last.map(|last| Run { last, length: proven.turns.len() as u64 });
            if run != Some(sealed) || !proven.turns.iter().all(|turn| turn.fits(self)) {
                return findings.fail(wrong);
            }
            findings.compare(Member::PlaceHash, last, sealed.last);
        }
        for turn in self.context_turns() {
            let nested = match &turn.turn {
                TurnProof::Entry(proof) => proof.check(),
                TurnProof::Message(proof) => proof.check(),
            };
            for violation in nested.violations() {
                findings.fail(violation.clone());
            }
        }
    }
}
