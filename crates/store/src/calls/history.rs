//! What the journals of a conversation's episodes say, indexed for the next call.

use astp_context::{Outcome, Role, SealedCall, Text, Timestamp, Uuid};
use ctxseal_db::ErasureNote;
use hashbrown::HashMap;

use super::{
    Few,
    fingerprint::{Fingerprint, PartPrint, TurnPrint},
    journal::{Event, NotedCall, NotedTurn, Record},
    runs::PlaceIndex,
};

/// One part of one turn. Slots are in the order of recording.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot {
    pub turn: usize,
    pub part: usize,
}

/// Whether a turn was the question of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asked {
    /// It was only ever sent as history.
    Never,
    /// Its call failed or broke off, so it may be tried again.
    InVain,
    Answered,
}

#[derive(Debug)]
pub(crate) struct KnownTurn {
    pub noted: NotedTurn,
    /// None once it is erased.
    pub print: Option<TurnPrint>,
    pub asked: Asked,
    /// The latest chapter that notes it.
    pub chapter: usize,
    /// The first reply of the latest call whose question it ended.
    pub answer: Option<Uuid>,
    /// An erased turn that came right after it in a context.
    pub erased_successor: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct KnownCall {
    pub tag: i64,
    pub sealed: SealedCall,
    /// Its episode, by its number in the conversation.
    pub episode: usize,
    chapter: usize,
    pub setup: usize,
    /// The last turn of its question.
    pub question_end: Option<usize>,
    /// The turn of each choice.
    pub replies: Few<usize>,
    /// Whether it is pending, and no later record has finished it.
    pub is_in_flight: bool,
}

/// Where a turn stood in its transcript: at its time, or else at its index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LogPosition {
    Time(Timestamp),
    Index(u64),
}

#[derive(Debug, Default)]
pub(crate) struct History {
    pub turns: Vec<KnownTurn>,
    pub calls: Vec<KnownCall>,
    pub places: PlaceIndex,
    /// The index of the latest episode's first turn.
    pub episode_start: usize,
    /// All its erasures taken together, if it had any.
    pub erasure: Option<ErasureNote>,
    episode_starts: Vec<usize>,
    turn_by_id: HashMap<Uuid, usize>,
    agents: HashMap<Text, usize>,
    /// Entries are listed under their recipient, and replies under no agent.
    slots: HashMap<(Fingerprint, Option<usize>), Few<Slot>>,
    calls_by_key: HashMap<Uuid, Few<usize>>,
    /// Erased turns are listed under no fingerprint.
    logged: HashMap<(LogPosition, Option<Fingerprint>), Few<usize>>,
}

impl History {
    pub(crate) fn begin_episode(&mut self) {
        self.episode_start = self.turns.len();
        if !self.episode_starts.is_empty() {
            self.places.begin_chapter();
        }
        self.episode_starts.push(self.episode_start);
    }

    /// The number of an agent, whose name is in NFC.
    pub(crate) fn agent(&mut self, name: &Text) -> usize {
        let next = self.agents.len();
        *self.agents.entry(name.clone()).or_insert(next)
    }

    pub(crate) fn known_agent(&self, name: &str) -> Option<usize> {
        self.agents.get(name).copied()
    }

    pub(crate) fn turn_with_id(&self, id: Uuid) -> Option<usize> {
        self.turn_by_id.get(&id).copied()
    }

    pub(crate) fn slots(&self, exact: Fingerprint, agent: Option<usize>) -> &[Slot] {
        self.slots.get(&(exact, agent)).map_or(&[], Few::as_slice)
    }

    pub(crate) fn calls_with_key(&self, key: Uuid) -> &[usize] {
        self.calls_by_key.get(&key).map_or(&[], Few::as_slice)
    }

    pub(crate) fn logged(&self, position: LogPosition, exact: Option<Fingerprint>) -> &[usize] {
        self.logged.get(&(position, exact)).map_or(&[], Few::as_slice)
    }

    /// None if its turn is erased.
    pub(crate) fn print(&self, slot: Slot) -> Option<PartPrint> {
        self.turns[slot.turn].print.as_ref()?.parts.get(slot.part).copied()
    }

    pub(crate) fn role(&self, slot: Slot) -> Role {
        self.turns[slot.turn].noted.role
    }

    pub(crate) fn parts_of(&self, turn: usize) -> impl Iterator<Item = Slot> + use<> {
        (0..self.turns[turn].noted.parts).map(move |part| Slot { turn, part })
    }

    /// The episode of a turn, by its number in the conversation.
    pub(crate) fn episode_of(&self, turn: usize) -> usize {
        self.episode_starts.partition_point(|&start| start <= turn).saturating_sub(1)
    }

    /// The last reply that was recorded before this turn, or before now.
    pub(crate) fn reply_before(&self, turn: Option<usize>) -> Option<Uuid> {
        let earlier = &self.turns[..turn.unwrap_or(self.turns.len())];
        Some(earlier.iter().rfind(|turn| turn.noted.role == Role::Assistant)?.noted.id)
    }

