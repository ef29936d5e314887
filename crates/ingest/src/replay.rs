//! Telling the new turns of a transcript from those on record.

use crate::{
    history::{Fit, History},
    print::Sought,
    repeats::next_match,
};

/// How far a transcript has come through what the store had of its session.
pub(crate) struct Replay {
    /// For each turn on record, whether the transcript has had it.
    is_taken: Vec<bool>,
    left: usize,
    next: usize,
    /// Whether the last turn was a repeat.
    is_repeating: bool,
}

impl Replay {
    pub(crate) fn start(history: &History) -> Self {
        Self {
            is_taken: vec![false; history.len()],
            left: history.len(),
            next: 0,
            is_repeating: true,
        }
    }

    /// Whether anything on record may still come.
    pub(crate) fn is_behind(&self) -> bool {
        self.left > 0
    }

    pub(crate) fn follow(&mut self, history: &mut History, turns: &[Sought]) -> Vec<Fit> {
        let fit = |(index, turn)| {
            let position = self.position(history, turn, turns.get(index + 1));
            self.is_repeating = position.is_some();
            let Some(position) = position else { return Fit::No };
            (self.is_taken[position], self.next) = (true, position + 1);
            self.left -= 1;
            history.settle(position, turn)
        };
        turns.iter().enumerate().map(fit).collect()
    }

    fn position(
        &self,
        history: &History,
        turn: &Sought,
        follower: Option<&Sought>,
    ) -> Option<usize> {
        let is_free = |at: usize| self.is_taken.get(at) == Some(&false);
        if is_free(self.next) && turn.is_timed && history.fit(self.next, turn) != Fit::No {
            Some(self.next)
        } else if turn.is_timed {
            // When a session's files grow side by side, the store has their turns in another order.
            history.find(turn, self.next, is_free).or_else(|| history.find(turn, 0, is_free))
        } else if !self.is_repeating {
            None
        } else if let (0, Some(follower)) = (self.next, follower) {
            // A rotated log may open with a word that was said before. It repeats only if it goes on alike.
            let goes_on =
                |at: usize| at + 1 == history.len() || history.fit(at + 1, follower) != Fit::No;
            let opens_alike = history.fit(0, turn) != Fit::No;
            if opens_alike { Some(0) } else { history.find(turn, 0, goes_on) }
        } else {
            next_match(history, turn, self.next, None).filter(|at| is_free(*at))
        }
    }
}
