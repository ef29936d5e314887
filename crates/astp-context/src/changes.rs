//! How each reply's context differs from that of its author's previous reply.

use std::collections::{HashMap, HashSet};

use encoding::{Text, Uuid, nfc};
use serde::Serialize;

use crate::{Places, Role, SealedCall};

/// How a reply's context differs from that of its author's previous reply. Lists are in context order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// How many turns it had.
    pub length: u64,
    /// The turns that its author had for the first time.
    pub new: Vec<Uuid>,
    /// The turns that the previous reply had, and this one did not.
    pub left: Vec<Uuid>,
    /// The turns that had left, and were there again.
    pub came_back: Vec<Uuid>,
    /// The previous reply's model, if this one names another.
    pub previous_model: Option<Text>,
}

/// Follows the contexts of one episode, from reply to reply.
#[derive(Debug)]
pub struct ChangeTracker<'a> {
    places: &'a Places,
    /// For each place, the number of its turn in `turn_ids`.
    turn_of: Vec<usize>,
    turn_ids: Vec<Uuid>,
    /// For each turn, the last step at which it was marked.
    marks: Vec<u64>,
    step: u64,
    agents: HashMap<String, Agent>,
}

#[derive(Debug, Default)]
struct Agent {
    model: Option<Text>,
    context: Vec<usize>,
    has_left: HashSet<usize>,
}

impl<'a> ChangeTracker<'a> {
    /// A tracker that has seen no reply.
    pub fn new(places: &'a Places) -> Self {
        let mut numbers = HashMap::new();
        let mut turn_ids = Vec::new();
        let mut turn_of = Vec::new();
        for index in 0..places.count() {
            let turn_id = places.place(index).turn_id;
            let number = *numbers.entry(turn_id).or_insert(turn_ids.len());
            if number == turn_ids.len() {
                turn_ids.push(turn_id);
            }
            turn_of.push(number);
        }
        let marks = vec![0; turn_ids.len()];
        Self { places, turn_of, turn_ids, marks, step: 0, agents: HashMap::new() }
    }

    /// Takes the episode's next reply. `None` if its context is not among the places.
    pub fn next(&mut self, author: &str, call: &SealedCall) -> Option<Changes> {
        let indices = self.places.indices(&call.context)?;
        let agent = self.agents.entry(nfc(author).into_owned()).or_default();
        let mut changes = Changes { length: indices.len() as u64, ..Changes::default() };

        let before = self.step + 1;
        let now = self.step + 2;
        self.step = now;
        for &index in &agent.context {
            self.marks[self.turn_of[index]] = before;
        }
        for &index in &indices {
            let turn = self.turn_of[index];
            if self.marks[turn] < before {
                let is_back = agent.has_left.remove(&turn);
                let list = if is_back { &mut changes.came_back } else { &mut changes.new };
                list.push(self.turn_ids[turn]);
            }
            self.marks[turn] = now;
        }
        for &index in &agent.context {
            let turn = self.turn_of[index];
            // Such a gap stands for turns that are unknown, so nobody can say that they left.
            let stands_in = self.places.place(index).role == Role::HeldHistory;
            if self.marks[turn] == before && !stands_in && agent.has_left.insert(turn) {
                changes.left.push(self.turn_ids[turn]);
            }
        }

        agent.context = indices;
        if call.model.is_some() {
            let previous = std::mem::replace(&mut agent.model, call.model.clone());
            changes.previous_model = previous.filter(|model| Some(model) != call.model.as_ref());
        }
        Some(changes)
    }
}
