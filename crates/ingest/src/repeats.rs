//! Telling the new turns of a call from those on record.
//!
//! Content alone cannot tell, since a person may say "yes" twice. So turns are matched in order, and
//! each recorded turn stands for at most one turn of a call.

use std::collections::{HashMap, HashSet};

use encoding::Timestamp;

use crate::{
    history::{Fit, History},
    logs::Place,
    print::{Kind, Sought},
    store::EntryType,
};

/// How far a call has come through a history.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    next: usize,
    /// What is recorded from here on came from this same log.
    end: usize,
    /// Whether the last turn was a repeat.
    is_repeating: bool,
}

impl Cursor {
    /// Matches the next turn of a call's output. After a new turn, none is a repeat.
    pub(crate) fn follow(&mut self, history: &mut History, turn: &Sought) -> Fit {
        let position = match self.is_repeating {
            true => next_match(history, turn, self.next, None).filter(|at| *at < self.end),
            false => None,
        };
        self.is_repeating = position.is_some();
        position.map_or(Fit::No, |position| {
            self.next = position + 1;
            history.settle(position, turn)
        })
    }
}

/// Where `turn` stands at or after `next`. An erased turn just there is taken for it, unless the
/// turn is on record further on and its follower does not fit here either.
pub(crate) fn next_match(
    history: &History,
    turn: &Sought,
    next: usize,
    follower: Option<&Sought>,
) -> Option<usize> {
    let ahead = || history.find(turn, next, |at| history.is_in_order(at));
    match history.fit(next, turn) {
        Fit::Same => Some(next),
        Fit::No => ahead(),
        Fit::Presumed if follower.is_none_or(|own| history.fit(next + 1, own) != Fit::No) => {
            Some(next)
        }
        Fit::Presumed => ahead().or(Some(next)),
    }
}

/// What is known of a call beside its turns.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    /// Its id shows that it is no retry.
    pub is_distinct: bool,
    /// It is also no second account of an earlier call, since it began after all on record had ended.
    pub is_next: bool,
}

/// Matches all the turns of one call, made at `time`. Each gets [`Fit::No`] if it is new.
pub(crate) fn of_call(
    history: &mut History,
    turns: &[Sought],
    time: Option<Timestamp>,
    Standing { is_distinct, is_next }: Standing,
) -> (Vec<Fit>, Cursor) {
    let is_late = history.is_late(time);
    let mut call =
        Call { history, turns, found: vec![None; turns.len()], next: 0, is_late, is_next };
    let mut last_repeat = call.match_in_order(0);
    let reached = if is_distinct { call.history.len() } else { call.history.reached };
    if let Some(start) = call.overlap(reached) {
        last_repeat = call.match_in_order(start);
    }
    call.match_the_rest(last_repeat);
    let cursor = call.match_output(is_distinct);
    call.renew_settings();
    call.history.reached = reached.max(call.next).max(cursor.next);
    (call.found.iter().map(|found| found.map_or(Fit::No, |(_, fit)| fit)).collect(), cursor)
}

struct Call<'a> {
    history: &'a mut History,
    turns: &'a [Sought<'a>],
    /// For each turn that is a repeat, its position in the history.
    found: Vec<Option<(usize, Fit)>>,
    next: usize,
    is_late: bool,
    is_next: bool,
}

