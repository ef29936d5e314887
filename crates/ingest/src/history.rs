//! What a conversation has on record, as one fingerprint a turn.

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
};

use encoding::Timestamp;

use crate::{
    print::{Kind, Print, Sought},
    store,
};

/// Up to this many turns are scanned, not indexed, so that most histories take 8 bytes a turn.
const SCANNED: usize = 256;
/// Testing a turn against an unread one costs a hash. Each unread turn allows this many tests in vain,
/// and after that only the next one is tried, which keeps the time linear.
const TRIES: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct History {
    /// In the order recorded. A turn that is in `unread` has its outline here.
    prints: Vec<Print>,
    /// The positions of the prints before `indexed`.
    index: BTreeSet<(Print, usize)>,
    indexed: usize,
    /// The stored turns whose content is not held, until a log shows it.
    unread: BTreeMap<usize, Box<store::Turn>>,
    spare_tries: Cell<usize>,
    /// The turns that arrived after later ones, and so stand out of order.
    late: BTreeSet<usize>,
    /// The latest time that a log gave.
    pub latest: Option<Timestamp>,
    /// The position of the last turn that was given.
    pub last_input: Option<usize>,
    /// How far the calls so far have come. It is short of the end while a log is read again.
    pub reached: usize,
    /// The settings of the newest call that had any.
    pub settings: Vec<Print>,
}

/// Whether a turn is the one at some position.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fit {
    No,
    /// The stored turn is erased, and has the same outline.
    Presumed,
    Same,
}

impl History {
    pub(crate) fn len(&self) -> usize {
        self.prints.len()
    }

    pub(crate) fn is_late(&self, time: Option<Timestamp>) -> bool {
        time.is_some() && time < self.latest
    }

    pub(crate) fn push(&mut self, turn: &Sought, time: Option<Timestamp>) {
        if self.is_late(time) {
            self.late.insert(self.len());
        }
        if matches!(turn.kind, Kind::Given(_)) {
            self.last_input = Some(self.len());
        }
        self.latest = self.latest.max(time);
        self.prints.push(turn.print);
        self.reached = self.len();
        if self.len() - self.indexed > SCANNED {
            self.index.extend((self.indexed..self.len()).map(|at| (self.prints[at], at)));
            self.indexed = self.len();
        }
    }

    /// Marks the last turn as `stored`, of which only the `outline` is known.
    pub(crate) fn leave_unread(&mut self, outline: Print, stored: store::Turn) {
        self.set(self.len() - 1, outline);
        self.unread.insert(self.len() - 1, stored.into());
        *self.spare_tries.get_mut() += TRIES;
    }

    /// Notes that `turn` is the one at `position`, and says how sure that is.
    pub(crate) fn settle(&mut self, position: usize, turn: &Sought) -> Fit {
        let Some(stored) = self.unread.remove(&position) else { return Fit::Same };
        self.set(position, turn.print);
        if stored.erasure.is_some() { Fit::Presumed } else { Fit::Same }
    }

    fn set(&mut self, position: usize, print: Print) {
        if self.index.remove(&(self.prints[position], position)) {
            self.index.insert((print, position));
        }
        self.prints[position] = print;
    }

    pub(crate) fn fit(&self, position: usize, turn: &Sought) -> Fit {
        match (self.prints.get(position), self.unread.get(&position)) {
            (Some(print), None) if *print == turn.print => Fit::Same,
            (Some(outline), Some(stored)) if *outline == turn.outline => {
                match stored.matches(&turn.bytes) {
                    Some(true) => Fit::Same,
                    Some(false) => Fit::No,
                    None => Fit::Presumed,
                }
            }
            // Schema 1 kept no time for a segment, so its outline differs.
            (_, Some(stored))
                if stored.at.is_none()
                    && turn.kind == Kind::Written
                    && stored.matches(&turn.bytes) == Some(true) =>
            {
                Fit::Same
            }
            _ => Fit::No,
        }
    }

    fn positions(&self, print: Print, from: usize) -> impl Iterator<Item = usize> {
        let indexed = self.index.range((print, from)..=(print, usize::MAX)).map(|(_, at)| *at);
        indexed
            .chain((from.max(self.indexed)..self.len()).filter(move |at| self.prints[*at] == print))
    }

    /// The first position from `from` on that is known to hold `turn`, and is `wanted`.
    pub(crate) fn find(
        &self,
        turn: &Sought,
        from: usize,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let read = self.positions(turn.print, from).find(|at| wanted(*at));
        let unread =
            self.positions(turn.outline, from).take_while(|at| read.is_none_or(|read| *at < read));
        for at in unread.filter(|at| wanted(*at)) {
            match self.fit(at, turn) {
                Fit::Same => return Some(at),
                Fit::Presumed if turn.is_timed => return Some(at),
                _ if self.spare_tries.get() == 0 => break,
                _ => self.spare_tries.update(|tries| tries - 1),
            }
        }
        read
    }

    pub(crate) fn is_in_order(&self, position: usize) -> bool {
        !self.late.contains(&position)
    }
}
