//! What recording one call adds to its episode. Nothing here reads or writes the store.

use astp_context::{Outcome, Place, Role, SealedCall, Text, Timestamp, Uuid};
use ctxseal_db::random;

use super::{
    erased::replace_erased,
    fingerprint::{Hasher, TurnPrint},
    history::{History, Slot},
    journal::{Event, NotedCall, NotedTurn, Record, misfit},
    matching::{match_erased_gaps, match_parts},
    request::{Request, Sent, Source},
};
use crate::Result;

/// What is known of a call besides its request.
pub(super) struct Circumstances {
    /// Its agent, in NFC.
    pub agent: Text,
    /// When the age of its new turns starts, if not at the call's own times.
    pub aged_from: Option<Timestamp>,
    /// The pending call that it finishes.
    pub finishes: Option<usize>,
    /// How many of its parts are known to repeat an earlier request.
    pub sent_before: usize,
    /// Whether a hold asks for all of it, even what was erased before.
    pub is_held: bool,
    /// The keys of its identity.
    pub keys: Vec<Uuid>,
}

/// A journal record, with what is needed to write its turns.
pub(super) struct Plan<'a> {
    pub record: Record,
    pub prints: Vec<Option<TurnPrint>>,
    /// Where the bytes of each new entry are. The record adds the entries first, and then the replies.
    pub entries: Vec<Source<'a>>,
    /// How many turns of the context were on record.
    pub repeated: u64,
}

/// Plans a call, and adds the places of its context to `history`.
pub(super) fn plan_call<'a>(
    hasher: &Hasher,
    history: &mut History,
    mut request: Request<'a>,
    known: Circumstances,
) -> Result<Plan<'a>> {
    let call = request.call;
    let agent = history.agent(&known.agent);
    request.take_up_held(hasher, history);
    let question = request.question_start();
    let slots = slots_on_record(hasher, history, agent, &mut request, &known);

    let mut new = NewTurns { aged_from: known.aged_from, ..NewTurns::default() };
    new.carry_over(history, &slots);
    let carried = new.turns.len();
    let mut context = Vec::new();
    let mut asked = Vec::new();
    let mut last_answer = None;
    let mut repeated = 0;
    // A window may open with an echo, and then only the turn after that tells which reply it stands for.
    let opens = |sent: &&Sent| sent.role.is_setup() || sent.role == Role::Assistant;
    let opening_end = request.parts.iter().take_while(opens).count();
    let after_opening = slots[opening_end..].iter().flatten().next().map(|slot| slot.turn);
    for (index, (sent, &slot)) in request.parts.iter().zip(&slots).enumerate() {
        let turn_id = match slot.filter(|slot| slot.turn >= history.episode_start) {
            Some(slot) => {
                repeated += u64::from(extend_context(&mut context, history, slot, sent.is_held));
                history.turns[slot.turn].noted.id
            }
            None => {
                let original = slot.or(sent.recorded());
                let noted = new.entry(sent, call.started_at);
                match original {
                    Some(original) => noted.copy(&history.turns[original.turn].noted),
                    None if sent.role == Role::Assistant => {
                        let opens = index < opening_end;
                        noted.may_echo = last_answer
                            .or_else(|| history.reply_before(after_opening).filter(|_| opens));
                    }
                    // Only the reply that it was fetched for shows that a result is the provider's.
                    None if sent.role == Role::Provider => noted.role = Role::Tool,
                    None => {}
                }
                context.push(noted.place(sent.is_held));
                noted.id
            }
        };
        if index >= question {
            asked.push(turn_id);
        }
        last_answer = match (slot, sent.role) {
            (Some(slot), Role::Assistant) => Some(history.turns[slot.turn].noted.id),
            (Some(slot), _) => history.turns[slot.turn].answer,
            (None, Role::Assistant) => last_answer,
            (None, _) => None,
        };
    }
    for place in &mut context {
        let whole = history.turn_with_id(place.turn_id).map(|turn| history.turns[turn].noted.parts);
        place.parts.take_if(|parts| Some(parts.len()) == whole);
    }
    for sent in &request.fetched {
        context.push(new.entry(sent, call.started_at).place(false));
    }

    let written_at = call.ended_at.or(call.started_at);
    if call.replies.is_empty() && matches!(call.outcome, Outcome::Complete | Outcome::CutOff) {
        new.entry(&Sent::gap(hasher, Role::MissingReply), written_at);
    }
    for print in request.replies {
        new.turn(Role::Assistant, print, written_at);
    }

    let (runs, places) = history.places.runs(agent, &context).ok_or_else(misfit)?;
    let sealed = SealedCall {
        model: call.model.clone(),
        outcome: call.outcome,
        response_id: call.response_id.clone(),
        seen_by: call.seen_by,
        started_at: call.started_at,
        ended_at: call.ended_at,
        context: runs,
    };
    let noted = NotedCall {
        agent: known.agent,
        sealed,
        places: places.into_iter().map(Into::into).collect(),
        setup: request.setup,
        question: asked,
        keys: known.keys,
        finishes: known.finishes.map(|pending| history.calls[pending].tag),
    };
    let record = Record { carried, ..Record::new(new.turns, Event::Call(Box::new(noted))) };
    Ok(Plan { record, prints: new.prints, entries: new.entries, repeated })
}