impl Call<'_> {
    fn take(&mut self, index: usize, position: usize) {
        self.found[index] = Some((position, self.history.settle(position, &self.turns[index])));
    }

    fn indices(&self, place: Place) -> Vec<usize> {
        (0..self.turns.len()).filter(|index| self.turns[*index].place == place).collect()
    }

    /// How many turns open the call with instructions, which come with every call wherever they were
    /// first recorded.
    fn preamble(&self) -> usize {
        let is_standing = |turn: &&Sought| {
            turn.place == Place::Setting || turn.kind == Kind::Given(EntryType::Attachment)
        };
        self.turns.iter().take_while(is_standing).count()
    }

    /// Matches the input forwards, skipping what the agent trimmed. Returns the last turn that matched.
    fn match_in_order(&mut self, start: usize) -> Option<usize> {
        self.found.fill(None);
        self.next = start;
        let (preamble, mut last) = (self.preamble(), None);
        for (index, turn) in
            self.turns.iter().enumerate().filter(|(_, turn)| turn.place != Place::New)
        {
            let position = match index < preamble || turn.place == Place::Setting {
                true => Some(self.next).filter(|next| self.history.fit(*next, turn) != Fit::No),
                false => next_match(self.history, turn, self.next, self.turns.get(index + 1)),
            };
            if let Some(position) = position {
                self.take(index, position);
                self.next = position + 1;
                last = Some(index).filter(|_| turn.place == Place::History).or(last);
            }
        }
        last
    }

    /// A trimmed history may look like an earlier stretch, and so match short of what was `reached`.
    /// If it also opens with the turns just before that point, this is where those start.
    fn overlap(&self, reached: usize) -> Option<usize> {
        if self.is_late || self.next >= reached {
            return None;
        }
        let body = Vec::from_iter(
            self.turns[self.preamble()..].iter().filter(|own| own.place == Place::History),
        );
        let opens_at = |start: &usize| {
            (*start..reached).zip(&body).all(|(at, turn)| self.history.fit(at, turn) == Fit::Same)
        };
        (reached.saturating_sub(body.len())..reached).find(opens_at)
    }

    /// What stands before the last repeat is old in whatever order it was recorded: a summary or an
    /// edit is recorded after the turns that it precedes. So is all of a call that comes late.
    fn match_the_rest(&mut self, last_repeat: Option<usize>) {
        let old = if self.is_late {
            self.turns.len()
        } else {
            self.preamble().max(last_repeat.unwrap_or(0))
        };
        let is_open = |index: &usize| match self.turns[*index].place {
            Place::Setting => self.found[*index].is_none(),
            place => place != Place::New && *index < old && self.found[*index].is_none(),
        };
        let open = Vec::from_iter((0..self.turns.len()).filter(is_open));
        if open.is_empty() {
            return;
        }
        let mut taken: HashSet<usize> = self.found.iter().flatten().map(|(at, _)| *at).collect();
        let mut searched = HashMap::new();
        for index in open.into_iter().rev() {
            let turn = &self.turns[index];
            let from = searched.entry(turn.print).or_insert(0);
            let anywhere = self.history.find(turn, *from, |at| !taken.contains(&at));
            *from = anywhere.unwrap_or(self.history.len());
            // An erased turn is known only by its place, just before its follower.
            let before_follower = || {
                let position = self.found.get(index + 1).copied()??.0.checked_sub(1)?;
                (!taken.contains(&position) && self.history.fit(position, turn) != Fit::No)
                    .then_some(position)
            };
            if let Some(position) = anywhere.or_else(before_follower) {
                taken.insert(position);
                self.take(index, position);
            }
        }
    }

    /// The output is a repeat only where the question was one, and was answered so before.
    fn match_output(&mut self, is_distinct: bool) -> Cursor {
        let input = self.indices(Place::History);
        let is_echo = |index: &usize| self.turns[*index].kind == Kind::Written;
        let asked_from = input.iter().rposition(is_echo).map_or(0, |echo| echo + 1);
        let preamble = self.preamble();
        let question =
            Vec::from_iter(input[asked_from..].iter().copied().filter(|own| *own >= preamble));
        let echoes_a_known_reply = input
            .iter()
            .any(|own| is_echo(own) && matches!(self.found[*own], Some((_, Fit::Same))));

        let asked_at =
            input.last().and_then(|last| self.found[*last]).map(|(position, _)| position);
        let mut cursor = Cursor {
            next: asked_at.map_or(self.next, |position| position + 1),
            end: self.history.len(),
            is_repeating: !input.is_empty()
                && question.iter().all(|own| self.found[*own].is_some()),
        };
        // Even with the same answer, such a call has asked an old question again.
        cursor.is_repeating &=
            !(self.is_next && !echoes_a_known_reply && asked_at != self.history.last_input);
        let output = self.indices(Place::New);
        for &index in &output {
            let turn = &self.turns[index];
            // All gaps look alike, so only the call's id tells that this one is another.
            cursor.is_repeating &= !(is_distinct && turn.kind == Kind::Gap);
            let fit = match cursor.follow(self.history, turn) {
                Fit::No if self.is_late && asked_at.is_some() && turn.kind == Kind::Written => {
                    // Its echo came first, in a call that had trimmed the question away.
                    let is_free = |at| self.found.iter().flatten().all(|(taken, _)| *taken != at);
                    self.history.find(turn, 0, is_free).map(|position| (position, Fit::Same))
                }
                Fit::No => None,
                fit => Some((cursor.next - 1, fit)),
            };
            self.found[index] = fit;
        }

        // With no history to place it, an old question that gets a new answer was asked again, unless
        // it is the last one, whose answer was only made anew.
        // Where the provider holds the history, later questions follow the answer in this output.
        let is_reply = |own: &&usize| self.turns[**own].kind == Kind::Written;
        let answer_end = output.iter().skip_while(|own| !is_reply(own)).find(|own| !is_reply(own));
        let mut answer = output.iter().take_while(|own| Some(*own) != answer_end);
        let is_answered_anew = answer.any(|own| self.found[*own].is_none());
        if is_answered_anew
            && !echoes_a_known_reply
            && !self.is_late
            && asked_at != self.history.last_input
        {
            question.into_iter().for_each(|index| self.found[index] = None);
        }
        cursor
    }

    /// Settings that go back to what they once were have changed too.
    fn renew_settings(&mut self) {
        let settings = self.indices(Place::Setting);
        if settings.is_empty() || self.is_late {
            return;
        }
        let prints = settings.iter().map(|index| self.turns[*index].print).collect();
        let before = std::mem::replace(&mut self.history.settings, prints);
        if !before.is_empty() && self.found.contains(&None) {
            let changed =
                settings.into_iter().filter(|index| !before.contains(&self.turns[*index].print));
            changed.for_each(|index| self.found[index] = None);
        }
    }
}