    /// The last part of a call's context.
    pub(crate) fn last_sent(&self, call: usize) -> Option<Slot> {
        let places = self.places.of(self.calls[call].chapter);
        let place = places.place(places.end_of(*self.calls[call].sealed.context.last()?)?);
        let turn = self.turn_with_id(place.turn_id)?;
        match &place.parts {
            Some(parts) => Some(Slot { turn, part: *parts.last()? as usize }),
            None => self.parts_of(turn).last(),
        }
    }

    /// A call's context, part by part.
    pub(crate) fn context_of(&self, call: usize) -> Vec<Slot> {
        let mut slots = Vec::new();
        let KnownCall { chapter, sealed, .. } = &self.calls[call];
        for place in self.places.of(*chapter).context(&sealed.context).unwrap_or_default() {
            let Some(turn) = self.turn_with_id(place.turn_id) else { continue };
            match &place.parts {
                Some(parts) => {
                    slots.extend(parts.iter().map(|&part| Slot { turn, part: part as usize }))
                }
                None => slots.extend(self.parts_of(turn)),
            }
        }
        slots
    }

    /// Takes in a stored record. `None` if it does not fit the ones before it.
    pub(crate) fn replay(&mut self, record: Record, prints: Vec<Option<TurnPrint>>) -> Option<()> {
        let mut added = Vec::new();
        if let Event::Call(call) = &record.event {
            let agent = self.agent(&call.agent);
            for place in &call.places {
                added.push(self.places.add(agent, &place.listed())?);
            }
        }
        self.add(record, prints);
        // An erasure has every record replayed, so the successors are always up to date.
        for index in added {
            let places = self.places.of(self.places.chapter());
            let turn = self.turn_with_id(places.place(index).turn_id)?;
            if let (None, Some(previous)) = (&self.turns[turn].print, places.previous(index)) {
                let previous = self.turn_with_id(places.place(previous).turn_id)?;
                self.turns[previous].erased_successor = Some(turn);
            }
        }
        Some(())
    }

    /// Takes in a record whose places are here already.
    pub(crate) fn add(&mut self, record: Record, prints: Vec<Option<TurnPrint>>) {
        let first = self.turns.len();
        let added = record.added().len();
        let chapter = self.places.chapter();
        for (noted, print) in record.turns.into_iter().zip(prints) {
            if let Some(carried) = self.turn_with_id(noted.id) {
                self.turns[carried].chapter = chapter;
                continue;
            }
            let original =
                noted.copy_of.and_then(|id| self.turn_with_id(id)).map(|turn| &self.turns[turn]);
            let asked = original.map_or(Asked::Never, |original| original.asked);
            let answer = original.and_then(|original| original.answer);
            let erased_successor = original.and_then(|original| original.erased_successor);
            self.turn_by_id.insert(noted.id, self.turns.len());
            self.turns.push(KnownTurn { noted, print, asked, chapter, answer, erased_successor });
        }
        match record.event {
            Event::Call(call) => self.add_call(*call, record.tag, first, added),
            Event::Excerpt(indices) => self.add_excerpt(indices, first),
        }
    }

    /// The turns from `first_turn` on are new here, and the call added the last `added` of them.
    fn add_call(&mut self, call: NotedCall, tag: i64, first_turn: usize, added: usize) {
        let agent = self.agent(&call.agent);
        let mut replies = Few::new();
        for turn in first_turn..self.turns.len() {
            let is_reply = self.turns[turn].noted.role == Role::Assistant;
            if is_reply && turn + added >= self.turns.len() {
                replies.push(turn);
            }
            for slot in self.parts_of(turn) {
                if let Some(print) = self.print(slot) {
                    self.slots
                        .entry((print.exact, (!is_reply).then_some(agent)))
                        .or_default()
                        .push(slot);
                }
            }
        }

        let outcome = call.sealed.outcome;
        let may_be_retried = !matches!(outcome, Outcome::Complete | Outcome::Pending);
        let answer = replies.first().map(|&turn| self.turns[turn].noted.id);
        for &id in &call.question {
            if let Some(turn) = self.turn_with_id(id) {
                self.turns[turn].asked =
                    if may_be_retried { Asked::InVain } else { Asked::Answered };
                self.turns[turn].answer = answer.or(self.turns[turn].answer);
            }
        }

        let number = self.calls.len();
        for key in call.keys {
            self.calls_by_key.entry(key).or_default().push(number);
        }
        if let Some(pending) =
            call.finishes.and_then(|tag| self.calls.iter_mut().rfind(|known| known.tag == tag))
        {
            pending.is_in_flight = false;
        }
        let question_end = call.question.last().and_then(|&id| self.turn_with_id(id));
        let is_in_flight = outcome == Outcome::Pending;
        self.calls.push(KnownCall {
            tag,
            sealed: call.sealed,
            episode: self.episode_starts.len().saturating_sub(1),
            chapter: self.places.chapter(),
            setup: call.setup,
            question_end,
            replies,
            is_in_flight,
        });
    }

    fn add_excerpt(&mut self, indices: Vec<u64>, first_turn: usize) {
        for (turn, index) in (first_turn..self.turns.len()).zip(indices) {
            let position =
                self.turns[turn].noted.at.map_or(LogPosition::Index(index), LogPosition::Time);
            let exact = self.print(Slot { turn, part: 0 }).map(|print| print.exact);
            self.logged.entry((position, exact)).or_default().push(turn);
        }
    }
}