/// The slot on record of each part. A part that must not be recorded again becomes a gap.
fn slots_on_record(
    hasher: &Hasher,
    history: &History,
    agent: usize,
    request: &mut Request,
    known: &Circumstances,
) -> Vec<Option<Slot>> {
    let pending = known.finishes.map(|pending| history.context_of(pending));
    if let Some(pending) = pending.filter(|slots| slots.len() == request.parts.len()) {
        let mut slots = Vec::new();
        for (sent, slot) in request.parts.iter_mut().zip(pending) {
            let print = history.print(slot);
            if print != Some(sent.print) {
                *sent = Sent { is_held: sent.is_held, ..Sent::gap(hasher, Role::ErasedHistory) };
            }
            slots.push((print == Some(sent.print)).then_some(slot));
        }
        return slots;
    }

    let mut slots = match_parts(history, agent, request);
    // An answer may add to the setup. The history is still the pending call's, and is not asked again.
    if let Some(pending) = known.finishes {
        let indexes = (request.setup..request.parts.len()).rev();
        for (index, slot) in indexes.zip(history.context_of(pending).into_iter().rev()) {
            if history.print(slot) == Some(request.parts[index].print) {
                slots[index] = Some(slot);
            }
        }
    }
    if let Some(erasure) = history.erasure.as_ref().filter(|_| !known.is_held) {
        replace_erased(hasher, history, erasure, request, &slots, known.sent_before);
        match_erased_gaps(history, agent, request, &mut slots);
    }
    slots
}

/// Adds a slot to the context, and says if it began a new turn there.
fn extend_context(context: &mut Vec<Place>, history: &History, slot: Slot, is_held: bool) -> bool {
    let noted = &history.turns[slot.turn].noted;
    let mut place = noted.place(is_held);
    if noted.role == Role::Assistant && noted.parts > 1 {
        let part = slot.part as u64;
        if let Some(Place { turn_id, parts: Some(parts), .. }) = context.last_mut()
            && *turn_id == noted.id
            && parts.last() < Some(&part)
        {
            parts.push(part);
            return false;
        }
        place.parts = Some(vec![part]);
    }
    context.push(place);
    true
}

#[derive(Default)]
struct NewTurns<'a> {
    aged_from: Option<Timestamp>,
    turns: Vec<NotedTurn>,
    prints: Vec<Option<TurnPrint>>,
    entries: Vec<Source<'a>>,
}

impl<'a> NewTurns<'a> {
    /// Notes again those of these turns that this episode has, and its latest chapter lacks.
    fn carry_over(&mut self, history: &History, slots: &[Option<Slot>]) {
        let mut turns = Vec::from_iter(slots.iter().flatten().map(|slot| slot.turn));
        turns.retain(|&turn| {
            turn >= history.episode_start && history.turns[turn].chapter < history.places.chapter()
        });
        turns.sort_unstable();
        turns.dedup();
        for turn in turns {
            self.turns.push(history.turns[turn].noted.clone());
            self.prints.push(history.turns[turn].print.clone());
        }
    }

    fn entry(&mut self, sent: &Sent<'a>, at: Option<Timestamp>) -> &mut NotedTurn {
        let role = if sent.role == Role::Assistant { Role::UnmatchedReply } else { sent.role };
        self.entries.push(sent.source);
        self.turn(role, sent.print.into(), at)
    }

    fn turn(&mut self, role: Role, print: TurnPrint, at: Option<Timestamp>) -> &mut NotedTurn {
        let parts = print.parts.len();
        self.prints.push(Some(print));
        let noted = NotedTurn {
            id: random::id(),
            role,
            parts,
            at,
            aged_from: self.aged_from,
            copy_of: None,
            may_echo: None,
        };
        self.turns.push_mut(noted)
    }
}

impl NotedTurn {
    fn place(&self, held_by_provider: bool) -> Place {
        Place { turn_id: self.id, role: self.role, parts: None, held_by_provider }
    }

    /// Makes it a copy of `original`, which is as old as that.
    fn copy(&mut self, original: &Self) {
        self.copy_of = Some(original.id);
        self.aged_from = original.aged_from.or(original.at);
        if original.role != Role::Assistant {
            self.role = original.role;
        }
    }
}
