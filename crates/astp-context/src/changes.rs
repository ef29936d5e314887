//! How each reply's context differs from that of its author's previous reply.

use std::collections::{HashMap, HashSet, VecDeque};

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
///
/// A run that grows or slides costs only the places that it gains and loses.
#[derive(Debug)]
pub struct ChangeTracker<'a> {
    places: &'a Places,
    agents: HashMap<String, Agent>,
}

#[derive(Debug, Default)]
struct Agent {
    model: Option<Text>,
    /// The places of each run of its latest context.
    runs: Vec<VecDeque<usize>>,
    /// At how many of those places each turn stands.
    counts: HashMap<Uuid, usize>,
    has_left: HashSet<Uuid>,
}

impl<'a> ChangeTracker<'a> {
    /// A tracker that has seen no reply.
    pub fn new(places: &'a Places) -> Self {
        Self { places, agents: HashMap::new() }
    }

    /// Takes the episode's next reply. `None` if its context is not among the places.
    pub fn next(&mut self, author: &str, call: &SealedCall) -> Option<Changes> {
        let places = self.places;
        let mut runs = Vec::new();
        for &run in &call.context {
            runs.push((places.end_of(run)?, run.length as usize));
        }
        let length: u64 = call.context.iter().map(|run| run.length).sum();
        // No context has a place twice, so a short list of runs cannot make a long one.
        if length > places.count() as u64 {
            return None;
        }
        let agent = self.agents.entry(nfc(author).into_owned()).or_default();
        let mut changes = Changes { length, ..Changes::default() };

        let (gained, lost) = agent.move_to(&runs, places);
        for turn_id in gained.into_iter().map(|index| places.place(index).turn_id) {
            let count = agent.counts.entry(turn_id).or_default();
            *count += 1;
            if *count == 1 {
                let is_back = agent.has_left.remove(&turn_id);
                let list = if is_back { &mut changes.came_back } else { &mut changes.new };
                list.push(turn_id);
            }
        }
        for place in lost.into_iter().map(|index| places.place(index)) {
            let count = agent.counts.entry(place.turn_id).or_default();
            *count -= 1;
            // Such a gap stands for turns that are unknown, so nobody can say that they left.
            if *count == 0 && place.role != Role::HeldHistory {
                agent.has_left.insert(place.turn_id);
                changes.left.push(place.turn_id);
            }
        }

        if call.model.is_some() {
            let previous = std::mem::replace(&mut agent.model, call.model.clone());
            changes.previous_model = previous.filter(|model| Some(model) != call.model.as_ref());
        }
        Some(changes)
    }
}

impl Agent {
    /// Takes these runs, each a last place and a length, and gives the places gained and those lost.
    fn move_to(&mut self, runs: &[(usize, usize)], places: &Places) -> (Vec<usize>, Vec<usize>) {
        let mut earlier = std::mem::take(&mut self.runs);
        let ends = earlier.iter().enumerate().map(|(number, run)| (run.back().copied(), number));
        let mut ends = HashMap::<_, _>::from_iter(ends);
        let backwards = |from| std::iter::successors(from, |&index| places.previous(index));
        let mut gained = Vec::new();
        for &(last, length) in runs {
            let is_new = |index: &usize| !ends.contains_key(&Some(*index));
            let tail = Vec::from_iter(backwards(Some(last)).take(length).take_while(is_new));
            let mut run = VecDeque::new();
            let next = backwards(Some(last)).nth(tail.len()).filter(|_| tail.len() < length);
            if let Some(number) = next.and_then(|index| ends.remove(&Some(index))) {
                // It goes on from an earlier run, of which only what slid out stays behind.
                run = std::mem::take(&mut earlier[number]);
                let surplus = (run.len() + tail.len()).saturating_sub(length);
                earlier[number].extend(run.drain(..surplus));
            }
            let before = run.front().and_then(|&first| places.previous(first));
            let head = Vec::from_iter(backwards(before).take(length - run.len() - tail.len()));
            gained.extend(head.iter().rev().chain(tail.iter().rev()));
            for index in head {
                run.push_front(index);
            }
            run.extend(tail.into_iter().rev());
            self.runs.push(run);
        }
        (gained, earlier.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ListedPlace, Outcome, Place, Run, SeenBy};

    #[test]
    fn it_finds_what_comparing_whole_contexts_finds() {
        let mut state = 7_u64;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % bound
        };
        let mut places = Places::default();
        while places.count() < 60 {
            let previous = places.count().checked_sub(1 + below(2)).map(|index| index as u64);
            let turn_id = Uuid::from_u128(below(50) as u128);
            let place = Place { turn_id, role: Role::User, parts: None, held_by_provider: false };
            places.push(ListedPlace { previous, place });
        }

        let mut tracker = ChangeTracker::new(&places);
        let mut before = HashSet::new();
        let mut ever = HashSet::new();
        for _ in 0..2000 {
            let runs = (0..below(4))
                .map(|_| Run { last: places.hash(50 + below(10)), length: 1 + below(15) as u64 });
            let call = SealedCall {
                model: None,
                outcome: Outcome::Complete,
                response_id: None,
                seen_by: SeenBy::Log,
                started_at: None,
                ended_at: None,
                context: runs.collect(),
            };
            let context = places.context(&call.context).unwrap();
            let now = HashSet::<_>::from_iter(context.iter().map(|place| place.turn_id));
            let changes = tracker.next("agent", &call).unwrap();
            let set = |ids: &[Uuid]| HashSet::from_iter(ids.iter().copied());
            assert_eq!(set(&changes.left), &before - &now);
            assert_eq!(set(&changes.new), &now - &ever);
            assert_eq!(set(&changes.came_back), &(&now & &ever) - &before);
            ever.extend(&now);
            before = now;
        }
    }
}
